"""Table 8 of the RIDDLE appendix: its problems, its metrics and what the sketch is compared with."""
