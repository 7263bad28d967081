"""One module per rule, each run as `python -m` so that a job imports only what it needs."""
