"""What holds for both classifiers."""

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.model_selection import cross_val_score

from gesture_hri.classifiers.l12 import L12Classifier
from gesture_hri.classifiers.pca_lvq import PcaLvqClassifier
from gesture_hri.errors import GestureError
from support.datasets import make_clusters

pytestmark = [
    pytest.mark.parametrize("classifier_type", [L12Classifier, PcaLvqClassifier]),
    pytest.mark.filterwarnings("error::RuntimeWarning"),
]


@pytest.mark.parametrize("sizes", [[1, 1, 1], [1, 150, 6], [10, 10, 10]], ids=str)
def test_new_queries_get_their_class(classifier_type, sizes):
    names = np.array(["palm", "fist", "ok"])
    vectors, labels = make_clusters(sizes, 60)
    queries, expected = make_clusters([5, 5, 5], 60, seed=1)
    assert np.array_equal(
        classifier_type().fit(vectors, names[labels]).predict(queries), names[expected]
    )


@pytest.mark.parametrize(
    ("scale", "dtype"), [(1e-25, "f4"), (255, "f4"), (1e25, "f4"), (1e-200, "f8"), (1e200, "f8")]
)
def test_the_scale_of_the_features_changes_nothing(classifier_type, scale, dtype):
    vectors, labels = make_clusters([4, 4, 4])
    queries, _ = make_clusters([2, 2, 2], seed=1)
    expected = classifier_type().fit(vectors, labels).distances(queries)
    scaled = classifier_type().fit((vectors * scale).astype(dtype), labels)
    np.testing.assert_allclose(scaled.distances((queries * scale).astype(dtype)), expected, 1e-3)


def test_one_class_of_one_example_is_enough(classifier_type):
    assert classifier_type().fit([[1, 2]], ["only"]).predict([[3, 1]]).tolist() == ["only"]


def test_an_empty_batch_gives_an_empty_result(classifier_type):
    classifier = classifier_type().fit(*make_clusters([3, 3]))
    assert classifier.predict([]).shape == (0,)
    assert classifier.distances(np.empty((0, 30))).shape == (0, 2)


def test_the_callers_arrays_are_not_modified(classifier_type):
    vectors, labels = make_clusters([3, 3])
    classifier_type().fit(vectors, labels).predict(vectors)
    assert np.array_equal(vectors, make_clusters([3, 3])[0])


@pytest.mark.parametrize(
    ("vectors", "labels", "cause"),
    [
        ([[1, 2], [np.nan, 1]], [0, 1], "row 1 .* NaN"),
        ([[1, 2], [1]], [0, 1], "one length"),
        ([["a", "b"]], [0], "real numbers"),
        ([1, 2], [0, 1], "shape"),
        ([[1, 2], [2, 1]], [0], "2 labels"),
        ([[1, 2], [2, 1]], [0, np.nan], "NaN"),
        ([[1, 2], [2, 1]], ["a", None], "None"),
        (np.empty((0, 2)), [], "no examples"),
    ],
)
def test_bad_examples_are_rejected_with_the_cause(classifier_type, vectors, labels, cause):
    with pytest.raises(GestureError, match=cause):
        classifier_type().fit(vectors, labels)


@pytest.mark.parametrize(
    ("queries", "cause"), [([[1, np.nan]], "NaN"), ([[np.inf, 1]], "infinity"), ([[1]], "2 feat")]
)
def test_bad_queries_are_rejected_with_the_cause(classifier_type, queries, cause):
    with pytest.raises(GestureError, match=cause):
        classifier_type().fit(np.eye(2), [0, 1]).predict(queries)


def test_predicting_before_fitting_is_rejected(classifier_type):
    with pytest.raises(GestureError, match="call fit first"):
        classifier_type().predict([[1]])


def test_a_saved_classifier_gives_the_same_distances(classifier_type, tmp_path):
    vectors, labels = make_clusters([3, 20])
    classifier = classifier_type().fit(vectors, np.array(["a", "b"], object)[labels])
    np.savez(tmp_path / "saved.npz", **classifier.to_arrays())
    with np.load(tmp_path / "saved.npz") as arrays:
        loaded = classifier_type.from_arrays(arrays)
    assert loaded.classes_.tolist() == ["a", "b"]
    np.testing.assert_allclose(loaded.distances(vectors), classifier.distances(vectors), atol=1e-3)


def test_any_missing_or_shortened_array_is_rejected(classifier_type):
    arrays = classifier_type().fit(*make_clusters([3, 4])).to_arrays()
    for name, array in arrays.items():
        with pytest.raises(GestureError, match=name):
            classifier_type.from_arrays(
                {key: value for key, value in arrays.items() if key != name}
            )
        if array.ndim:
            with pytest.raises(GestureError):
                classifier_type.from_arrays({**arrays, name: array[1:]})


def test_scikit_learn_clones_and_cross_validates(classifier_type):
    classifier = classifier_type(seed=3)
    assert clone(classifier).get_params() == classifier.get_params()
    assert is_classifier(classifier)
    assert cross_val_score(classifier, *make_clusters([9, 9, 9]), cv=3).tolist() == [1, 1, 1]


def test_set_params_rejects_an_unknown_name(classifier_type):
    assert classifier_type().set_params(seed=7).seed == 7
    with pytest.raises(GestureError, match="no parameter 'sead'"):
        classifier_type().set_params(sead=7)
