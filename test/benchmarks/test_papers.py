import numpy as np

from benchmarks.papers.images import HGM_LETTERS, HGM_SIZE, ImageSet, draw_rows
from benchmarks.papers.l12_tables import TABLE_2, project_onto_span
from gesture_hri.classifiers.l12 import L12Classifier
from gesture_hri.features.augment import with_rotations
from gesture_hri.features.image import image_features
from support.datasets import make_clusters


def test_queries_are_never_drawn_as_atoms():
    labels = np.repeat(["a", "b"], 30)
    assert sorted([*draw_rows(labels, 10, seed=3), *draw_rows(labels, 20, seed=3, skip=10)]) == [
        *range(60)
    ]


def test_shortened_vectors_give_the_same_distances():
    vectors, labels = make_clusters([10, 10], width=200)
    full, short = (
        L12Classifier().fit(X[::2], labels[::2]).distances(X[1::2])
        for X in (vectors, project_onto_span(vectors))
    )
    np.testing.assert_allclose(short, full, atol=1e-4)


def test_hog_reaches_the_published_rate_on_hgm4_at_50_atoms(data):
    hgm = ImageSet.from_directory(data / "hgm4", HGM_LETTERS)
    vectors = image_features(with_rotations(hgm.read_gray(HGM_SIZE)), ["hog"])
    labels = np.repeat(hgm.labels, 5)
    atoms, queries = draw_rows(labels, 50, seed=0), draw_rows(labels, 150, seed=0, skip=50)
    predicted = L12Classifier().fit(vectors[atoms], labels[atoms]).predict(vectors[queries])
    assert np.mean(predicted == labels[queries]) >= TABLE_2["hog"][0]
