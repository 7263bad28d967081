"""Least squares on a finite Markov chain.

The chain has the stationary law π. State `a` shows the features x_a and a response of mean y_a
and variance s_a, with noise that is independent over time. The loss is L(w) = E(Y − ⟨x, w⟩)², without a
factor ½, so the excess risk of w is (w − w*)ᵀ A (w − w*) with A = E xxᵀ (Lemma 4 of Nagaraj et al., 2020).

Only those two moments of the response enter the risk. The appendix uses τ, κ and v without defining them. We
infer `mixing_time` and `condition` from its proofs, and take v to be the largest E‖xY‖² of any state.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from beyond_iid._support.arguments import real_array, weight_vector
from beyond_iid.markov.engine.definition import overrides
from beyond_iid.markov.engine.least_squares import Factor, Fit
from beyond_iid.markov.engine.plan import RunPlan
from beyond_iid.markov.finite import transitions
from beyond_iid.markov.finite.labels import in_state_order

_MOST_STATES_MADE_DENSE = 1000
_MOST_STATES_FOR_MIXING = 5000  # some minutes of dense products
_CLEAR_OF_ROUNDING = 1e3  # the least singular value, in units of the rounding, that leaves a risk four digits
_LAST_DIGITS = 1e-12


class MoveTable(NamedTuple):
    """An entry for each move that can be drawn: by the state that it leaves, and the likeliest first."""

    origins: np.ndarray
    targets: np.ndarray
    chances: np.ndarray
    ratios: np.ndarray
    rewards: np.ndarray
    discounts: np.ndarray


@dataclass(frozen=True, init=False, eq=False, repr=False)
class FiniteProblem:
    """A regression problem whose samples are the states of an irreducible chain, which may be periodic.

    Parameters
    ----------
    transition : array_like, pandas.DataFrame or scipy.sparse matrix
        ``transition[a][b]`` is the probability that state b follows state a. A sparse matrix stays sparse if
        it has more than 1,000 states. A data frame's rows name the states: its columns, and the other
        arguments if they are labelled too, are put in that order, and refused if they name other states.
    features : array_like or scipy.sparse matrix
        A row a state. A flat list is one feature.
    response : array_like
        The mean response in each state.
    noise_variance : array_like
        The variance of the response, one number or one a state.
    initial : array_like, optional
        The law of the first state, which is the stationary law unless given.

    Examples
    --------
    >>> from beyond_iid.markov import FiniteProblem
    >>> problem = FiniteProblem([[0.9, 0.1], [0.1, 0.9]], [[0.5], [-1.0]], [0.5, 0.5])
    >>> problem.stationary, problem.mixing_time, problem.optimum
    (array([0.5, 0.5]), 4, array([-0.2]))
    """

    transition: Any
    features: np.ndarray
    response: np.ndarray
    noise_variance: np.ndarray
    period: int
    # A `RewardProcess` sets these to other values than `transition`, `response`, 0 and 0.
    behaviour: Any
    reward: Any
    discount: Any = 0.0
    trace: float = 0.0
    _initial: np.ndarray | None = None

    def __init__(
        self,
        transition: ArrayLike,
        features: ArrayLike,
        response: ArrayLike,
        noise_variance: ArrayLike = 0.0,
        initial: ArrayLike | None = None,
    ) -> None:
        given = in_state_order(
            transition, features=features, response=response, noise_variance=noise_variance, initial=initial
        )
        self._hold_chain(given)
        response = read_only(state_values("response", given["response"], len(self.features)))
        vars(self).update(response=response, reward=response)

    def _hold_chain(self, given: dict[str, Any]) -> None:
        """Check and keep all but the responses, rewards and discounts."""
        drawn = "transition" if given.get("behaviour") is None else "behaviour"
        matrices = {name: _stochastic(name, given[name]) for name in dict.fromkeys(["transition", drawn])}
        if matrices[drawn].shape != (shape := matrices["transition"].shape):
            raise ValueError(f"behaviour must have transition's shape, {shape}; got {matrices[drawn].shape}")
        vars(self).update(
            transition=matrices["transition"],
            behaviour=matrices[drawn],
            period=transitions.period(drawn, matrices[drawn]),
            features=read_only(feature_rows(given["features"], shape[0])),
            noise_variance=read_only(state_variances(given["noise_variance"], shape[0])),
            _initial=None if given["initial"] is None else read_only(first_law(given["initial"], shape[0])),
        )

    def __repr__(self) -> str:
        return f"<FiniteProblem: {len(self.features)} states, dimension {self.dimension}>"

    @property
    def dimension(self) -> int:
        """The number of features, d."""
        return self.features.shape[1]

    @cached_property
    def stationary(self) -> np.ndarray:
        """The law π with π P = π, for the chain P that is drawn."""
        if isinstance(self.behaviour, np.ndarray):
            return read_only(transitions.stationary_law(self.behaviour))
        from beyond_iid.markov.finite.sparse import stationary_law

        return read_only(stationary_law(self.behaviour))

    @property
    def initial(self) -> np.ndarray:
        """The law of the first state."""
        return self.stationary if self._initial is None else self._initial

    @property
    def starts_stationary(self) -> bool:
        """Whether no `initial` was given."""
        return self._initial is None

    @cached_property
    def mixing_time(self) -> int:
        """The least t ≥ 1 at which the law after t steps, from any state, is within 1/4 of π in TV."""
        if self.period > 1:
            raise ValueError(f"the chain is periodic, with period {self.period}, so it has no mixing time")
        if not isinstance(self.behaviour, np.ndarray) and len(self.features) > _MOST_STATES_FOR_MIXING:
            raise ValueError(f"mixing_time takes sparse chains of at most {_MOST_STATES_FOR_MIXING} states")
        return transitions.mixing_time(transitions.dense(self.behaviour))

    @property
    def varies_by_move(self) -> bool:
        """Whether moves have their own ratios or rewards, or there is more than one discount."""
        return self.behaviour is not self.transition or self.reward.ndim > 1 or np.ndim(self.discount) > 0

    @property
    def is_regression(self) -> bool:
        """Whether a sample depends on one state alone."""
        return not (self.varies_by_move or self.discount)

    @cached_property
    def moves(self) -> MoveTable:
        """The moves that the chain can make, with the chance, ratio, reward and discount of each."""
        origins, targets = self.behaviour.nonzero()
        order = np.lexsort((-self.behaviour[origins, targets], origins))
        origins, targets = origins[order].astype(np.intp), targets[order].astype(np.intp)
        chances, aimed, rewards, discounts = (
            values[(origins, targets)[: values.ndim]] if np.ndim(values) else np.full(len(order), values)
            for values in (self.behaviour, self.transition, self.reward, self.discount)
        )
        return MoveTable(origins, targets, chances, aimed / chances, rewards, discounts)

    @cached_property
    def covariance(self) -> np.ndarray:
        """A = E xxᵀ, which is not centred."""
        weighted = np.sqrt(self.stationary)[:, None] * self.features
        return read_only(weighted.T @ weighted)

    @cached_property
    def condition(self) -> float:
        """The paper's κ = 1/λ_min(A), which is the condition number only if λ_max(A) is 1."""
        least = float(np.linalg.eigvalsh(self.covariance)[0])
        return 1 / least if least > 0 else np.inf

    @cached_property
    def optimum(self) -> np.ndarray:
        """The minimiser w* of the loss; the shortest one if the features are linearly dependent.

        A state whose chance is below about 1e-25 is lost in rounding, and may then leave it longer.
        """
        fit, weights, optimum = feature_fit(self), np.sqrt(self.stationary), np.zeros(self.dimension)
        white = weights[:, None] * self.features @ fit.whitener
        for _ in range(3):  # each pass removes most of the last one's rounding error
            optimum += fit.whitener @ (weights * (self.response - self.features @ optimum) @ white)
        return read_only(fit.shortest(optimum, np.eye(self.dimension)))

    def excess_risk(self, weights: ArrayLike) -> float:
        """(w − w*)ᵀ A (w − w*) for the weights w."""
        return float(self.risk_of_errors(weight_vector("weights", weights, self.dimension) - self.optimum))

    def risk_of_errors(self, errors: np.ndarray) -> np.ndarray:
        """The excess risk of each w − w* of a stack."""
        return np.asarray(np.square(errors @ self.covariance_root.T).sum(axis=-1))

    def path(self, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, ...]]:
        """Blocks of samples from the chain, without end. The noise is Gaussian."""
        from beyond_iid.markov.finite.moves import move_path  # numba is slow to load

        return move_path(self._tables, rng, with_moves=False)

    def path_with_moves(self, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, ...]] | None:
        """For an update that takes a `Move`: the blocks of `path`, each with its moves as a fourth member."""
        from beyond_iid.markov.finite.moves import move_path

        return (
            None if overrides(self, FiniteProblem, "path") else move_path(self._tables, rng, with_moves=True)
        )

    def tuned_simulation(self, plan: RunPlan) -> np.ndarray | None:
        """The results of `plan` from the quickest kernel that takes it, or None if none does."""
        from beyond_iid.markov.finite.kernels import finite_simulation

        if overrides(self, FiniteProblem, "path", "excess_risk"):
            return None
        return finite_simulation(self._tables, plan)

    def __getstate__(self) -> dict[str, Any]:
        """The kernels' tables are left out, since they are large and can be made again."""
        return {name: value for name, value in vars(self).items() if name != "_tables"}

    @cached_property
    def _tables(self) -> Any:
        from beyond_iid.markov.finite.tables import Tables

        return Tables(self)

    @cached_property
    def covariance_root(self) -> np.ndarray:
        """An upper triangle R whose RᵀR is the covariance."""
        return read_only(np.asarray(np.linalg.qr(np.sqrt(self.stationary)[:, None] * self.features, "r")))


