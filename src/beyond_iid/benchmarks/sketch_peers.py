"""An epoch of softmax SGD on a sketch, as one would write it without tuning. Tables are float32."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from beyond_iid.native.jit import kernel

BATCH = 256


@kernel
def plain_epoch(codes: np.ndarray, labels: np.ndarray, cells: int, classes: int, step: float) -> np.ndarray:
    """One example at a time, on a dense array of rows × cells × classes."""
    rows = codes.shape[1]
    table = np.zeros((rows, cells, classes), np.float32)
    total = np.empty(classes, np.float32)
    for i in range(len(codes)):
        total[:] = 0
        for row in range(rows):
            for k in range(classes):
                total[k] += table[row, codes[i, row], k]
        chance = np.exp((total - total.max()) / rows)
        move = (-step * chance / chance.sum()).astype(np.float32)
        move[labels[i]] += step
        for row in range(rows):
            for k in range(classes):
                table[row, codes[i, row], k] += move[k]
    return table


def one_hot_batches(codes: np.ndarray, cells: int) -> list[csr_array]:
    """For each batch of examples, the matrix with a 1 at each of an example's cells."""
    count, rows = codes.shape
    columns = (codes + cells * np.arange(rows)).astype(np.int32).ravel()
    starts = rows * np.arange(count + 1, dtype=np.int32)
    matrix = csr_array((np.ones(codes.size, np.float32), columns, starts), shape=(count, rows * cells))
    return [matrix[first : first + BATCH] for first in range(0, count, BATCH)]


def sparse_epoch(
    batches: list[csr_array], labels: np.ndarray, rows: int, classes: int, step: float
) -> np.ndarray:
    """Two sparse products a batch, whose examples all see the table as the batch found it."""
    table = np.zeros((batches[0].shape[1], classes), np.float32)
    wanted = np.eye(classes, dtype=np.float32)[labels]
    for number, batch in enumerate(batches):
        chance = softmax(batch @ table / rows, axis=1)
        table += batch.T @ (step * (wanted[number * BATCH : (number + 1) * BATCH] - chance))
    return table.reshape(rows, -1, classes)
