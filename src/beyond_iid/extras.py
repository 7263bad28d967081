"""The optional packages, and the one message for their absence."""

from importlib.util import find_spec

INSTALL_DEEP = './run pip install -e ".[deep]"'


def require_deep(purpose: str, *packages: str) -> None:
    """Refuse `purpose` unless `packages`, which belong to the extra `deep`, are installed."""
    missing = [package for package in packages if find_spec(package) is None]
    if missing:
        raise ValueError(f"{purpose} needs {' and '.join(missing)}. Install the extra with: {INSTALL_DEEP}")