def feature_fit(problem: FiniteProblem) -> Fit:
    """The rank, the whitener and the free directions of the features under the stationary law."""
    weights = np.sqrt(problem.stationary)
    fit = Factor.of(weights[:, None] * problem.features, weights * problem.response).fit()
    # A feature that varies in its last digits alone would pass for a constant, and be dropped beside one.
    spread, size = np.ptp(problem.features, axis=0), np.abs(problem.features).max(axis=0)
    lost = (spread > 0) & (spread < _LAST_DIGITS * size) & ~fit.determines(np.eye(problem.dimension))
    if lost.any() or np.linalg.norm(fit.rounding[:, None] * fit.whitener) > 1 / _CLEAR_OF_ROUNDING:
        raise ValueError(
            "the features are so nearly dependent that float64 cannot determine the optimum; "
            "centre them, or drop one"
        )
    return fit


def principal_axes(problem: FiniteProblem) -> np.ndarray:
    """The principal axes of the span of the features, as orthonormal columns."""
    design, free = np.sqrt(problem.stationary)[:, None] * problem.features, feature_fit(problem).free
    span = np.linalg.qr(free, mode="complete")[0][:, free.shape[1] :]
    return np.asarray(span @ np.linalg.svd(design @ span, full_matrices=False)[2].T)


