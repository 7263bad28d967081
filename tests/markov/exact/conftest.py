import numpy as np
import pytest

from beyond_iid.markov import FiniteProblem
from beyond_iid.markov.exact import krylov_costs, squaring, stepping


@pytest.fixture
def only(monkeypatch):
    """Leave the engine one route."""

    def keep(route):
        cost = 1.0 if route == "resolvent" else np.inf
        monkeypatch.setattr(krylov_costs, "_cost_of_resolvent", lambda *arguments: cost)
        if route not in ("krylov", "resolvent"):
            monkeypatch.setattr(krylov_costs, "routes", lambda *arguments: [])
        for name, module in {"squaring": squaring, "stepping": stepping}.items():
            if name != route:
                monkeypatch.setattr(module, "cost", lambda *arguments: (1.0, 1e30))

    return keep


@pytest.fixture
def on_path(monkeypatch):
    """Simulate on the problem's `path`, which a test can draw too."""
    monkeypatch.setattr(FiniteProblem, "tuned_simulation", lambda *arguments: None)
