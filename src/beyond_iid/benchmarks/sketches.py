"""The calls of the sketch estimators, on tables and on sparse text.

scikit-learn's peers are other models, so results are not compared. Of them only the neighbours' is local too.
"""

from collections.abc import Iterator
from copy import copy
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import clone, is_classifier
from sklearn.linear_model import SGDClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier, MLPRegressor

from beyond_iid.benchmarks.case import Case, Sides, same_values
from beyond_iid.benchmarks.plain_sketches import PlainHash, PlainSGD, plain_local
from beyond_iid.sketch import SketchClassifier, SketchRegressor
from beyond_iid.sketch.discriminants import BITS

_WORDS, _FIRST = 20_000, 100
_FLIPS = 0.01  # a relative error; rounding in BLAS puts a few examples in another cell of one row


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
        ]
        learners = [("", ours, online)]
        if not is_text:
            learners.append((", by SGD", SketchClassifier(solver="sgd"), linear))
            learners.append(("", SketchRegressor(), MLPRegressor(random_state=0)))
        for n, (how, model, peer) in product((1, 100, 1000), learners):
            call = f"partial_fit`, {n:,} a call{how}"
            calls.append((call, model, peer, partial(_fed, n)))
            if n == 1:
                calls.append((f"{call}, each predicted first", model, peer, partial(_fed, n, predicts=True)))
            calls.append((f"{call}, after the first", model, None, partial(_fed_again, n)))
        size = f"{rows:,} rows, d = {columns:,}"
        for call, model, peer, sides in calls:
            name = f"`{type(model).__name__}.{call}"
            rival = "plain numba, unchecked" if peer is None else f"`{type(peer).__name__}`"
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


def _fed(length: int, data: Any, ours: Any, peer: Any, predicts: bool = False) -> Sides:
    """A first call of at least 100 rows, which is timed too, and then up to 200 calls of `length`."""
    (X, y, _), start = data(), max(length, _FIRST)

    def feed(model: Any) -> None:
        classes = {"classes": np.arange(4)} if is_classifier(model) else {}
        model = copy(model).partial_fit(X[:start], y[:start], **classes)
        for first in range(start, len(y), length)[:200]:
            if predicts:
                model.predict(X[first : first + length])
            model.partial_fit(X[first : first + length], y[first : first + length])
        getattr(model, "n_samples_seen_", None)  # a sketch learns the batches that wait when it is read

    return Sides(partial(feed, ours), partial(feed, peer))


def _fed_again(length: int, data: Any, ours: Any, _: None) -> Sides:
    """Up to 200 calls of `length`, after a first call of 100 rows from which both sides start."""
    X, y, queries = data()
    first, queries = copy(ours).partial_fit(X[:_FIRST], y[:_FIRST]), queries[:8]
    batches = [(X[at : at + length], y[at : at + length]) for at in range(_FIRST, len(y), length)[:200]]

    def fed(model: Any) -> Any:
        for batch in batches:
            model.partial_fit(*batch)
        return model

    if first.solver_ != "local":
        plain = PlainSGD(first)  # it learns on from turn to turn, and only the first is compared
        return Sides(lambda: fed(copy(first))._scores(queries), lambda: fed(plain).scores(queries), _near)
    start = first._fitted
    peer = partial(plain_local, start, PlainHash(start.hasher, start.cells.depths), batches, len(y))
    return Sides(lambda: fed(copy(first))._fitted, peer, partial(_same_sums, start))


def _same_sums(start: Any, ours: Any, theirs: Any) -> bool:
    """Whether both added the same scatter to the first cell of each busy row, and the same to each word."""
    (rows, sums, words), upper = theirs, np.triu_indices(start.input_map.n_outputs)
    before, after = (side.cells._sums(rows << BITS, len(side.tallies))[0] for side in (start, ours))
    totals: Any = [side.words._of(np.arange(_WORDS)) if side.words else 0 for side in (start, ours)]
    return _near(after - before, sums[:, 0, *upper]) and _near(totals[1] - totals[0], words)


def _near(ours: np.ndarray, theirs: np.ndarray) -> bool:
    return bool(np.linalg.norm(ours - theirs) <= _FLIPS * np.linalg.norm(theirs))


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
