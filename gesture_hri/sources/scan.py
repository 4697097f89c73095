"""Batch processing of every frame of several sources."""

import os
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import groupby
from queue import SimpleQueue
from typing import Any, Protocol

import numpy as np
from tqdm import tqdm

from gesture_hri.errors import GestureError
from gesture_hri.sources.frames import Frame, FrameLocation, ReadOptions, read_frames
from gesture_hri.sources.inputs import Source, SourceKind
from gesture_hri.text import format_listing

type _Outcome[Result] = tuple[Frame, Result] | GestureError

_MAX_THREADS = 4
# Each thread loads its own networks, which takes longer than processing a few images.
_MIN_IMAGES_PER_THREAD = 20


class FrameProcessor[Result](Protocol):
    """Computes a result per frame, as `Pipeline` does."""

    def still(self, image: np.ndarray, /) -> Result:
        """Process an independent image."""

    def stream(self, frame: np.ndarray, time: float, /) -> Result:
        """Process the next frame of a stream, at `time` seconds."""

    def reset(self) -> None:
        """Start a new stream."""


class BatchProcessor[Result]:
    """Iterates over (location, result) in order, holding only a few frames in memory.

    Args:
        make_processor: Called once per thread.
        parallel: Process independent images in several threads, which is faster with a network.
        progress: Show a progress bar if stderr is a terminal.
        finish_stream: Called with the processor and the last result of each stream; its return
            value replaces that result.
    """

    def __init__(
        self,
        sources: Sequence[Source],
        make_processor: Callable[[], FrameProcessor[Result]],
        options: ReadOptions,
        *,
        parallel: bool = False,
        progress: bool = False,
        finish_stream: Callable[[Any, Result], Result] = lambda _, result: result,
    ) -> None:
        self._sources = [source for source in sources if source.kind is not SourceKind.OTHER]
        self._ignored = [source.path for source in sources if source.kind is SourceKind.OTHER]
        self._error_counts: Counter[str] = Counter()
        self._make_processor = make_processor
        self._options = options
        self._parallel = parallel
        self._progress = progress
        self._finish_stream = finish_stream

    def __iter__(self) -> Iterator[tuple[FrameLocation, Result]]:
        return ((frame.location, result) for frame, result in self.process_frames())

    def process_frames(self) -> Iterator[tuple[Frame, Result]]:
        """Yield each readable frame, with its time and image, and its result."""
        processors = [self._make_processor() for _ in range(self._get_thread_count())]
        disable = None if self._progress else True  # None shows the bar on a terminal only.
        with tqdm(total=len(self._sources), unit=" frames", leave=False, disable=disable) as bar:
            counted_source = None
            for outcome in self._process_sources(processors):
                if isinstance(outcome, GestureError):
                    self._error_counts[str(outcome)] += 1
                else:
                    # A stream counts as one frame until it is open.
                    if (location := outcome[0].location).source is not counted_source:
                        counted_source = location.source
                        bar.total = (bar.total or 0) + location.frame_count - 1
                    yield outcome
                bar.update()

    def get_warnings(self) -> list[str]:
        """Return lines that list the unreadable and the ignored inputs."""
        errors = [
            message if count == 1 else f"{message} ({count} frames)"
            for message, count in self._error_counts.items()
        ]
        return format_listing("Unreadable", errors) + format_listing(
            "Ignored, as not a supported image, video or bag", self._ignored
        )

    def _get_thread_count(self) -> int:
        image_count = sum(source.kind is SourceKind.IMAGE for source in self._sources)
        limits = _MAX_THREADS, len(os.sched_getaffinity(0)), image_count // _MIN_IMAGES_PER_THREAD
        return max(1, min(limits)) if self._parallel else 1

    def _process_sources(
        self, processors: list[FrameProcessor[Result]]
    ) -> Iterator[_Outcome[Result]]:
        for are_images, sources in groupby(self._sources, lambda s: s.kind is SourceKind.IMAGE):
            if are_images and len(processors) > 1:
                yield from self._process_in_threads(sources, processors)
            else:
                for source in sources:
                    yield from self._process_source(source, processors[0])

    def _process_source(
        self, source: Source, processor: FrameProcessor[Result]
    ) -> Iterator[_Outcome[Result]]:
        processor.reset()
        previous: tuple[Frame, Result] | None = None
        for frame in read_frames(source, self._options):
            if isinstance(frame, GestureError):
                yield frame
            elif source.kind is SourceKind.IMAGE:
                yield frame, processor.still(frame.image)
            else:
                if previous:
                    yield previous
                previous = frame, processor.stream(frame.image, frame.time)
        if previous:
            yield previous[0], self._finish_stream(processor, previous[1])

    def _process_in_threads(
        self, sources: Iterable[Source], processors: list[FrameProcessor[Result]]
    ) -> Iterator[_Outcome[Result]]:
        idle: SimpleQueue[FrameProcessor[Result]] = SimpleQueue()
        for processor in processors:
            idle.put(processor)

        def process_image(source: Source) -> list[_Outcome[Result]]:
            processor = idle.get()
            try:
                return list(self._process_source(source, processor))
            finally:
                idle.put(processor)

        # Executor.map would queue every image at once, and Ctrl-C would wait for them all.
        pending: deque[Future[list[_Outcome[Result]]]] = deque()
        with ThreadPoolExecutor(len(processors)) as pool:
            for source in sources:
                pending.append(pool.submit(process_image, source))
                if len(pending) > 2 * len(processors):
                    yield from pending.popleft().result()
            for future in pending:
                yield from future.result()
