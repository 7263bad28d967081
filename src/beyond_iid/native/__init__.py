"""Compilation, vectors and random generators, shared by every kernel. Not public.

A lane holds one replicate, so a kernel reads like the scalar algorithm and advances several at once. Kernels
use neither `fastmath` nor fused multiply-add, and sum in a fixed order, so no result depends on the number of
lanes. Noise is made in blocks that fit the first-level cache, and no path is stored.

`lowering`, `jit` and `cache` build on numba's internals, so pyproject.toml caps its version.
Before raising the cap, run tests/native. To compile for a narrower processor, set both variables
("generic" is the baseline):

    NUMBA_CPU_NAME=haswell NUMBA_CPU_FEATURES="" ./run pytest tests/markov
"""
