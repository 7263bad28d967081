"""The names of the algorithms compared, in the order of the table."""

SHORT_BUFFER, FIXED_BUFFER, PAPER_GAP = "Replay, B = 4/ε", "Replay, fixed B", "Replay, Lemma 21's gap"

VARIANTS = [SHORT_BUFFER, FIXED_BUFFER, PAPER_GAP]
SERIES = ["SGD", "Data drop", "Parallel SGD", "Mini-batch", "Reverse replay", "Replay", *VARIANTS]
CHEAP = {"SGD", "Data drop", "Replay", SHORT_BUFFER, PAPER_GAP}
