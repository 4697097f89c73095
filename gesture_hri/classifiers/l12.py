"""The ℓ1−2 classifier of Qin, Ashley and Xie.

"Hand Gesture Recognition Based on a Nonconvex Regularization": a query belongs to the class
whose examples (atoms) reconstruct it best from few of them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from gesture_hri.classifiers import admm, checks
from gesture_hri.classifiers.estimator import Estimator
from gesture_hri.classifiers.kmeans import fit_kmeans
from gesture_hri.errors import GestureError

METRICS = ("residual", "cosine")
# Both the stored keys and the public constructor arguments, so they never change.
SAVED_PARAMETERS = ("lam", "rho", "beta", "max_iterations", "tolerance", "metric", "unit_queries")
MAX_ITERATIONS = 100_000
QUERY_BATCH_SIZE = 256
COEFFICIENT_BATCH_SIZE = 16_000  # The solver's arrays then stay in the processor's cache.
MAX_UNBATCHED_QUERIES = 8
MIN_STACK_WIDTH = 64
MAX_ACTIVE_FEATURE_FRACTION = 0.8
# In a model file these bound the time to open it and to classify a frame.
MAX_MODEL_CLASSES = 256
MAX_MODEL_ATOMS = 64
MAX_MODEL_ITERATIONS = 1000


@dataclass(eq=False)
class L12Classifier(Estimator):
    """Sparse representation with the penalty λ(‖x‖₁ − β‖x‖₂), solved class by class.

    lam, rho, beta: the paper's λ, ρ and β; β = 0 gives ℓ1.
    max_iterations, tolerance: when the solver stops; a tolerance of 0 saves the test.
    metric: "residual" (equation 7) or "cosine" (equation 8).
    unit_queries: scale each query to unit length, so that λ suits features of any scale.
        The paper does not.
    max_atoms: a larger class is replaced by this many k-means centers; None keeps all.
        Beside a much smaller class the limit is half the number of features, if that is less.
    partitions: the number of classes that k-means makes when `fit` is given no labels.
    """

    lam: float = 0.05
    rho: float = 1.0
    beta: float = 1.0
    max_iterations: int = 20
    tolerance: float = 1e-4
    metric: str = "residual"
    unit_queries: bool = True
    max_atoms: int | None = 500
    partitions: int | None = None
    seed: int = 0

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from (n, features) examples and their (n,) labels, which `labels_` keeps."""
        self._check_parameters()
        atoms, norms = _normalize_rows(checks.validate_vectors(X))
        if not norms.all():
            raise GestureError(f"example {norms.argmin()} is all zeros, so it shows nothing")
        if y is None:
            checks.check_count("without labels, partitions", self.partitions)
            y = fit_kmeans(atoms, self.partitions or 0, self.seed)[1]
        classes, class_indices = checks.encode_labels(y, len(atoms))
        self.labels_ = classes[class_indices]
        smallest = int(np.bincount(class_indices).min())
        dictionaries = [
            self._limit_atoms(atoms[class_indices == c], smallest) for c in range(len(classes))
        ]
        self._prepare_solver(classes, dictionaries)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the (n,) labels of (n, features) queries."""
        distances, norms = self._compute_distances_and_norms(X)
        if not norms.all():
            raise GestureError(f"query {norms.argmin()} is all zeros, so no class is nearest")
        return self.classes_[distances.argmin(axis=1)]

    def distances(self, X: Any) -> np.ndarray:
        """Return the (n, classes) identification metric; smaller is nearer.

        A query of zeros is at 1 from every class, like a unit query that no atom resembles.
        """
        return self._compute_distances_and_norms(X)[0]

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return all that `from_arrays` needs, as plain arrays."""
        checks.check_fitted(self)
        settings = {name: np.asarray(getattr(self, name)) for name in SAVED_PARAMETERS}
        return {"classes": self.classes_, "atoms": self.atoms_, "sizes": self.sizes_, **settings}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """Load a fitted classifier."""
        classifier = cls(
            **{name: checks.get_saved_array(arrays, name, 0).item() for name in SAVED_PARAMETERS}
        )
        classifier._check_parameters()
        atoms = checks.validate_vectors(checks.get_saved_array(arrays, "atoms", 2))
        classes, sizes = checks.get_saved_classes(arrays, len(atoms))
        classifier._prepare_solver(
            classes, np.split(_normalize_rows(atoms)[0], np.cumsum(sizes)[:-1])
        )
        return classifier

    @classmethod
    def from_model_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """See `Classifier`."""
        sizes, iterations = arrays["sizes"], arrays["max_iterations"]
        if (
            len(sizes) > MAX_MODEL_CLASSES
            or sizes.max() > MAX_MODEL_ATOMS
            or iterations > MAX_MODEL_ITERATIONS
        ):
            raise GestureError(
                f"classifier exceeds limits: {len(sizes)} classes (max {MAX_MODEL_CLASSES}), "
                f"{sizes.max()} atoms per class (max {MAX_MODEL_ATOMS}), "
                f"max_iterations={iterations} (max {MAX_MODEL_ITERATIONS})"
            )
        return cls.from_arrays(arrays)

    @classmethod
    def fit_clusters(
        cls, prototypes: Mapping[int, np.ndarray], examples: Mapping[int, np.ndarray]
    ) -> Self:
        """See `Classifier`. The prototypes are the atoms."""
        classifier = cls(lam=0.02, rho=0.2, max_iterations=4, tolerance=0, max_atoms=None)
        labels = np.repeat(list(prototypes), [len(rows) for rows in prototypes.values()])
        return classifier.fit(np.vstack(list(prototypes.values())), labels)

    @classmethod
    def compute_prototype_distances(
        cls, prototypes: Sequence[np.ndarray], vectors: np.ndarray
    ) -> np.ndarray:
        """See `Classifier`."""
        return cls.fit_clusters(dict(enumerate(prototypes)), {}).distances(vectors)

    def compute_cluster_distances(self, vectors: np.ndarray) -> np.ndarray:
        """See `Classifier`. A frame's few vectors skip the validation and batching."""
        if len(vectors) > MAX_UNBATCHED_QUERIES or len(self._stacks) > 1:
            return self.distances(vectors)
        (stack,) = self._stacks
        correlations = self._correlate(vectors[:, self._active_features])
        distances = np.empty((len(vectors), len(stack.members)))
        distances[:, stack.members] = self._compute_metric(stack, correlations, np.ones(1)).T
        return distances

    def _check_parameters(self) -> None:
        checks.check_number("lam", self.lam)
        checks.check_number("rho", self.rho, allow_zero=False)
        checks.check_number("beta", self.beta, 1)
        checks.check_count("max_iterations", self.max_iterations)
        checks.check_number("max_iterations", self.max_iterations, MAX_ITERATIONS)
        checks.check_number("tolerance", self.tolerance)
        checks.check_choice("metric", self.metric, METRICS)
        if self.max_atoms is not None:
            checks.check_count("max_atoms", self.max_atoms)

    def _limit_atoms(self, atoms: np.ndarray, smallest_class: int) -> np.ndarray:
        # A class with as many atoms as features reconstructs every query of a small class.
        balanced_size = max(atoms.shape[1] // 2, 2 * smallest_class)
        if self.max_atoms is None or len(atoms) <= min(self.max_atoms, balanced_size):
            return atoms
        return _normalize_rows(fit_kmeans(atoms, min(self.max_atoms, balanced_size), self.seed)[0])[
            0
        ]

    def _prepare_solver(self, classes: np.ndarray, dictionaries: list[np.ndarray]) -> None:
        self.classes_ = classes
        self.sizes_ = np.array([len(atoms) for atoms in dictionaries])
        self.atoms_ = np.concatenate(dictionaries)
        self._factored_rho = float(self.rho)
        self._stacks = [
            _make_stack(members, self.atoms_, self.sizes_, self.rho)
            for members in _group_by_size(self.sizes_)
        ]
        # Most features of a silhouette are zero in every atom, and add nothing to Aᵀb.
        used = np.flatnonzero(self.atoms_.any(axis=0))
        self._active_features = (
            used if len(used) < MAX_ACTIVE_FEATURE_FRACTION * self.atoms_.shape[1] else slice(None)
        )
        self._dictionary = np.ascontiguousarray(self.atoms_[:, self._active_features])

    def _compute_distances_and_norms(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        checks.check_fitted(self)
        queries = checks.validate_vectors(X, self.atoms_.shape[1])
        distances = np.empty((len(queries), len(self.classes_)))
        norms = np.empty(len(queries))
        for rows in _make_slices(len(queries), QUERY_BATCH_SIZE):
            units, norms[rows] = _normalize_rows(queries[rows], self._active_features)
            correlations = self._correlate(units)
            for stack in self._stacks:
                batch_size = COEFFICIENT_BATCH_SIZE // (len(units) * stack.columns.shape[1]) + 1
                for classes in _make_slices(len(stack.members), batch_size):
                    part = _Stack(*(array[classes] for array in stack))
                    metric = self._compute_metric(part, correlations, norms[rows])
                    distances[rows, part.members] = metric.T
        return distances, norms

    def _correlate(self, units: np.ndarray) -> np.ndarray:
        """Return Aᵀb, the one pass over the dictionary, and a last column of zeros for padding."""
        correlations = np.zeros((len(units), len(self.atoms_) + 1), np.float32)
        correlations[:, :-1] = units @ self._dictionary.T
        return correlations

    def _compute_metric(
        self, stack: "_Stack", unit_correlations: np.ndarray, norms: np.ndarray
    ) -> np.ndarray:
        correlations = unit_correlations.take(stack.columns, axis=1).swapaxes(0, 1).copy()
        scale: Any = 1.0
        if not self.unit_queries:
            scale = np.where(norms > 0, norms, 1)
            correlations *= scale[:, None]
        x = admm.solve_coefficients(
            correlations,
            stack.inverse,
            lam=float(self.lam),
            rho=self._factored_rho,
            beta=float(self.beta),
            max_iterations=self.max_iterations,
            tolerance=float(self.tolerance),
        )
        # ⟨b, Ax⟩ and ‖Ax‖² follow from Aᵀb and AᵀA, so Ax is never formed.
        overlap = np.einsum("cqa,cqa->cq", x, correlations, dtype=np.float64)
        energy = np.einsum("cqa,cqa->cq", x @ stack.gram, x, dtype=np.float64)
        if self.metric == "cosine":
            return np.maximum(1 - overlap / (scale * np.sqrt(np.maximum(energy, 1e-30))), 0)
        return np.sqrt(np.maximum(scale**2 - 2 * overlap + energy, 0))


class _Stack(NamedTuple):
    """Classes that iterate together, padded to one size with zero atoms, which stay unused."""

    members: np.ndarray
    columns: np.ndarray
    gram: np.ndarray
    inverse: np.ndarray


def _make_stack(members: list[int], atoms: np.ndarray, sizes: np.ndarray, rho: float) -> _Stack:
    width = sizes[members].max()
    starts = np.cumsum(sizes) - sizes
    columns = np.full((len(members), width), len(atoms))
    gram = np.zeros((len(members), width, width), np.float32)
    for row, (start, size) in enumerate(zip(starts[members], sizes[members], strict=True)):
        class_atoms = atoms[start : start + size]
        columns[row, :size] = np.arange(start, start + size)
        gram[row, :size, :size] = class_atoms @ class_atoms.T
    return _Stack(np.array(members), columns, gram, admm.compute_ridge_inverse(gram, rho))


def _group_by_size(sizes: np.ndarray) -> list[list[int]]:
    """Group the classes so that a large one does not pad all the small ones to its size."""
    groups: list[list[int]] = []
    for member in np.argsort(-sizes, kind="stable").tolist():
        if groups and sizes[groups[-1][0]] <= max(MIN_STACK_WIDTH, 2 * sizes[member]):
            groups[-1].append(member)
        else:
            groups.append([member])
    return groups


def _make_slices(total: int, step: int) -> list[slice]:
    return [slice(start, start + step) for start in range(0, total, step)]


def _normalize_rows(
    vectors: np.ndarray, columns: Any = slice(None)
) -> tuple[np.ndarray, np.ndarray]:
    """Return some columns of the rows at unit length, and their lengths; zero rows stay zero."""
    with np.errstate(over="ignore"):
        norms = np.sqrt(admm.compute_squared_norms(vectors))
    extreme = (norms < 1e-15) | (norms > 1e15)
    if extreme.any():  # Their squares have left the range of the floats.
        norms[extreme] = np.hypot.reduce(vectors[extreme], axis=1, initial=0)
    kept = vectors[:, columns] if isinstance(columns, slice) else vectors.take(columns, axis=1)
    units = kept / np.where(norms > 0, norms, 1)[:, None]
    return units.astype(np.float32, copy=False), norms
