"""scikit-learn's estimator interface, implemented without importing scikit-learn."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from gesture_hri.errors import GestureError


@dataclass(eq=False)
class Estimator:
    """Base of dataclass classifiers; their fields are the estimator's parameters."""

    _estimator_type = "classifier"  # scikit-learn before 1.6 reads this instead of the tags.

    def predict(self, X: Any) -> np.ndarray:
        """Return the (n,) labels of (n, features) queries."""
        raise NotImplementedError

    def score(self, X: Any, y: Any) -> float:
        """Return the fraction of the queries `X` whose predicted label equals `y`."""
        return float(np.mean(self.predict(X) == np.asarray(y)))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments; `deep` has no effect."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        """Replace constructor arguments, which take effect at the next `fit`."""
        if unknown := params.keys() - self.get_params().keys():
            raise GestureError(
                f"{type(self).__name__} has no parameter {unknown.pop()!r}; "
                f"choose from {', '.join(self.get_params())}"
            )
        vars(self).update(params)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())
