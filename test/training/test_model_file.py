import contextlib
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gesture_hri.errors import GestureError
from gesture_hri.recognition.model_config import ModelConfig
from gesture_hri.training import model_file
from gesture_hri.training.model_file import load_model, load_part, save_model, shipped_model
from gesture_hri.training.trainer import train_model
from support.hands import detect_rendered_hand, make_training_hands, predict_labels

# Written by the first release. They must never be regenerated.
VERSION_1 = sorted((Path(__file__).parents[1] / "models").glob("v1-*.npz"))


def write_altered_model(tmp_path, header=None, **changes):
    with np.load(shipped_model()) as file:
        arrays = dict(file)
    arrays["header"] = np.array(json.dumps(json.loads(arrays["header"].item()) | (header or {})))
    np.savez(tmp_path / "altered.npz", **arrays | changes)
    return tmp_path / "altered.npz"


def test_there_is_a_version_1_file_for_each_classifier_and_kind_of_feature():
    model_configs = [load_model(path).model_config for path in VERSION_1]
    assert (
        len({(model_config.classifier, model_config.needs_crops) for model_config in model_configs})
        == 4
    )


@pytest.mark.parametrize("path", VERSION_1, ids=lambda path: path.stem)
def test_a_version_1_file_loads_and_can_be_extended(path):
    model = load_model(path)
    assert model.labels == ("palm", "à gauche")
    assert predict_labels(
        model, detect_rendered_hand("palm"), detect_rendered_hand("thumb_left")
    ) == ["palm", "à gauche"]
    assert predict_labels(
        train_model({"rock": make_training_hands("rock")}, base=model),
        detect_rendered_hand("rock"),
        detect_rendered_hand("palm"),
    ) == [*("rock", "palm")]


@pytest.mark.parametrize("classifier", ["l12", "pca_lvq"])
def test_a_saved_model_gives_the_same_predictions(tmp_path, classifier):
    model = train_model(
        {"go": make_training_hands("point"), "left": make_training_hands("thumb_left")},
        ModelConfig(classifier=classifier),
    )
    save_model(model, tmp_path / "new directory" / "m.npz")
    loaded = load_model(tmp_path / "new directory" / "m.npz")
    hands = [
        detect_rendered_hand(pose, 3, right)
        for pose in ("point", "thumb_left", "ok")
        for right in (0, 1)
    ]
    for before, after in zip(
        model.classify_hands(hands), loaded.classify_hands(hands), strict=True
    ):
        assert after.label == before.label
        assert after.confidence == pytest.approx(before.confidence, abs=1e-3)


def test_a_file_is_not_overwritten_by_default_or_by_a_failed_write(tmp_path, monkeypatch):
    model, path = load_model(shipped_model()), tmp_path / "m.npz"
    path.write_bytes(b"mine")
    with pytest.raises(GestureError, match="already exists"):
        save_model(model, path)

    def raise_disk_full(_):
        raise OSError("no space left")

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(GestureError, match=r"m\.npz: no space"):
        save_model(model, path, overwrite=True)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"mine"]


def test_a_newer_file_asks_for_an_update(tmp_path):
    with pytest.raises(GestureError, match=r"version 3.*update"):
        load_model(write_altered_model(tmp_path, {"version": 3}))


def test_truncated_and_foreign_files_are_named_as_such(tmp_path):
    (tmp_path / "cut.npz").write_bytes(shipped_model().read_bytes()[:5000])
    np.savez(tmp_path / "foreign.npz", weights=np.zeros(3))
    for name in ("cut.npz", "foreign.npz"):
        with pytest.raises(GestureError, match=f"{name}.*not a gesture_hri model"):
            load_model(tmp_path / name)


def test_an_oversized_file_is_rejected_before_it_is_unpacked(tmp_path):
    with (
        zipfile.ZipFile(
            tmp_path / "big.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1
        ) as archive,
        archive.open("header.npy", "w") as member,
    ):
        for _ in range(model_file.MAX_BYTES // 2**20 + 1):
            member.write(bytes(2**20))
    with pytest.raises(GestureError, match="256 MB"):
        load_model(tmp_path / "big.npz")


def test_loading_never_unpickles(tmp_path):
    class Marker:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    with pytest.raises(GestureError, match="corrupt"):
        load_model(write_altered_model(tmp_path, prototypes=np.array([Marker()])))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "change",
    [
        {"space.axes": np.zeros((3, 3))},
        {"space.mean": np.array([np.nan])},
        {"prototypes": np.zeros((2, 2))},
        {"right.max_iterations": np.array(10**5)},
        {"header": {"labels": ["palm"]}},
        {"header": {"groups": []}},
        {"header": {"recipe": {"frontend": "sonar"}}},
    ],
)
def test_inconsistent_arrays_are_rejected_on_loading(tmp_path, change):
    with pytest.raises(GestureError, match="cannot load"):
        load_model(write_altered_model(tmp_path, **change))


@settings(max_examples=30)
@given(position=st.floats(0, 1, exclude_max=True), bits=st.integers(1, 255))
def test_a_corrupt_byte_is_rejected_or_harmless(tmp_path_factory, position, bits):
    content = bytearray(shipped_model().read_bytes())
    content[int(position * len(content))] ^= bits
    (path := tmp_path_factory.getbasetemp() / "corrupt.npz").write_bytes(content)
    with contextlib.suppress(GestureError):
        assert predict_labels(
            load_model(path), detect_rendered_hand("palm"), detect_rendered_hand("ok")
        ) == ["palm", "unknown"]


def test_inference_imports_neither_the_trainer_nor_opencv():
    script = """
import sys
from gesture_hri.training.model_file import load_model, shipped_model
load_model(shipped_model())
forbidden = {"cv2", "sklearn", "gesture_hri.training.fitting", "gesture_hri.training.trainer"}
assert not forbidden & sys.modules.keys(), forbidden & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[2])


def test_parts_and_button_order_survive_saving_and_further_lessons(tmp_path):
    bundled = load_model(shipped_model())
    arms = train_model({}, base=load_part(bundled, "arms"), remove=["arms_out"])
    model = train_model({}, base=bundled.replace_part("arms", arms), remove=["thumb_up"])
    save_model(model, tmp_path / "m.npz")
    loaded = load_model(tmp_path / "m.npz")
    assert loaded.button_labels == bundled.labels
    assert load_part(loaded, "arms").labels == arms.labels != load_part(bundled, "arms").labels
    assert "swipe_left" in load_part(loaded, "movements").labels


def test_a_hand_model_cannot_be_a_part():
    model = load_model(shipped_model())
    with pytest.raises(GestureError, match="cannot be the part 'arms'"):
        model.replace_part("arms", model)
