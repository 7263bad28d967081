"""What results call the algorithms, and the word for each one's size."""

SHUFFLED = "Shuffled SGD"
PLAIN = "SGD"
SIZE_NAMES = {
    "Data drop": "spacing",
    "Parallel SGD": "instances",
    "Replay": "buffer",
    "Reverse replay": "buffer",
    "Mini-batch": "batch",
}


def setting_text(algorithm: str, size: int, step: float) -> str:
    """A setting in words.

    >>> setting_text("Replay", 101, 0.02)
    'step 0.02, buffer 101'
    """
    return f"step {step:g}" + (f", {SIZE_NAMES[algorithm]} {size}" if algorithm in SIZE_NAMES else "")


def ratio_text(ratio: float) -> str:
    """Two digits, with no exponent below a million.

    >>> [ratio_text(ratio) for ratio in (0.5, 1, 12.3, 3456)]
    ['0.5', '1', '12', '3,500']
    """
    return f"{float(f'{ratio:.2g}'):,g}"
