import pytest

from beyond_iid.markov import FiniteProblem
from beyond_iid.markov.exact import krylov, squaring, stepping


@pytest.fixture
def only(monkeypatch):
    """Leave the engine one route."""

    def keep(route):
        monkeypatch.setattr(
            krylov, "_cost_of_a_pole", lambda *arguments: 1.0 if route == "resolvent" else 1e30
        )
        for name, module in {"squaring": squaring, "stepping": stepping, "krylov": krylov}.items():
            if name != route.replace("resolvent", "krylov"):
                monkeypatch.setattr(module, "cost", lambda *arguments: (1.0, 1e30))

    return keep


@pytest.fixture
def on_path(monkeypatch):
    """Simulate on the problem's `path`, which a test can draw too."""
    monkeypatch.setattr(FiniteProblem, "tuned_simulation", lambda *arguments: None)
