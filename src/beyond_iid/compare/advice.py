"""What to use: least squares, then the best of the gradient methods, then what the model itself lacks.

Plain SGD stays if its excess risk is within twice shuffled SGD's, within three standard deviations of the
shuffles, under 1% of the least-squares error, or under 1e-6. Otherwise the best method takes its place if it
at least halves SGD's. Held-out rows choose nothing. The model gets a word if its fit is exact, if it
forecasts worse than the last value or the mean, or if a lag of 1 would remove a quarter of its error.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from beyond_iid.compare.recording import Recording
from beyond_iid.compare.sweep import PLAIN, SHUFFLED, Kinds, method_of
from beyond_iid.markov.extensions import KINDS

WORTHWHILE_GAIN = 2  # a smaller one may come from having more settings to choose among
TOLERABLE_SHARE = 0.01  # of the least-squares error
TOLERABLE_RISK = 1e-6  # of the response's variance, for a fit that is all but exact
ALL_BUT_EXACT = 1e-9  # a least-squares risk that suggests a leak
WORTHWHILE_LAG = 0.75  # the share of the error that the previous value may leave


def recommendation(recording: Recording, best: pd.DataFrame, kinds: Kinds = KINDS) -> list[str]:
    """Paragraphs of advice. `best` has a row an algorithm.

    Least squares always comes first: a table is refused long before its d² numbers would fill the memory.
    """
    weights = len(recording.optimum)
    exact = (
        "Use least squares, StreamRegressor(LeastSquares()). One pass gives the exact fit, "
        f"in any order of rows and with no step to tune, from {weights} x {weights + 1} numbers."
    )
    steps = [gradient_advice(best, recording.least_risk, kinds), *_held_out_check(recording, best)]
    return [exact, " ".join(steps), *filter(None, [" ".join(_model_advice(recording))])]


def chosen(best: pd.DataFrame, least_risk: float) -> pd.Series:
    """The row of the gradient method to use in time order: SGD's, unless another is worth the change.

    One whose order is drawn competes with two standard errors added, as the best of many means is lucky.
    """
    names, risk = best["algorithm"].tolist(), best["mean"].to_numpy()
    cautious = risk + 2 * np.nan_to_num(best["standard_error"].to_numpy())
    cautious[names.index(SHUFFLED)], plain = np.inf, names.index(PLAIN)
    stays = risk[plain] <= _good_enough(best, least_risk) or risk[plain] < WORTHWHILE_GAIN * cautious.min()
    return best.iloc[plain if stays else int(cautious.argmin())]


def gradient_advice(best: pd.DataFrame, least_risk: float, kinds: Kinds = KINDS) -> str:
    """Which gradient method to use, and whether shuffling the rows would help it."""
    risk, row = _by_name(best, "mean"), chosen(best, least_risk)
    use = f"If you must take gradient steps, use {method_of(row, kinds)!r}"
    is_enough = row["mean"] <= _good_enough(best, least_risk)
    if row.algorithm != PLAIN:
        use += f": its excess risk is {ratio_text(risk[PLAIN] / row['mean'])} times below tuned SGD's."
    else:
        use += (
            ": time order costs it little here."
            if is_enough
            else ": no other method clearly halves its excess risk."
        )
    if is_enough:
        return use if row.algorithm == PLAIN else f"{use} Shuffling the rows would add little."
    left, gap = ratio_text(row["mean"] / risk[SHUFFLED]), row["mean"] - risk[SHUFFLED]
    return f"{use} SGD on shuffled rows has {left} times less, which is worth {gap:.2g} in R^2."


def ratio_text(ratio: float) -> str:
    """Two digits, with no exponent below a million.

    >>> from beyond_iid.compare.advice import ratio_text
    >>> [ratio_text(ratio) for ratio in (0.5, 1, 12.3, 3456)]
    ['0.5', '1', '12', '3,500']
    """
    return f"{float(f'{ratio:.2g}'):,g}"


def _good_enough(best: pd.DataFrame, least_risk: float) -> float:
    mean, deviation = (_by_name(best, column)[SHUFFLED] for column in ("mean", "deviation"))
    return max(WORTHWHILE_GAIN * mean, mean + 3 * deviation, TOLERABLE_SHARE * least_risk, TOLERABLE_RISK)


def _by_name(best: pd.DataFrame, column: str) -> dict[str, float]:
    return dict(zip(best["algorithm"].tolist(), best[column].to_numpy(), strict=True))


def _held_out_check(recording: Recording, best: pd.DataFrame) -> Iterator[str]:
    """The held-out rows choose nothing, but they may speak against the choice."""
    if later := recording.held_out:
        own, references = chosen(best, recording.least_risk).held_out, later.references
        rivals = [(_by_name(best, "held_out")[PLAIN], "plain SGD")]
        if references["least_squares"] <= references["last_value"]:  # else the model is at fault
            rivals.append((references["last_value"], "the last value"))
        risk, name = min(rivals)
        if risk < own:
            yield (
                f"On the held-out rows, though, its RMSE is {later.error(own):.4g}, and that of {name} only "
                f"{later.error(risk):.4g}."
            )


def _model_advice(recording: Recording) -> Iterator[str]:
    if recording.least_risk < ALL_BUT_EXACT:
        yield "A fit this exact suggests a leak: --exclude any feature that is unknown when you predict."
    if later := recording.held_out:
        risks = later.references
        rival, name = min((risks["last_value"], "the last value"), (risks["mean"], "the earlier rows' mean"))
        if rival < risks["least_squares"]:
            yield (
                f"This model forecasts worse than {name}: on the held-out rows its RMSE is "
                f"{later.error(risks['least_squares']):.4g} against {later.error(rival):.4g}."
            )
    if (risk := recording.risk_with_previous()) < WORTHWHILE_LAG * recording.least_risk - TOLERABLE_RISK:
        yield (
            "If the target's last value is known when you predict, add it with --lags 1: it raises the R^2 "
            f"of least squares from {1 - recording.least_risk:.3f} to about {1 - risk:.3f}."
        )
