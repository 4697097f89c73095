"""The model file: plain arrays and a JSON header in a NumPy .npz; see docs/model-format.md."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from gesture_hri.errors import GestureError
from gesture_hri.features.feature_type import Side
from gesture_hri.features.registry import FEATURE_TYPES
from gesture_hri.files import write_atomically
from gesture_hri.format_version import validate_format
from gesture_hri.labels import UNKNOWN
from gesture_hri.recognition.model import MAX_CLUSTERS, Model, check_label
from gesture_hri.recognition.model_config import ModelConfig
from gesture_hri.recognition.open_set import PrototypeCluster
from gesture_hri.results import CROP_SIDE, Box, Hand
from gesture_hri.vision.hands.skeleton import JOINT_COUNT

FORMAT = "gesture_hri model"
VERSION = 2
MAX_BYTES = 256 * 2**20
MODELS_DIRECTORY = Path(__file__).parents[1] / "models"
CORRUPT_FILE_ERRORS = (
    *(ValueError, LookupError, TypeError, AttributeError, ArithmeticError, MemoryError),
    *(EOFError, RuntimeError, zipfile.BadZipFile, zlib.error),
)
# Stored key -> attribute. The stored keys never change.
CONFIG_KEYS = {
    "frontend": "frontend",
    "features": "features",
    "classifier": "classifier",
    "cell_size": "cell_size",
}
CLUSTER_KEYS = {"spread": "spread", "weight": "weight", "limit": "threshold", "named": "is_named"}
SIDE_PREFIXES = ("right", "left")
FEATURES_PREFIX = "space"
PARTS_PREFIX = "parts"


def shipped_model(classifier: str = "l12") -> Path:
    """Return the path of the bundled model of the eight standard hand gestures."""
    return get_bundled_part_path("", classifier)


def get_bundled_part_path(part: str, classifier: str = "l12") -> Path:
    """Return the path of the bundled model for a key of `Model.parts`, or for hands if ""."""
    name = ModelConfig(classifier=classifier).classifier
    return MODELS_DIRECTORY / (f"{part}_{name}.npz" if part else f"{name}.npz")


def load_bundled_model(model_config: ModelConfig) -> Model | None:
    """Return the bundled model with these features and classifier; image features have none."""
    if model_config.needs_crops:
        return None
    return _load_bundled_part(model_config.feature_entry.part, model_config.classifier)


def load_part(model: Model, part: str) -> Model:
    """Return `model.parts[part]`, or else the bundled part for the model's classifier."""
    return model.parts.get(part) or _load_bundled_part(part, model.model_config.classifier)


def save_model(model: Model, path: str | Path, overwrite: bool = False) -> None:
    """Write a model file atomically.

    Raises:
        GestureError: The file exists and `overwrite` is false, or it cannot be written.
    """
    path = Path(path).expanduser()
    header, arrays = _serialize_model(model)
    arrays["header"] = np.array(json.dumps({"format": FORMAT, "version": VERSION, **header}))
    if sum(array.nbytes for array in arrays.values()) > MAX_BYTES:
        raise GestureError(f"the model is over {MAX_BYTES >> 20} MB; choose a larger cell size")
    if path.exists() and not overwrite:
        raise GestureError(f"{path} already exists; choose another name")
    path.parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(path) as temporary, temporary.open("wb") as file:
        np.savez_compressed(file, **arrays)


def load_model(path: str | Path) -> Model:
    """Open a model file of any version up to VERSION. No code in the file is ever run.

    Raises:
        GestureError: The file is missing, corrupt, too large or of a newer version.
    """
    return read_model_file(path)[0]


