"""The calls of the sketch estimators, on tables and on sparse text."""

from collections.abc import Iterator
from copy import copy
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import clone
from sklearn.linear_model import SGDClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier

from beyond_iid.benchmarks.case import Case, Sides, same_values
from beyond_iid.sketch import SketchClassifier

_WORDS = 20_000


def cases() -> Iterator[Case]:
    for kind, rows, columns in ("table", 1000, 5), ("table", 5000, 30), ("sparse text", 2000, _WORDS):
        yield from _sketch_cases(kind, rows, columns)


def _sketch_cases(problem: str, rows: int, columns: int) -> Iterator[Case]:
    """The peers are other models, so results are not compared. Of them only the neighbours' is local too."""
    size, data = f"{rows:,} rows, d = {columns:,}", partial(_labelled, rows, columns)
    network = MLPClassifier(early_stopping=True, random_state=0)  # it stops when its held-out score does
    quick = SGDClassifier(random_state=0) if columns == _WORDS else network
    for call, peer in [
        ("fit", quick),
        ("partial_fit", quick if columns == _WORDS else MLPClassifier(random_state=0)),
        ("predict", quick),
        ("predict", KNeighborsClassifier()),
    ]:
        sides = partial(_sketch, data, call, peer)
        yield Case(f"`SketchClassifier.{call}`", problem, size, f"`{type(peer).__name__}`", sides)
    sides = partial(_sketch, data, "predict", KNeighborsClassifier(), 1)
    yield Case("`SketchClassifier.predict`, one row", problem, size, "`KNeighborsClassifier`", sides)
    for call in "merge", "forget":
        sides = partial(_changed, data, call)
        yield Case(f"`SketchClassifier.{call}`, a tenth", problem, size, "our learning it all again", sides)


def _labelled(rows: int, columns: int) -> tuple[Any, np.ndarray, Any]:
    """Examples, their four classes, and as many queries. A text has 60 words by Zipf's law."""
    rng = np.random.default_rng(0)
    if columns < _WORDS:
        X = rng.normal(size=(2 * rows, columns)) / columns**0.5
        response = X.sum(axis=1) + rng.normal(size=2 * rows)
        return X[:rows], np.digitize(response[:rows], [-1, 0, 1]), X[rows:]
    labels = rng.integers(4, size=2 * rows)
    words = ((columns ** rng.random((2 * rows, 60))).astype(int) + labels[:, None]) % columns
    X = csr_matrix((np.ones(words.size), (np.arange(words.size) // 60, words.ravel())), (2 * rows, columns))
    return X[:rows], labels[:rows], X[rows:]


def _sketch(data: Any, call: str, peer: Any, most: int | None = None) -> Sides:
    (X, y, queries), models = data(), (SketchClassifier(), peer)
    if call == "predict":
        ours, theirs = (partial(clone(model).fit(X, y).predict, queries[:most]) for model in models)
        return Sides(ours, theirs)
    if call == "fit":
        return Sides(lambda: copy(models[0]).fit(X, y), lambda: copy(peer).fit(X, y))
    return Sides(*(partial(_fed, model, X, y) for model in models))


def _fed(model: Any, X: Any, y: np.ndarray) -> None:
    model = copy(model).partial_fit(X[:100], y[:100], classes=np.arange(4))
    for first in range(100, len(y), 100):
        model.partial_fit(X[first : first + 100], y[first : first + 100])


def _changed(data: Any, call: str) -> Sides:
    """A tenth of the examples are merged into a model of the rest, or forgotten by a model of all."""
    X, y, queries = data()
    whole, tenth = SketchClassifier().fit(X, y), len(y) // 10
    few, rest = (X[:tenth], y[:tenth]), (X[tenth:], y[tenth:])
    small, large = (whole.empty_copy().update(*part) for part in (few, rest))
    ours, left = (
        ((lambda: copy(large).merge(small)), (X, y))
        if call == "merge"
        else ((lambda: copy(whole).forget(*few)), rest)
    )
    return Sides(
        ours,
        lambda: whole.empty_copy().update(*left),
        lambda *models: same_values(*(model.predict_proba(queries) for model in models)),
    )
