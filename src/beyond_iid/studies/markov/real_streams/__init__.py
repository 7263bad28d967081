"""The algorithms on three real time series, against SGD on the same rows shuffled."""
