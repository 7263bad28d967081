"""Table 8, run."""
