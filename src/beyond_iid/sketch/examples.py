"""What a call's examples go through before any solver sees them: checks, sample weights, order and labels."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from scipy.sparse import csr_array, csr_matrix, issparse
from sklearn.base import is_classifier
from sklearn.utils import check_array
from sklearn.utils.multiclass import unique_labels
from sklearn.utils.validation import validate_data

from beyond_iid._support.plain_rows import NO_TARGETS, are_plain
from beyond_iid.sketch.learner import TrainingData

_TYPES = [np.dtype(kind) for kind in (float, np.float32, np.uint8)]  # pixels are not made floats all at once
_CSR = csr_matrix, csr_array
_MOST_COPIES = 10


def validated(model: Any, X: Any, y: Any = NO_TARGETS, *, reset: bool = False) -> Any:
    """scikit-learn's `validate_data`, whose refusal of text or of a missing value names the column."""
    values = X if type(X) is np.ndarray else X.data if isinstance(X, _CSR) else None
    if values is not None and are_plain(model, X, y, reset) and not np.count_nonzero(~np.isfinite(values)):
        X = X if values.dtype in _TYPES else X.astype(float)
        return X if y is NO_TARGETS else (X, y)
    if is_classifier(model):
        refuse_mixed_labels(y)
    try:
        checked = validate_data(model, X, y, reset=reset, dtype=_TYPES, accept_sparse="csr")
    except (ValueError, TypeError) as error:
        if (cause := _bad_column(X)) is None:
            raise
        raise ValueError(cause) from error
    examples, *rest = checked if isinstance(checked, tuple) else (checked,)
    if issparse(examples) and not examples.has_canonical_format:
        examples = examples.copy()
        examples.sum_duplicates()
    return (examples, *rest) if rest else examples


def _bad_column(X: Any) -> str | None:
    """What is wrong with the first column that holds text, NaN or infinity."""
    import pandas as pd

    if issparse(X):
        entries = X.tocoo()
        columns = entries.coords[-1][~np.isfinite(entries.data)]
        return f"column {columns.min()} of X contains NaN or infinity" if len(columns) else None
    if not isinstance(X, pd.DataFrame) and np.asarray(X, dtype=object).ndim != 2:
        return None
    for name, column in pd.DataFrame(X).items():
        numbers = pd.to_numeric(column.astype(object), errors="coerce")
        unread = column[numbers.isna() & column.notna()]
        if len(unread) and isinstance(unread.iloc[0], str | pd.Timestamp):
            return f"column {name!r} of X holds {unread.iloc[0]!r}, which is not a number; encode or drop it"
        if column.isna().any() or np.isinf(numbers).any():
            return f"column {name!r} of X contains NaN or infinity; fill in those values, or drop their rows"
    return None


def weighed(sample_weight: Any, X: Any, y: np.ndarray) -> tuple[Any, np.ndarray, np.ndarray]:
    """Examples and their weights, where a whole weight from 0 to 10 has become that many copies."""
    if sample_weight is None:
        return X, y, np.ones(len(y))
    if np.isscalar(sample_weight):
        sample_weight = np.full(len(y), sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != y.shape:
        raise ValueError(
            f"sample_weight must have shape {y.shape}, one for each example; got {weights.shape}"
        )
    if weights.min() < 0 or weights.max() > 1e100:
        raise ValueError("sample_weight must lie between 0 and 1e100")
    if not weights.any():
        raise ValueError("sample_weight is zero for every example; at least one weight must be above zero")
    whole = (weights == np.rint(weights)) & (weights <= _MOST_COPIES)
    chosen = np.repeat(np.arange(len(y)), np.where(whole, weights, 1).astype(int))
    return X[chosen], y[chosen], np.where(whole, 1.0, weights)[chosen]


def in_settled_order(data: TrainingData) -> TrainingData:
    """If some examples are copies of each other, an order that depends only on what the examples are.

    A fit then gives one model, whether the copies came as rows or as weights, wherever they stood.
    """
    if data.single_pass:
        return data
    X, targets = data.X, data.targets
    direction = np.random.default_rng(0).uniform(1, 2, X.shape[1]) / (2 * X.shape[1])
    size = max(1, 2**17 // X.shape[1])
    blocks = (X[first : first + size] for first in range(0, len(targets), size))
    # Not a matrix product, whose rounding may depend on where a row stands.
    marks = (
        X @ direction if issparse(X) else np.concatenate([(part * direction).sum(axis=1) for part in blocks])
    )
    order = np.lexsort((targets, marks))
    copied = ((np.diff(marks[order]) == 0) & (np.diff(targets[order]) == 0)).any()
    return data.take(order) if copied else data


def refuse_mixed_labels(y: Any) -> None:
    """NumPy would turn the numbers among text into text, and round large integers among floats."""
    if isinstance(y, list | tuple) or getattr(y, "dtype", None) == np.dtype(object):
        labels = np.asarray(y, dtype=object).ravel()
        text = np.array([isinstance(label, str) for label in labels], bool)
        if text.any() and not text.all():
            raise ValueError(
                f"labels must be all text or all numbers; got {labels[text][0]!r} and {labels[~text][0]!r}"
            )
        if any(isinstance(label, float) for label in labels):
            _refuse_rounding(label for label in labels if isinstance(label, Integral))


def united_labels(*groups: np.ndarray) -> np.ndarray:
    """Every label in these groups, sorted. None may change on the way to their common type."""
    distinct = [np.unique(group) for group in groups if len(group)] or [groups[0]]
    if len(distinct) > 1:
        unique_labels(*distinct)  # refuses a mixture of text and numbers
    united = np.unique(np.concatenate(distinct))
    if united.dtype.kind == "f":
        _refuse_rounding(label for group in distinct if group.dtype.kind in "iu" for label in group)
    return united


def places_of(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Where each label stands among the classes, or −1."""
    place = {label: number for number, label in enumerate(classes.tolist())}
    return np.array([place.get(label, -1) for label in labels.tolist()], int)


def _refuse_rounding(integers: Iterable[Any]) -> None:
    for label in map(int, integers):
        if abs(label) > 2**53:
            raise ValueError(
                f"the label {label} is too large to stand beside floats, which cannot tell it from its "
                "neighbours; give every label as the same type of integer"
            )
