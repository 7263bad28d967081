"""Section A.1: the counters of the original data and of the update, as a picture of the shift."""
