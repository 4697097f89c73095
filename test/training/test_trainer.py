import pytest

from gesture_hri.errors import GestureError
from gesture_hri.recognition.model_config import CLASSIFIERS, ModelConfig
from gesture_hri.training.model_file import load_model, shipped_model
from gesture_hri.training.trainer import PoseConflictError, train_model
from support.hands import detect_rendered_hand, make_training_hands, predict_labels

each_classifier = pytest.mark.parametrize("classifier", CLASSIFIERS)


@each_classifier
def test_an_added_gesture_works_on_both_hands_and_leaves_the_others(classifier):
    base = load_model(shipped_model(classifier))
    model = train_model({"rock": make_training_hands("rock")}, base=base)
    assert predict_labels(base, detect_rendered_hand("rock")) == ["unknown"]
    assert predict_labels(
        model, detect_rendered_hand("rock", 3), detect_rendered_hand("rock", right=False)
    ) == ["rock", "rock"]
    assert model.labels == (*base.labels, "rock")
    assert predict_labels(
        model, *map(detect_rendered_hand, base.labels), detect_rendered_hand("ok")
    ) == [*base.labels, "unknown"]


@each_classifier
def test_a_model_from_scratch_rejects_what_it_was_not_taught(classifier):
    model = train_model(
        {"go": make_training_hands("victory"), "halt": make_training_hands("palm")},
        ModelConfig(classifier=classifier),
    )
    poses = ("victory", "palm", "fist", "rock", "thumb_up", "point")
    assert predict_labels(model, *map(detect_rendered_hand, poses)) == [
        "go",
        "halt",
        *["unknown"] * 4,
    ]


@each_classifier
@pytest.mark.parametrize("right", [True, False])
def test_a_direction_taught_with_one_hand_survives_on_the_other(classifier, right):
    model = train_model(
        {"that_way": make_training_hands("thumb_left", right=right)},
        ModelConfig(classifier=classifier),
    )
    for shown in (True, False):
        hands = (
            detect_rendered_hand("thumb_left", right=shown),
            detect_rendered_hand("thumb_right", right=shown),
        )
        assert predict_labels(model, *hands) == ["that_way", "unknown"]


def test_a_removed_gesture_is_rejected_rather_than_misclassified():
    model = train_model({}, base=load_model(shipped_model()), remove=["victory", "thumb_left"])
    assert "victory" not in model.labels and model.pose("victory") is None
    assert predict_labels(
        model,
        detect_rendered_hand("victory"),
        detect_rendered_hand("thumb_left"),
        detect_rendered_hand("thumb_right"),
    ) == [*("unknown", "unknown", "thumb_right")]


def test_adapting_a_gesture_adds_a_pose_and_keeps_the_old_one():
    model = train_model({"victory": make_training_hands("three")}, base=load_model(shipped_model()))
    assert predict_labels(
        model, detect_rendered_hand("three"), detect_rendered_hand("victory")
    ) == ["victory", "victory"]


def test_images_called_unknown_are_rejected():
    examples = {"go": make_training_hands("point")}
    assert predict_labels(train_model(examples), detect_rendered_hand("point", 28)) == ["go"]
    model = train_model({**examples, "unknown": make_training_hands("point", 30)})
    assert model.labels == ("go",)
    assert predict_labels(
        model, detect_rendered_hand("point"), detect_rendered_hand("point", 28)
    ) == ["go", "unknown"]


@each_classifier
@pytest.mark.parametrize("features", ["landmarks", "hog", "raw+lbp"])
def test_one_image_of_one_gesture_makes_a_model(classifier, features):
    model = train_model(
        {"go": [detect_rendered_hand("palm")]},
        ModelConfig(features=features, classifier=classifier),
    )
    assert predict_labels(
        model, detect_rendered_hand("palm"), detect_rendered_hand("thumb_down")
    ) == ["go", "unknown"]


@pytest.mark.parametrize(
    ("examples", "cause"),
    [({"none": 1}, "reserved"), ({"a.b": 1}, "dot"), ({"go": 0}, "no examples"), ({}, "at least")],
)
def test_unusable_examples_are_rejected_by_name(examples, cause):
    with pytest.raises(GestureError, match=cause):
        train_model(
            {label: [detect_rendered_hand("palm")] * count for label, count in examples.items()}
        )


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ({"frontend": "silhouette"}, "silhouette provides no landmarks"),
        ({"features": "landmarks+hog"}, "cannot be joined"),
        ({"features": "sift"}, "sift"),
        ({"classifier": "svm"}, "svm"),
        ({"cell_size": 0}, "cell size"),
    ],
)
def test_invalid_model_configs_are_rejected_by_name(choice, cause):
    with pytest.raises(GestureError, match=cause):
        ModelConfig(**choice)


@each_classifier
@pytest.mark.parametrize(
    ("label", "pose"), [("wave", "palm"), ("thumb_up", "thumb_down"), ("unknown", "palm")]
)
def test_a_lesson_cannot_take_over_a_protected_pose(classifier, label, pose):
    with pytest.raises(PoseConflictError) as caught:
        train_model({label: make_training_hands(pose)}, base=load_model(shipped_model(classifier)))
    assert (caught.value.label, caught.value.other_label) == (label, pose)


def test_stray_examples_of_a_protected_pose_are_left_out():
    hands = [*make_training_hands("rock"), *make_training_hands("palm")[:4]]
    model = train_model({"rock": hands}, base=load_model(shipped_model()))
    assert predict_labels(model, *hands) == ["rock"] * 5 + ["palm"] * 4


def test_the_pose_of_a_removed_gesture_can_be_taught_under_another_label():
    examples, base = {"go": make_training_hands("thumb_up")}, load_model(shipped_model())
    model = train_model(examples, base=base, remove=["thumb_up"])
    assert predict_labels(model, detect_rendered_hand("thumb_up", 3)) == ["go"]


def test_a_gesture_keeps_its_button_when_another_is_removed():
    base, examples = load_model(shipped_model()), {"rock": make_training_hands("rock")}
    model = train_model(examples, base=base, remove=["victory"])
    assert model.button_labels == (*base.labels, "rock")
    retrained = train_model(
        {"call": make_training_hands("call")}, base=base, button_labels=model.button_labels
    )
    assert retrained.button_labels == (*base.labels, "rock", "call")


@each_classifier
def test_a_lesson_replaces_an_unprotected_gesture_of_the_same_pose(classifier):
    base = load_model(shipped_model(classifier))
    model = train_model({"two": make_training_hands("victory")}, base=base)
    assert predict_labels(model, detect_rendered_hand("victory", 3, right=False)) == ["two"]
    assert "victory" not in model.labels
