"""The calls of the sketch estimators, on tables and on sparse text.

The peers are other models, so results are not compared. Of them only the neighbours' is local too.
"""

from collections.abc import Iterator
from copy import copy
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import clone, is_classifier
from sklearn.linear_model import SGDClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier, MLPRegressor

from beyond_iid.benchmarks.case import Case, Sides, same_values
from beyond_iid.sketch import SketchClassifier, SketchRegressor

_WORDS = 20_000


def cases() -> Iterator[Case]:
    linear, network = SGDClassifier(random_state=0), MLPClassifier(random_state=0)
    stopping = MLPClassifier(early_stopping=True, random_state=0)  # it stops when its held-out score does
    for problem, rows, columns in ("table", 1000, 5), ("table", 5000, 30), ("sparse text", 2000, _WORDS):
        data, ours, is_text = partial(_labelled, rows, columns), SketchClassifier(), columns == _WORDS
        quick, online = (linear, linear) if is_text else (stopping, network)
        calls: list[Any] = [
            ("fit`", ours, quick, _fitted),
            *(("predict`", ours, peer, _predicted) for peer in (quick, KNeighborsClassifier())),
            ("predict`, one row", ours, KNeighborsClassifier(), partial(_predicted, most=1)),
            *((f"partial_fit`, {n:,} a call", ours, online, partial(_fed, n)) for n in (1, 100, 1000)),
        ]
        for n in () if is_text else (1, 100):
            name, fed = f"partial_fit`, {n} a call", partial(_fed, n)
            calls.append((f"{name}, by SGD", SketchClassifier(solver="sgd"), linear, fed))
            calls.append((name, SketchRegressor(), MLPRegressor(random_state=0), fed))
        size = f"{rows:,} rows, d = {columns:,}"
        for call, model, peer, sides in calls:
            name, rival = f"`{type(model).__name__}.{call}", f"`{type(peer).__name__}`"
            yield Case(name, problem, size, rival, partial(sides, data, model, peer))
        for call in "merge", "forget":
            name = f"`SketchClassifier.{call}`, a tenth"
            yield Case(name, problem, size, "our learning it all again", partial(_changed, data, call))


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


def _fitted(data: Any, ours: Any, peer: Any) -> Sides:
    X, y, _ = data()
    return Sides(lambda: copy(ours).fit(X, y), lambda: copy(peer).fit(X, y))


def _predicted(data: Any, ours: Any, peer: Any, most: int | None = None) -> Sides:
    X, y, queries = data()
    return Sides(*(partial(clone(model).fit(X, y).predict, queries[:most]) for model in (ours, peer)))


def _fed(length: int, data: Any, ours: Any, peer: Any) -> Sides:
    """A first call of at least 100 rows, which is timed too, and then up to 200 calls of `length`."""
    (X, y, _), start = data(), max(length, 100)

    def feed(model: Any) -> None:
        classes = {"classes": np.arange(4)} if is_classifier(model) else {}
        model = copy(model).partial_fit(X[:start], y[:start], **classes)
        for first in range(start, len(y), length)[:200]:
            model.partial_fit(X[first : first + length], y[first : first + length])

    return Sides(partial(feed, ours), partial(feed, peer))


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
