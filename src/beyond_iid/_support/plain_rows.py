"""The input that needs none of scikit-learn's `validate_data`, which costs more than learning from it."""

from typing import Any

import numpy as np

NO_TARGETS = "no_validation"


def are_plain(model: Any, X: Any, y: Any = NO_TARGETS, reset: bool = False) -> bool:
    """Whether `validate_data` would pass these in silence if X were finite, which is left to the caller.

    On `reset` the model takes the width of plain rows.
    """
    is_table = type(X) is np.ndarray or getattr(X, "has_canonical_format", False) is True
    if not is_table or X.dtype.kind not in "iuf" or X.ndim != 2 or 0 in X.shape:
        return False
    if hasattr(model, "feature_names_in_") or not (reset or X.shape[1] == model.n_features_in_):
        return False
    if y is not NO_TARGETS:
        if type(y) is not np.ndarray or y.shape != X.shape[:1] or y.dtype.kind not in "iubfU":
            return False
        if y.dtype.kind == "f" and not np.isfinite(y).all():
            return False
    if reset:
        model.n_features_in_ = X.shape[1]
    return True
