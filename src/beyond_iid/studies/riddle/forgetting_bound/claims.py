import pandas as pd
from scipy.special import expit

from beyond_iid.claims import (
    Check,
    Evidence,
    Finding,
    Verdict,
    all_of,
    at_least,
    at_most,
    claim,
    corrected,
    mean_within,
)
from beyond_iid.results import Parts
from beyond_iid.studies.riddle.forgetting_bound.settings import Settings

SIMULATED = Evidence.MONTE_CARLO


@claim("Theorem A.6", expect=Verdict.HOLDS)
def the_output_is_bounded_by_the_density(summary: Parts) -> Check:
    """After e epochs from zero, |E f(x)| ≤ eηG·KDE(x), with the proof's step η/m. This is the tightest
    reading: KDE is the mean of the kernel, and G the gradient's largest entry."""
    return mean_within("E f over the bound", summary["ratios"], -1, 1)


@claim("Theorem A.6", expect=Verdict.HOLDS)
def the_bound_is_attained(summary: Parts, settings: Settings) -> Check:
    """Ours: that bound is attained as η tends to 0, if all gradients share a sign. The proof drops the 1/m
    and ends at the sum of the kernel, which is m times too large."""
    ratios = summary["ratios"].query("labels == 'one' and rate == rate.min()")
    # |f| stays below eη/2, so no gradient falls below this share of the first.
    least = 2 * expit(-settings.epochs * ratios.rate / 2)
    return mean_within("E f over the bound", ratios, least, 1)


@claim("Theorem A.6", expect=Verdict.CORRECTED)
def the_bound_at_the_ordinary_step(summary: Parts, settings: Settings) -> Finding:
    """The bound holds in the ordinary reading, where SGD steps by η and a density is a mean, even if G is the
    gradient's Euclidean norm."""
    ratios = summary["ratios"]
    # Calling the same step η shrinks the bound m times. A gradient has L equal entries.
    lenient = settings.n_rows**0.5 / ratios.examples
    return corrected(
        mean_within("E f over eηG·ΣK", ratios, -lenient, lenient),
        mean_within("E f over eηG·ΣK", ratios, -1, 1),
        "The step η goes with the sum of the kernel, and only the step η/m with its mean.",
    )


@claim("Theorem 3.3", expect=Verdict.HOLDS)
def the_loss_rises_by_less_than_the_bound(summary: Parts) -> Check:
    """An update by SGD raises the expected loss on the original data by at most Σ G·Lipschitz·eη·KDE(x), with
    the density of the update data."""
    rise = _means(summary, "loss_rise")
    return at_most("rise for each image", rise["mean"], rise.bound, evidence=SIMULATED)


@claim("Theorem 3.3", expect=Verdict.CORRECTED)
def the_expectation_passes_inside(summary: Parts) -> Finding:
    """In the proof: Theorem A.6's bound on |E Δf| gives one on E|Δf|, "since |E Z| ≤ E|Z|"."""
    images = summary["images"]
    return corrected(
        at_most("E|Δf|", images.change, images.move.abs(), evidence=SIMULATED),
        at_most("E|Δf|", images.change, images.bound, evidence=SIMULATED),
        "The inequality points the wrong way. The proof of Theorem A.6 bounds E|Δf| itself, from any table.",
    )


@claim("Theorem 3.3", expect=Verdict.HOLDS)
def the_bound_is_far_from_the_loss(summary: Parts) -> Check:
    """Ours: at a step that learns, the bound is over a hundred times the rise in loss, at every R."""
    rise = _means(summary, "loss_rise")
    return at_least("bound over rise", rise.bound / rise["mean"].abs(), 100, evidence=SIMULATED)


@claim("Theorem 3.3", expect=Verdict.HOLDS)
def the_certificate_is_sound(summary: Parts) -> Check:
    """Ours: no output moves by more than the mean absolute change of its cells, and no certified prediction
    changes, under plain SGD or our update."""
    faults = summary["faults"].iloc[0]
    return all_of(
        at_most(f"outputs beyond the bound, of {faults.outputs}", faults.beyond_bound, 0),
        at_most(f"changed predictions, of {faults.certified} certified", faults.certified_wrongly, 0),
    )


@claim("Theorem 3.3", expect=Verdict.HOLDS)
def the_certificate_proves_more(summary: Parts) -> Check:
    """Ours: at the largest R, after the same plain SGD, the certificate proves most original predictions
    unchanged, and at least twice as many as the paper's bound would, were it true of every draw."""
    ours, papers = (_means(summary, measure).iloc[-1] for measure in ("certified", "certified_by_paper"))
    return at_least("share certified", ours["mean"], max(0.5, 2 * papers["mean"]), evidence=SIMULATED)


def _means(summary: Parts, measure: str) -> pd.DataFrame:
    means = summary["means"]
    return means[(means.measure == measure) & (means.rule == "plain")]
