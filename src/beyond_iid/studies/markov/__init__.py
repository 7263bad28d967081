"""Studies of Nagaraj et al., "Least Squares Regression with Markovian Data" (NeurIPS 2020)."""
