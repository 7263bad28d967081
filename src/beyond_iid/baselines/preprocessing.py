"""What the rivals may do to their input first, as the sketch does."""

import numpy as np
from sklearn.decomposition import PCA

from beyond_iid.baselines.learner import SharesFirstFit, stored_bytes


class Preprocessing(SharesFirstFit):
    """Bytes are scaled to [0, 1]. With `root`, signed square roots are taken.

    With `components`, the result is projected on the leading principal components of the first examples that
    it is given, and scaled so that those have mean square length 1.
    """

    def __init__(self, root: bool = False, components: int | None = None, precision: str = "float32") -> None:
        self.root, self.components, self.precision = root, components, precision
        self.centre = self.directions = np.empty(0)

    def fit_once(self, X: np.ndarray) -> None:
        """Find the components, unless they are known."""
        if self.components and not self.directions.size:
            pca = PCA(min(self.components, *X.shape), svd_solver="covariance_eigh")
            pca = self._shared(lambda: pca.fit(self(X)), PCA, self.root, self.components, self.precision)
            self.centre = pca.mean_
            self.directions = pca.components_.T / np.sqrt(pca.explained_variance_.sum())

    def __call__(self, X: np.ndarray) -> np.ndarray:
        X = X.astype(self.precision) / (255 if X.dtype == np.uint8 else 1)
        if self.root:
            X = np.copysign(np.sqrt(np.abs(X)), X)
        return (X - self.centre) @ self.directions if self.directions.size else X

    @property
    def nbytes(self) -> int:
        return stored_bytes(self.centre, self.directions)
