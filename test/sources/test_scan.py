from gesture_hri.sources.frames import ReadOptions
from gesture_hri.sources.inputs import find_sources
from gesture_hri.sources.scan import BatchProcessor
from support.media import render_shape, write_picture, write_video


class TimeProcessor:
    def still(self, image):
        return "image"

    def stream(self, frame, time):
        return f"{time:.1f}"

    def reset(self):
        pass


def test_finish_stream_replaces_last_result_of_each_stream(tmp_path):
    image = render_shape("bar")
    write_video(tmp_path / "a.avi", [image] * 3)
    write_picture(tmp_path / "b.png", image)
    write_video(tmp_path / "c.avi", [image])
    batch = BatchProcessor(
        find_sources(tmp_path),
        TimeProcessor,
        ReadOptions(),
        finish_stream=lambda _, result: f"{result} last",
    )
    assert [result for _, result in batch] == ["0.0", "0.1", "0.2 last", "image", "0.0 last"]
