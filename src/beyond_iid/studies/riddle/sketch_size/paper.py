"""Table 6 as printed."""

import pandas as pd

TABLE_6 = pd.DataFrame(
    [
        (16, 500, 0.03, 2.30),
        (32, 500, 0.06, 2.23),
        (64, 1000, 0.25, 2.20),
        (64, 2000, 0.52, 2.16),
        (32, 4000, 0.52, 1.96),
    ],
    columns=["cells", "rows", "paper_megabytes", "paper_error"],
)
