from typing import Any, Self

import numpy as np
from pydantic import Field, ValidationInfo, field_validator, model_validator

from beyond_iid.markov.finite.problem import (
    FiniteProblem,
    feature_rows,
    first_law,
    state_variances,
)
from beyond_iid.markov.finite.rewards import RewardProcess, by_state_or_move
from beyond_iid.markov.finite.transitions import stochastic_matrix
from beyond_iid.studies import Count, Maybe, NonNegative, Positive, Replicates, StudySettings
from beyond_iid.studies.markov.own_chain.arrays import ByStateOrMove, Chain, Matrix, Vector

TUNED = "Tuned SGD"
SIZES = (1e-50, 1e50)  # beyond them, the fourth powers in a risk leave the range of float64


class Settings(StudySettings):
    transition: Chain
    """Row a holds the probabilities of the state that follows state a. Text is the name of a file."""
    behaviour: Maybe[Chain]
    """The chain that is drawn, if it is not `transition`: updates are then off-policy."""
    initial: Maybe[Vector]
    """The law of the first state, or the name of a file. Null is the stationary law."""
    features: Matrix
    """A row of features for each state, or the name of a file."""
    response: ByStateOrMove
    """The mean response or reward in each state, a matrix with one for each move, or the name of a file."""
    noise_variance: Vector
    """The variance of the response: one number, one for each state, or the name of a file."""
    discount: ByStateOrMove
    """One number, or as `response`. Above 0, the methods fit the discounted sum of the rewards by TD."""
    trace: NonNegative = Field(le=1)
    """The λ of TD(λ). Above 0, every risk is simulated."""
    start: Vector
    """The first iterate: one number, one for each feature, or the name of a file."""
    step: Maybe[Positive]
    """The step size α. With null it is (1 − λ·mean γ)/(2 max ρ‖x‖²), which cannot diverge in a regression."""
    instances: Maybe[Count]
    """Instances of Parallel SGD. Null is five mixing times, at most a tenth of the samples simulated."""
    samples: Count = Field(le=10**15)
    """Samples T: where the curves end, and for which the best spacing and steps are sought."""
    most_simulated: Count
    """The most updates in a simulated run. The exact curves go on beyond it."""
    replicates: Replicates
    """Runs behind each point."""

    @field_validator("transition", "behaviour")
    @classmethod
    def _is_a_chain(cls, rows: Any, info: ValidationInfo) -> Any:
        if rows is not None:
            stochastic_matrix(str(info.field_name), rows)
        return rows

    @field_validator("features")
    @classmethod
    def _a_row_a_state(cls, rows: list[list[float]], info: ValidationInfo) -> list[list[float]]:
        if "transition" in info.data:
            feature_rows(rows, len(info.data["transition"]))
        if not SIZES[0] <= np.abs(rows).max() <= SIZES[1]:
            raise ValueError(f"the largest should have a size between {SIZES[0]:g} and {SIZES[1]:g}")
        return rows

    @field_validator("initial", "response", "noise_variance", "discount")
    @classmethod
    def _an_entry_a_state(cls, values: Any, info: ValidationInfo) -> Any:
        if values is None or not (states := len(info.data.get("transition", []))):
            return values
        if info.field_name == "initial":
            first_law(values, states)
        elif info.field_name == "noise_variance":
            state_variances(np.squeeze(values), states)
        elif info.field_name == "response" or np.size(values) > 1:
            by_state_or_move(str(info.field_name), values, states)
        return values

    @field_validator("start")
    @classmethod
    def _an_entry_a_feature(cls, values: list[float], info: ValidationInfo) -> list[float]:
        if "features" in info.data and len(values) not in (1, dimension := len(info.data["features"][0])):
            raise ValueError(f"should be one number, or one for each of the {dimension} features")
        return values

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.instances and self.instances > self.samples:
            raise ValueError("instances should not exceed samples")
        self.problem()
        return self

    def problem(self) -> FiniteProblem:
        arrays, noise = (self.transition, self.features, self.response), np.squeeze(self.noise_variance)
        more: dict[str, Any] = {"behaviour": self.behaviour, "initial": self.initial, "trace": self.trace}
        if not self.described_updates() and np.ndim(self.response) == 1:
            return FiniteProblem(*arrays, noise, self.initial)
        return RewardProcess(*arrays, np.squeeze(self.discount), noise, **more)

    def chosen_step(self) -> float:
        """A trace sums about 1/(1 − λγ) rows of features, so the step shrinks by as much."""
        if self.step:
            return self.step
        moves = (problem := self.problem()).moves
        discount = (problem.stationary[moves.origins] * moves.chances) @ moves.discounts
        longest = (moves.ratios * np.square(problem.features).sum(axis=1)[moves.origins]).max()
        return float((1 - self.trace * discount) / (2 * longest))

    def described_updates(self) -> list[str]:
        """What sets the updates apart from a regression's, a phrase each."""
        low, high = np.min(self.discount), np.max(self.discount)
        phrases = {
            f"discount γ = {high:g}" if low == high else f"discounts γ from {low:g} to {high:g}": low or high,
            f"trace λ = {self.trace:g}": self.trace,
            "off-policy moves": self.behaviour,
        }
        return [phrase for phrase, applies in phrases.items() if applies]

    def first_iterate(self) -> np.ndarray:
        return np.broadcast_to(self.start, len(self.features[0]))
