"""The sketch's two costs: an epoch of SGD on the table, and hashing."""

import math
from collections.abc import Callable

import numpy as np

from beyond_iid.benchmarks import hardware
from beyond_iid.benchmarks.case import PLAIN_NUMBA, Agreement, Case, Target, same_mean, same_values
from beyond_iid.benchmarks.sketch_peers import BATCH, one_hot_batches, plain_epoch, sparse_epoch
from beyond_iid.sketch.hasher import TAPS
from beyond_iid.sketch.hashes import SimHash
from beyond_iid.sketch.sgd import CROSS_ENTROPY, descend
from beyond_iid.sketch.table import empty_table, grow

ROWS, BITS, CLASSES, FEATURES = 2000, 4, 10, 784
CELLS = 2**BITS
STEP = 0.01  # short, so that batches and single examples end near the same table
ROUNDING, BATCHING = 1e-4, 0.05  # how far each can part two tables, relative to the largest cell


def epoch(quick: bool) -> Case:
    count, rows = (2 * BATCH, 50) if quick else (64 * BATCH, ROWS)
    rng = np.random.default_rng(0)
    codes, labels = rng.integers(CELLS, size=(count, rows), dtype=np.uint8), rng.integers(CLASSES, size=count)
    table = grow(empty_table(rows, CLASSES), codes, CLASSES, CELLS).table
    slots, batches = table.slots(codes), one_hot_batches(codes, CELLS)

    def ours() -> np.ndarray:
        table.values[:] = 0
        order, steps = np.arange(count), np.full(count, STEP)
        descend(table, slots, labels.astype(float), CLASSES, CROSS_ENTROPY, order, steps)
        return table.values.reshape(rows, CELLS + 1, -1)[:, 1:, :CLASSES]

    peers = {
        "scipy CSR": lambda: (sparse_epoch(batches, labels, rows, CLASSES, STEP), BATCHING),
        PLAIN_NUMBA: lambda: (plain_epoch(codes, labels, CELLS, CLASSES, STEP), ROUNDING),
    }
    return Case(
        title=f"Sketch epoch, L = {rows}, R = {CELLS}, {CLASSES} classes",
        description=f"Softmax SGD over {count:,} examples with random codes, in float32. Every side is given "
        f"its codes ready to use. CSR takes batches of {BATCH}, and the others one example at a time. "
        "The tables are compared.",
        unit="samples",
        amount=count,
        ours=ours,
        peers=peers,
        compare=lambda table, theirs: same_values(table, *theirs),
        targets=(Target(4, tuple(peers)),),
        limits=(hardware.read_limit(rows * table.values[0].nbytes, table.values.nbytes),),
    )


def hashing(quick: bool) -> Case:
    count, rows = (64, 200) if quick else (4096, ROWS)
    rng = np.random.default_rng(0)
    X = rng.random((count, FEATURES), np.float32) ** rng.uniform(1, 8, (count, 1)).astype(np.float32)
    planes = rng.standard_normal((FEATURES, rows * BITS), np.float32)
    hasher = SimHash(structured=True).draw(FEATURES, rows, CELLS, rng)
    projections = np.empty((count, rows * BITS), np.float32)
    rounds, size = hasher.rotation.shape
    operations = rounds * size * (math.log2(size) + 1) + 2 * TAPS * rows * BITS

    def scaled(times: int, threads: int) -> np.ndarray:
        return np.stack([hasher(X, threads)[-1].copy() for _ in range(times)])

    return Case(
        title=f"Hashing {FEATURES} features",
        description=f"SimHash of {count:,} non-negative examples into {rows} rows of {BITS} bits, in "
        "float32. Ours returns finished codes; the peer is timed for its product alone. The rates at which "
        "consecutive examples collide are compared.",
        unit="samples",
        amount=count,
        ours=lambda: hasher(X),
        peers={"dense matrix product": lambda: np.matmul(X, planes, out=projections)},
        compare=_same_collision_rate,
        targets=(Target(6, ("dense matrix product",)),),
        limits=(hardware.arithmetic_limit(operations, np.float32),),
        scaled=scaled,
    )


def _same_collision_rate(codes: np.ndarray, projections: np.ndarray) -> Agreement:
    """Each row of each side gives one rate."""
    signs = (projections > 0).reshape(*codes.shape, BITS)
    return same_mean(
        (codes[1:] == codes[:-1]).mean(axis=0), (signs[1:] == signs[:-1]).all(axis=2).mean(axis=0)
    )


CASES: dict[str, Callable[[bool], Case]] = {"sketch_epoch": epoch, "hashing": hashing}
