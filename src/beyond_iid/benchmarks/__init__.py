"""The kernels beside their peers: `python -m beyond_iid.benchmarks`. Not public."""