def read_model_file(path: str | Path) -> tuple[Model, int]:
    """Like `load_model`, but also return the file's format version."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise GestureError(f"there is no model file {path}")
    try:
        header, arrays = _read_archive(path)
        model = _deserialize_model(header, arrays)
        for name, entry in header.get("parts", {}).items():
            part_arrays = _get_section(arrays, f"{PARTS_PREFIX}.{name}")
            model = model.replace_part(name, _deserialize_model(entry, part_arrays))
    except (GestureError, OSError) as error:
        raise GestureError(f"cannot load the model {path}: {error}") from error
    except CORRUPT_FILE_ERRORS as error:
        raise GestureError(f"cannot load the model {path}: it is corrupt ({error!r})") from error
    return model, header["version"]


@cache
def _load_bundled_part(part: str, classifier: str) -> Model:
    if part not in {entry.part for entry in FEATURE_TYPES.values()}:
        raise GestureError(f"models have no part {part!r}")
    return load_model(get_bundled_part_path(part, classifier))


def _read_archive(path: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    if not zipfile.is_zipfile(path):
        raise GestureError("it is truncated, or not a gesture_hri model")
    with zipfile.ZipFile(path) as archive:
        if "header.npy" not in archive.namelist():
            raise GestureError("it is not a gesture_hri model")
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise GestureError(f"it unpacks to over the limit of {MAX_BYTES >> 20} MB")
    with np.load(path, allow_pickle=False) as file:
        arrays = dict(file)
    header = json.loads(arrays["header"].item())
    validate_format(header, FORMAT, VERSION, "model")
    for name, array in arrays.items():
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            raise GestureError(f"its array {name} holds NaN or infinity")
    return header, arrays


def _serialize_model(model: Model) -> tuple[dict[str, Any], dict[str, Any]]:
    header: dict[str, Any] = {
        "recipe": {key: getattr(model.model_config, name) for key, name in CONFIG_KEYS.items()},
        "labels": model.labels,
        "buttons": model.button_labels,
        "groups": [
            {"labels": cluster.labels, "prototypes": len(cluster.prototypes)}
            | {key: getattr(cluster, name) for key, name in CLUSTER_KEYS.items()}
            for cluster in model.clusters
        ],
        "poses": {label: pose.round(4).tolist() for label, pose in model.poses.items()},
        "parts": {},
    }
    sections = {FEATURES_PREFIX: model.features.to_arrays()}
    for prefix, classifier in zip(SIDE_PREFIXES, dict.fromkeys(model.classifiers), strict=False):
        sections[prefix] = classifier.to_arrays()
    for name, part in model.parts.items():
        header["parts"][name], sections[f"{PARTS_PREFIX}.{name}"] = _serialize_model(part)
    arrays = {f"{p}.{name}": a for p, section in sections.items() for name, a in section.items()}
    prototypes = np.vstack([cluster.prototypes for cluster in model.clusters]).astype(np.float32)
    return header, {"prototypes": prototypes, **arrays}


def _deserialize_model(header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Model:
    model_config = ModelConfig(**{CONFIG_KEYS[k]: v for k, v in header["recipe"].items()})
    labels, buttons = tuple(header["labels"]), tuple(header.get("buttons", header["labels"]))
    for label in buttons:
        check_label(label)
    if not set(labels) <= set(buttons):
        raise ValueError("a label has no button")
    feature_type = model_config.feature_entry.import_class()
    classifiers = [
        model_config.classifier_type.from_model_arrays(section)
        for prefix in SIDE_PREFIXES
        if (section := _get_section(arrays, prefix))
    ]
    model = Model(
        model_config,
        feature_type.from_arrays(_get_section(arrays, FEATURES_PREFIX), model_config),
        _deserialize_clusters(header["groups"], arrays["prototypes"], labels),
        (classifiers[0], classifiers[-1]),
        labels,
        {label: np.array(pose, np.float32) for label, pose in header["poses"].items()},
        buttons,
    )
    _validate_model(model)
    return model


def _get_section(arrays: Mapping[str, np.ndarray], prefix: str) -> dict[str, np.ndarray]:
    return {k[len(prefix) + 1 :]: v for k, v in arrays.items() if k.startswith(f"{prefix}.")}


def _deserialize_clusters(
    entries: list[Any], prototypes: np.ndarray, labels: tuple[str, ...]
) -> list[PrototypeCluster]:
    clusters, start = [], 0
    for entry in entries:
        right, left = entry["labels"]
        rows = prototypes[start : start + entry["prototypes"]]
        start += entry["prototypes"]
        fields = {name: entry[key] for key, name in CLUSTER_KEYS.items()}
        cluster = PrototypeCluster((right, left), rows, **fields)
        in_range = 0 < cluster.weight < 1e6 and 0 < cluster.threshold < 1e6
        if not {right, left} <= {*labels, UNKNOWN, ""} or not in_range:
            raise ValueError("a group has an unlisted label, or a weight or limit out of range")
        clusters.append(cluster)
    if start != len(prototypes) or len(clusters) > MAX_CLUSTERS:
        raise ValueError("the groups do not match the prototypes")
    return clusters


def _validate_model(model: Model) -> None:
    """Inconsistent arrays must fail on loading, not while the robot drives."""
    prototypes = model.clusters[0].prototypes
    if prototypes.shape[1] != model.features.dimension:
        raise ValueError("the prototypes do not match the features")
    for side in Side:
        model.classify_vectors(prototypes[:1], side)
    if not model.model_config.feature_entry.part:
        landmarks = np.arange(JOINT_COUNT * 3, dtype=np.float32).reshape(-1, 3)
        hand = Hand(0, Box(0, 0, 1, 1), landmarks, crop=np.eye(CROP_SIDE, dtype=np.uint8))
        model.classify_samples([hand])
        if any(pose.shape != landmarks.shape for pose in model.poses.values()):
            raise ValueError("a pose is not 21 landmarks")
