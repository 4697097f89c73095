import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from gesture_hri.classifiers.baselines import BackPropagationBaseline, KMeansBaseline
from gesture_hri.classifiers.kmeans import fit_kmeans
from gesture_hri.classifiers.lvq import apply_lvq1_step, apply_lvq21_step
from gesture_hri.classifiers.pca import fit_projection
from gesture_hri.classifiers.pca_lvq import PcaLvqClassifier
from gesture_hri.errors import GestureError
from support.datasets import make_clusters


@pytest.mark.parametrize(("rows", "width"), [(20, 80), (200, 15), (640, 620)])
@pytest.mark.parametrize("components", [4, 0.7])
def test_components_are_scikit_learns_of_the_z_scores(rows, width, components):
    vectors = make_clusters([rows // 10] * 10, width)[0] * np.geomspace(1, 1000, width)
    reference = PCA(components, svd_solver="full").fit(scale(vectors))
    projection = fit_projection(vectors, components)
    expected = np.abs(reference.transform(scale(vectors)))
    np.testing.assert_allclose(np.abs(projection(vectors)), expected, atol=0.01)
    assert projection.share == pytest.approx(reference.explained_variance_ratio_.sum(), abs=1e-4)


def test_a_fraction_that_needs_many_components_gets_them():
    projection = fit_projection(np.random.default_rng(0).normal(size=(640, 620)), 0.9)
    assert 0.9 <= projection.share < 0.902


def test_a_constant_feature_is_ignored():
    projection = fit_projection(np.array([[0.1, 1], [0.1, 2], [0.1, 4]]), 5)
    assert projection(np.array([[0.1, 2]])).tolist() == projection(np.array([[9, 2]])).tolist()


@pytest.mark.parametrize(("label", "expected"), [(0, [[0.1], [10]]), (1, [[-0.1], [10]])])
def test_lvq1_attracts_a_correct_winner_and_repels_a_wrong_one(label, expected):
    prototypes = np.array([[0.0], [10.0]])
    apply_lvq1_step(prototypes, np.arange(2), np.array([[1.0]]), np.array([label]), 0.1)
    np.testing.assert_allclose(prototypes, expected)


@pytest.mark.parametrize(
    ("point", "prototype_labels", "expected"),
    [(4.0, [0, 1], [[-0.4], [9.4]]), (1.0, [0, 1], [[0], [10]]), (4.0, [1, 1], [[0], [10]])],
    ids=["in the window", "outside it", "both right"],
)
def test_lvq21_moves_a_pair_only_at_a_border(point, prototype_labels, expected):
    prototypes = np.array([[0.0], [10.0]])
    apply_lvq21_step(
        prototypes, np.array(prototype_labels), np.array([[point]]), np.array([1]), 0.1, 0.3
    )
    np.testing.assert_allclose(prototypes, expected)


def test_lvq21_improves_on_the_clusters_it_starts_from():
    labels = np.repeat([0, 1], 300)
    vectors = np.random.default_rng(0).normal(4 * labels, 0.3 + 2 * labels)[:, None]
    before, after = (
        np.mean(c.fit(vectors, labels).predict(vectors) == labels)
        for c in (PcaLvqClassifier(units=2, rule="lvq2.1", epochs=epochs) for epochs in (0, 5))
    )
    assert after > before


@pytest.mark.parametrize("rule", ["lvq1", "lvq2.1"])
def test_prototypes_stay_near_classes_that_overlap(rule):
    random = np.random.default_rng(0)
    vectors, labels = random.normal(size=(600, 3)), random.integers(6, size=600)
    classifier = PcaLvqClassifier(rule=rule, epochs=20).fit(vectors, labels)
    assert np.abs(classifier.prototypes_).max() < 3 * np.abs(classifier.transform(vectors)).max()


def test_units_that_a_small_class_cannot_use_go_to_the_others():
    assert PcaLvqClassifier(units=20).fit(*make_clusters([30, 2, 30])).sizes_.tolist() == [9, 2, 9]


@pytest.mark.parametrize(
    ("name", "value"),
    [("components", 0), ("components", 1.5), ("units", 1), ("rule", "lvq3"), ("learning_rate", 0)],
)
def test_an_invalid_parameter_is_rejected_by_name(name, value):
    with pytest.raises(GestureError, match=name):
        PcaLvqClassifier(**{name: value}).fit(np.eye(2), [0, 1])


@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
@pytest.mark.parametrize("baseline", [KMeansBaseline, BackPropagationBaseline])
def test_the_baselines_learn(baseline):
    queries, truth = make_clusters([5, 5, 5], seed=1)
    assert np.array_equal(baseline(8, 20).fit(*make_clusters([15, 15, 15])).predict(queries), truth)


@given(st.lists(st.tuples(*[st.integers(-5, 5)] * 2), min_size=1, max_size=30), st.integers(1, 9))
def test_kmeans_centers_are_the_means_of_their_nearest_rows(rows, k):
    points = np.array(rows, float)
    centers, assignment = fit_kmeans(points, k)
    assert len(centers) <= min(k, len(set(rows)))
    means = [points[assignment == index].mean(axis=0) for index in range(len(centers))]
    np.testing.assert_allclose(centers, means, atol=1e-9)
    distances = np.linalg.norm(points[:, None] - centers, axis=2)
    np.testing.assert_allclose(distances[range(len(rows)), assignment], distances.min(1), atol=1e-9)
