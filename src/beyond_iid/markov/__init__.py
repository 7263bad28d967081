"""Least squares on Markovian data: problems, algorithms, their exact risk and their simulation."""

from typing import TYPE_CHECKING

from beyond_iid.lazy import lazy_exports

if TYPE_CHECKING:
    from beyond_iid.markov.algorithms import SGD, DataDrop, MiniBatch, Parallel, Replay, ReverseReplay
    from beyond_iid.markov.autoregressive import GaussianAR
    from beyond_iid.markov.chains import axes_chain, rare_state_chain, signed_axes_chain, two_point_chain
    from beyond_iid.markov.exact import exact_risk
    from beyond_iid.markov.finite import FiniteProblem
    from beyond_iid.markov.simulate import simulate_risk, simulate_weights
    from beyond_iid.markov.stream import StreamRegressor

__all__ = [
    "SGD",
    "DataDrop",
    "FiniteProblem",
    "GaussianAR",
    "MiniBatch",
    "Parallel",
    "Replay",
    "ReverseReplay",
    "StreamRegressor",
    "axes_chain",
    "exact_risk",
    "rare_state_chain",
    "signed_axes_chain",
    "simulate_risk",
    "simulate_weights",
    "two_point_chain",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "SGD": "algorithms",
        "DataDrop": "algorithms",
        "FiniteProblem": "finite",
        "GaussianAR": "autoregressive",
        "MiniBatch": "algorithms",
        "Parallel": "algorithms",
        "Replay": "algorithms",
        "ReverseReplay": "algorithms",
        "StreamRegressor": "stream",
        "axes_chain": "chains",
        "exact_risk": "exact",
        "rare_state_chain": "chains",
        "signed_axes_chain": "chains",
        "simulate_risk": "simulate",
        "simulate_weights": "simulate",
        "two_point_chain": "chains",
    },
)
