"""Table 5: what an update forgets, on four real data sets."""
