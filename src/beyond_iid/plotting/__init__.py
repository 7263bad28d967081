"""One style for every figure and table. Plots take finished numbers and compute nothing."""
