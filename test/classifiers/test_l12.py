import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from benchmarks.papers.reference_solver import make_unit_dictionaries, run_algorithm_1
from gesture_hri.classifiers.admm import ProximalOperator
from gesture_hri.classifiers.l12 import L12Classifier
from gesture_hri.errors import GestureError
from support.datasets import make_clusters


def compute_reference_distances(vectors, labels, queries, settings):
    if settings.unit_queries:
        queries = queries / np.linalg.norm(queries, axis=1, keepdims=True)
    return np.array(
        [run_algorithm_1(make_unit_dictionaries(vectors, labels), b, settings) for b in queries]
    )


GRID = np.stack(np.meshgrid(*[np.linspace(-2, 2, 41)] * 3), axis=-1).reshape(-1, 3)


@given(
    st.lists(st.floats(-2, 2), min_size=3, max_size=3),
    st.floats(0.01, 3),
    st.sampled_from([0, 0.3, 0.8, 1]),
)
@example([0.3, -0.5, 0.1], 1, 1)  # Shrinkage leaves nothing.
@example([0.3, -0.9, 0.1], 1, 0.3)
@example([0.5, -0.5, 0.5], 0.5, 1)  # A tie, right at the threshold.
@example([0, 0, 0], 1, 1)
def test_no_point_of_a_brute_force_search_beats_the_proximal_point(v, theta, beta):
    def compute_cost(u):
        penalty = np.abs(u).sum(axis=1) - beta * np.linalg.norm(u, axis=1)
        return 0.5 * np.square(u - v).sum(axis=1) + theta * penalty

    point = ProximalOperator(theta, beta, (1, 3), float)(np.array([v], float))
    assert (
        compute_cost(point)[0] <= compute_cost(np.vstack([GRID, point + GRID / 100])).min() + 1e-12
    )


def test_where_shrinkage_leaves_nothing_the_largest_entry_survives():
    rows = np.array([[0.3, -0.5, 0.1], [3, 0.5, 0], [0, 0, 0]])
    assert ProximalOperator(1, 1, rows.shape, float)(rows).tolist() == [
        [0, -0.5, 0],
        [3, 0, 0],
        [0, 0, 0],
    ]


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"metric": "cosine"},
        {"beta": 0},
        {"beta": 0.5, "lam": 0.3},
        {"lam": 2},
        {"max_iterations": 1},
        {"tolerance": 0},
        {"tolerance": 0.05, "max_iterations": 200},
        {"lam": 1, "rho": 1000, "unit_queries": False},
        {"lam": 1, "rho": 1000, "unit_queries": False, "metric": "cosine"},
    ],
    ids=str,
)
def test_the_fast_solver_agrees_with_algorithm_1_on_uneven_classes(changes):
    vectors, labels = make_clusters([1, 7, 90, 20])
    queries, _ = make_clusters([2] * 4, seed=1)
    classifier = L12Classifier(max_atoms=None, **changes).fit(vectors, labels)
    expected = compute_reference_distances(vectors, labels, queries, classifier)
    np.testing.assert_allclose(classifier.distances(queries), expected, atol=2e-4)


def test_features_that_no_atom_has_still_count_in_the_residual():
    vectors, labels = make_clusters([5, 5])
    vectors[:, ::2] = 0
    queries, _ = make_clusters([2, 2], seed=1)
    classifier = L12Classifier().fit(vectors, labels)
    expected = compute_reference_distances(vectors, labels, queries, classifier)
    np.testing.assert_allclose(classifier.distances(queries), expected, atol=2e-4)


def test_a_large_batch_gives_what_each_query_gives_alone():
    classifier = L12Classifier().fit(*make_clusters([40, 50, 60]))
    queries, _ = make_clusters([100] * 3, seed=1)
    alone = [classifier.distances([query])[0] for query in queries[::23]]
    np.testing.assert_allclose(classifier.distances(queries)[::23], alone, atol=1e-4)


def test_duplicate_atoms_reconstruct_their_own_query():
    vectors, labels = make_clusters([1, 1, 1])
    classifier = L12Classifier().fit(np.repeat(vectors, 30, axis=0), np.repeat(labels, 30))
    assert classifier.predict(vectors).tolist() == [0, 1, 2]
    assert classifier.distances(vectors).diagonal().max() < 0.1


@pytest.mark.parametrize("metric", ["residual", "cosine"])
def test_a_query_of_zeros_is_far_from_every_class_and_has_no_label(metric):
    classifier = L12Classifier(metric=metric).fit(*make_clusters([3, 3]))
    assert classifier.distances(np.zeros((1, 30))).tolist() == [[1, 1]]
    with pytest.raises(GestureError, match="query 1 is all zeros"):
        classifier.predict([np.ones(30), np.zeros(30)])


def test_an_atom_of_zeros_is_rejected():
    with pytest.raises(GestureError, match="example 1 is all zeros"):
        L12Classifier().fit([[1, 2], [0, 0]], ["a", "b"])


def test_a_dictionary_without_labels_is_partitioned():
    vectors, expected = make_clusters([20, 20, 20])
    classifier = L12Classifier(partitions=3).fit(vectors)
    assert len(set(zip(expected, classifier.labels_, strict=True))) == len(classifier.classes_) == 3
    assert np.array_equal(classifier.predict(vectors), classifier.labels_)


def test_without_labels_the_number_of_partitions_is_needed():
    with pytest.raises(GestureError, match="without labels, partitions"):
        L12Classifier().fit(np.eye(3))


def test_a_large_class_is_bounded_by_its_cluster_centers():
    vectors, labels = make_clusters([200, 4])
    classifier = L12Classifier(max_atoms=10).fit(vectors, labels)
    assert classifier.sizes_.tolist() == [10, 4]
    assert np.array_equal(classifier.predict(vectors), labels)


def test_a_new_rho_takes_effect_at_the_next_fit():
    vectors, labels = make_clusters([9, 9])
    classifier = L12Classifier().fit(vectors, labels)
    expected = classifier.distances(vectors)
    classifier.rho = 20
    np.testing.assert_allclose(classifier.distances(vectors), expected)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("lam", -1),
        ("rho", 0),
        ("beta", 2),
        ("max_iterations", 0),
        ("metric", "l2"),
        ("lam", np.nan),
    ],
)
def test_an_invalid_parameter_is_rejected_by_name(name, value):
    with pytest.raises(GestureError, match=name):
        L12Classifier(**{name: value}).fit(np.eye(2), [0, 1])