def stays_sparse(values: Any) -> bool:
    """Whether this is a sparse matrix with too many states to be made dense."""
    return hasattr(values, "tocsr") and min(values.shape[0], values.shape[-1]) > _MOST_STATES_MADE_DENSE


def densified(values: Any) -> Any:
    return values.toarray() if hasattr(values, "tocsr") else values


def _stochastic(name: str, values: Any) -> Any:
    if not stays_sparse(values):
        return read_only(transitions.stochastic_matrix(name, densified(values)))
    from beyond_iid.markov.finite.sparse import stochastic_matrix

    return stochastic_matrix(name, values)


def first_law(values: ArrayLike, states: int) -> np.ndarray:
    """`values` as the law of the first state."""
    law = state_values("initial", values, states)
    if law.min() < 0 or abs(law.sum() - 1) > 1e-6:
        raise ValueError(
            f"initial must be probabilities that sum to 1; got {np.array2string(law, threshold=8)}"
        )
    return np.asarray(law / law.sum())


def feature_rows(features: ArrayLike, states: int) -> np.ndarray:
    """`features` as a matrix with a row a state."""
    array = real_array("features", densified(features))
    if array.ndim not in (1, 2) or len(array) != states or not array.size:
        raise ValueError(f"features must have a row for each of the {states} states; got shape {array.shape}")
    return array.reshape(states, -1)


def state_values(name: str, values: ArrayLike, states: int) -> np.ndarray:
    """`values` as a vector with an entry a state."""
    array = real_array(name, densified(values))
    if array.shape not in ((states,), (states, 1)):
        raise ValueError(
            f"{name} must have an entry for each of the {states} states; got shape {array.shape}"
        )
    return array.reshape(states)


def state_variances(values: ArrayLike, states: int) -> np.ndarray:
    """One noise variance, or one a state, as a vector with an entry a state."""
    array = real_array("noise_variance", densified(values))
    if (array < 0).any():
        raise ValueError(f"noise_variance must not be negative; got {array.min():g}")
    return state_values("noise_variance", array, states) if array.ndim else np.full(states, array)


def read_only(array: np.ndarray) -> np.ndarray:
    array.setflags(write=False)
    return array
