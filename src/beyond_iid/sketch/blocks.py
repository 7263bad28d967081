"""Work on independent examples, shared among threads. The kernels release the interpreter's lock."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor


def in_blocks(work: Callable[[slice], None], count: int, size: int, threads: int = 1) -> None:
    """Call `work` on consecutive slices of `size` that cover `count` items.

    The slices do not depend on `threads`, so neither do the results.
    """
    blocks = [slice(first, min(first + size, count)) for first in range(0, count, size)]
    if threads == 1 or len(blocks) < 2:
        for block in blocks:
            work(block)
    else:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(work, blocks))
