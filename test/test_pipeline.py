import re
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from gesture_hri import GestureError, Pipeline
from gesture_hri.simulation.hand import PosedHand, render
from gesture_hri.simulation.sensor import Sensor
from gesture_hri.training.model_file import shipped_model

PALM = render([PosedHand("palm")])


@pytest.fixture(scope="module")
def pipeline():
    return Pipeline()


@pytest.mark.parametrize("convert", [str, Path])
def test_model_may_be_a_path(convert):
    assert Pipeline(convert(shipped_model("pca_lvq"))).still(PALM).label == "palm"


@pytest.mark.parametrize(("model", "expected"), [("missing.npz", "missing.npz"), (3, "got int")])
def test_invalid_model_is_named(model, expected):
    with pytest.raises(GestureError, match=expected):
        Pipeline(model)


@pytest.mark.parametrize("conversion", [cv2.COLOR_BGR2BGRA, cv2.COLOR_BGR2GRAY])
def test_bgra_and_gray_frames_are_accepted(pipeline, conversion):
    assert pipeline.still(cv2.cvtColor(PALM, conversion)).label == "palm"


@pytest.mark.parametrize(
    "frame", [None, "a.jpg", PALM / 255, PALM[..., :2], PALM[:0], PALM[None], np.uint8([1])]
)
def test_any_other_frame_raises_gesture_error(pipeline, frame):
    for method in (pipeline.still, pipeline.stream):
        with pytest.raises(GestureError, match="the frame must be"):
            method(frame)


def test_still_and_stream_label_every_hand_and_select_the_same_one(pipeline):
    image = render(
        [PosedHand("victory", x=0.3, size=0.45), PosedHand("thumb_up", x=0.72, size=0.3)]
    )
    sensor = Sensor(seed=0)
    pipeline.reset()
    *_, streamed = (pipeline.stream(sensor.capture(image), index / 30) for index in range(30))
    for result in (pipeline.still(image), streamed):
        assert {hand.label for hand in result.hands} == {"victory", "thumb_up"}
        assert (result.label, result.hand.label) == ("thumb_up", "thumb_up")
    assert [event.phase for event in pipeline.end_stream()] == ["end", "end"]


def test_readme_example_runs(tmp_path, monkeypatch, capsys):
    readme = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")
    cv2.imwrite(str(tmp_path / "photo.jpg"), PALM)
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1])
    assert "palm" in capsys.readouterr().out


def test_inference_does_not_import_the_trainer():
    code = "import sys, gesture_hri; gesture_hri.Pipeline(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    training_modules = {name for name in modules if name.startswith("gesture_hri.training.")}
    assert training_modules == {"gesture_hri.training.model_file"}


def test_no_module_is_imported_during_a_stream():
    """An import delays a label, which can end control. The scene has a movement, then stripes."""
    code = """
import sys
from gesture_hri import Pipeline
from gesture_hri.simulation.hand import PosedHand, render

xs = [0.3] * 15 + [0.3 + 0.04 * step for step in range(10)] + [0.7] * 20
frames = [render([PosedHand("palm", x=x)]) for x in xs]
for row in range(12):
    frames[-1][row::24] //= 2
pipeline = Pipeline()
pipeline.stream(frames[0], 0.0)
modules = set(sys.modules)
for index, frame in enumerate(frames + frames[-1:] * 5, 1):
    for event in pipeline.stream(frame, index / 30).events:
        print(event.label)
assert modules == set(sys.modules), sorted(set(sys.modules) - modules)
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "swipe" in result.stdout
