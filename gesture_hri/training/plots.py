"""The two images of an evaluation: the confusion matrix and the misclassified frames."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure

from gesture_hri.drawing import draw_skeleton
from gesture_hri.files import write_atomically
from gesture_hri.sources.frames import Frame, FrameLocation, ReadOptions, read_frames
from gesture_hri.sources.inputs import Source
from gesture_hri.text import escape_unprintable
from gesture_hri.training.dataset import Example
from gesture_hri.training.evaluation import Evaluation
from gesture_hri.vision.hands.skeleton import BONES

MAX_TILES = 48
DPI = 100
COLUMN_COUNT = 8
# In pixels.
TILE_SIDE = 176
CAPTION_HEIGHT = 44
TITLE_HEIGHT = 40
MARGIN = 10


def plot_confusion(evaluation: Evaluation, path: Path) -> None:
    """Plot the counts, shaded by their fraction of the row: blue if correct, else red."""
    rows, columns = [*evaluation.positive_labels, *evaluation.negative_labels], evaluation.columns
    figure = Figure(figsize=(3 + 0.45 * len(columns), 2.2 + 0.36 * len(rows)), dpi=DPI)
    axes = figure.add_subplot()
    shades = np.zeros((len(rows), len(columns)))
    for (label, predicted), count in evaluation.confusion.items():
        row, column = rows.index(label), columns.index(predicted)
        fraction = count / evaluation.totals[label]
        sign = -1 if evaluation.is_error(label, predicted) else 1
        shades[row, column] = sign * math.sqrt(fraction)  # The root makes rare errors visible.
        color = "white" if fraction > 0.3 else "black"
        axes.text(column, row, str(count), ha="center", va="center", color=color, size=8)
    axes.imshow(shades, cmap="RdBu", vmin=-1.2, vmax=1.2, aspect="auto")
    axes.set_xticks(range(len(columns)))
    axes.set_xticklabels([_format_text(label) for label in columns], rotation=45, ha="right")
    axes.set_yticks(range(len(rows)))
    axes.set_yticklabels([_format_text(label) for label in rows])
    if evaluation.positive_labels and evaluation.negative_labels:
        axes.axhline(len(evaluation.positive_labels) - 0.5, color="black", linewidth=0.8)
    axes.set_xlabel("predicted")
    axes.set_ylabel("expected")
    axes.set_title(
        f"Recall {evaluation.compute_recall()}\nFalse accepts {evaluation.compute_false_accepts()}"
    )
    figure.tight_layout()
    _save_figure(figure, path)


def plot_misclassifications(evaluation: Evaluation, options: ReadOptions, path: Path) -> None:
    """Plot the misclassified hands or people; the whole frame where none was detected."""
    selected = _select_examples(evaluation.misclassifications)
    samples = {example.location: example.sample for example, _ in selected}
    height = TITLE_HEIGHT + math.ceil(len(selected) / COLUMN_COUNT) * (TILE_SIDE + CAPTION_HEIGHT)
    width = MARGIN + min(COLUMN_COUNT, max(len(selected), 3)) * (TILE_SIDE + MARGIN)
    figure = Figure(figsize=(width / DPI, height / DPI), dpi=DPI)
    tiles = {
        frame.location: _draw_tile(frame.image, samples[frame.location])
        for frame in _reread_frames(list(samples), options)
    }
    canvas = np.full((height, width, 3), 255, np.uint8)

    def draw_text(left: int, top: int, text: str, size: float) -> None:
        figure.text(left / width, 1 - top / height, text, va="top", size=size)

    total = len(evaluation.misclassifications)
    title = f"{len(selected)} of {total} errors: expected → predicted" if total else "No errors"
    draw_text(MARGIN, 12, title, 12)
    for index, (example, predicted) in enumerate(selected):
        row, column = divmod(index, COLUMN_COUNT)
        left = MARGIN + column * (TILE_SIDE + MARGIN)
        top = TITLE_HEIGHT + row * (TILE_SIDE + CAPTION_HEIGHT)
        bottom = top + TILE_SIDE
        canvas[top:bottom, left : left + TILE_SIDE] = tiles.get(example.location, 0)
        caption = f"{_format_text(example.label, 15)} → {_format_text(predicted, 13)}"
        draw_text(left, bottom + 4, caption, 8)
        draw_text(left, bottom + 20, _format_text(Path(str(example.location)).name, 30), 7)
    figure.figimage(canvas[..., ::-1], origin="upper")
    _save_figure(figure, path)


def _save_figure(figure: Figure, path: Path) -> None:
    with write_atomically(path) as temporary:
        # Higher levels take longer and hardly shrink photographs.
        figure.savefig(temporary, pil_kwargs={"compress_level": 1})


def _select_examples(errors: Sequence[tuple[Example, str]]) -> list[tuple[Example, str]]:
    """Return up to MAX_TILES errors, evenly spaced within each (expected, predicted) pair."""
    groups: dict[tuple[str, str], list[tuple[Example, str]]] = {}
    for example, predicted in errors:
        groups.setdefault((example.label, predicted), []).append((example, predicted))
    round_robin = filter(None, chain.from_iterable(zip_longest(*groups.values())))
    quotas = [(example.label, predicted) for example, predicted in islice(round_robin, MAX_TILES)]
    return [
        group[index * len(group) // quotas.count(key)]
        for key, group in groups.items()
        for index in range(quotas.count(key))
    ]


def _reread_frames(locations: Sequence[FrameLocation], options: ReadOptions) -> Iterator[Frame]:
    indices_by_source: dict[Source, set[int]] = {}
    for location in locations:
        indices_by_source.setdefault(location.source, set()).add(location.index)
    for source, indices in indices_by_source.items():
        frames = (frame for frame in read_frames(source, options) if isinstance(frame, Frame))
        yield from islice((f for f in frames if f.location.index in indices), len(indices))


def _draw_tile(image: np.ndarray, sample: object) -> np.ndarray:
    """Crop to a hand or person. A trajectory or None has no box, and gets the whole frame."""
    left, top, width, height = getattr(sample, "box", (0, 0, image.shape[1], image.shape[0]))
    landmarks = getattr(sample, "landmarks", None)
    scale = TILE_SIDE / ((1.0 if landmarks is None else 1.5) * max(width, height, 1))
    shift = TILE_SIDE / 2 - scale * np.array([left + width / 2, top + height / 2])
    transform = np.column_stack([scale * np.eye(2), shift])
    tile = cv2.warpAffine(image, transform, (TILE_SIDE, TILE_SIDE), borderValue=(230, 230, 230))
    if landmarks is not None:
        joints = scale * landmarks[:, :2] + shift
        draw_skeleton(tile, joints[np.array(BONES)], (80, 255, 80), 1)
    return tile


def _format_text(text: str, max_length: int = 24) -> str:
    """Return `text` shortened, and escaped so that Matplotlib does not parse it as a formula."""
    text = escape_unprintable(text)
    if len(text) > max_length:
        text = f"{text[: max_length // 2]}…{text[1 - max_length // 2 :]}"
    return text.replace("$", r"\$")
