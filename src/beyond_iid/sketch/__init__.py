"""The RIDDLE sketch as scikit-learn estimators that keep what they learned.

A sketch is a table S of L rows by R cells. Row l has a locality-sensitive hash h_l, and the model is
f(x) = (1/L) Σ_l S[l, h_l(x)]. See Liu, Coleman, Zhang and Shrivastava, "Retaining Knowledge for Learning
with Dynamic Definition", NeurIPS 2022.
"""

from typing import TYPE_CHECKING

from beyond_iid.lazy import lazy_exports

if TYPE_CHECKING:
    from beyond_iid.sketch.classifier import SketchClassifier
    from beyond_iid.sketch.hashes import AxisHash, L2Hash, SimHash, WindowHash
    from beyond_iid.sketch.regressor import SketchRegressor

__all__ = ["AxisHash", "L2Hash", "SimHash", "SketchClassifier", "SketchRegressor", "WindowHash"]

__getattr__ = lazy_exports(
    __name__,
    {
        "AxisHash": "hashes",
        "L2Hash": "hashes",
        "SimHash": "hashes",
        "SketchClassifier": "classifier",
        "SketchRegressor": "regressor",
        "WindowHash": "hashes",
    },
)
