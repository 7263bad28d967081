"""Table 6: error on Boston housing as the sketch grows."""
