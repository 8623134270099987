"""Two-dimensional coordinates of data with many features."""

import numpy as np
from scipy import sparse
lazy from sklearn.decomposition import PCA
lazy from sklearn.manifold import TSNE
lazy from sklearn.neighbors import KNeighborsRegressor

from dtrust_core.array_types import Floats, Indices, Matrix

MAX_EMBEDDED_ROWS = 2000  # further rows are interpolated from their nearest neighbours
MAX_COMPONENTS = 40
NEIGHBOUR_COUNT = 3


def project_to_plane(X: Matrix) -> Matrix:
    """Return the first two principal components, (rows, 2), with standard deviation 2.5."""
    if min(X.shape) > 2 and (X.max(axis=0) != X.min(axis=0)).sum():
        xy = PCA(2, random_state=0).fit_transform(X)
    else:
        xy = (X[:, :2].toarray() if sparse.issparse(X) else X[:, :2]).astype(float)
        xy = np.pad(xy - xy.mean(axis=0), ((0, 0), (0, 2 - xy.shape[1])))
    return 2.5 * xy / (xy.std() or 1.0)


def compute_embedding(X: Matrix, y: Indices) -> Floats:
    """Return a t-SNE embedding (van der Maaten and Hinton 2008) of `X`, (rows, 2).

    Its input is the principal components and the Fisher directions. These use the labels `y`, so
    the result is for display only.
    """
    if min(X.shape) < 3 or not (X.max(axis=0) != X.min(axis=0)).sum():
        return project_to_plane(X)
    sample = np.random.default_rng(0).permutation(len(y))[:MAX_EMBEDDED_ROWS]
    max_rank = X.shape[1] - 1 if sparse.issparse(X) else X.shape[1]  # ARPACK finds one fewer
    component_count = min(MAX_COMPONENTS, len(sample) - 1, max_rank)
    components = PCA(component_count, random_state=0).fit(X[sample]).transform(X)
    blocks = components, components @ _compute_fisher_directions(components[sample], y[sample])
    Z = np.hstack([block / (np.sqrt(block.var(axis=0).sum()) or 1.0) for block in blocks])
    tsne = TSNE(perplexity=min(25, len(sample) / 4), max_iter=450, angle=0.8, random_state=0)
    embedded = tsne.fit_transform(Z[sample]).astype(float)
    interpolator = KNeighborsRegressor(NEIGHBOUR_COUNT, weights="distance").fit(Z[sample], embedded)
    xy = interpolator.predict(Z)
    xy[sample] = embedded
    return 2.5 * (xy - xy.mean(axis=0)) / (xy.std() or 1.0)


def _compute_fisher_directions(Z: Floats, y: Indices) -> Floats:
    """Return S_w⁻¹ · (class mean − overall mean), (features, classes), with S_w regularised."""
    classes, codes = np.unique(y, return_inverse=True)
    means = np.array([Z[codes == m].mean(axis=0) for m in range(len(classes))])
    within_covariance = np.cov((Z - means[codes]).T) + 0.05 * Z.var(axis=0).mean() * np.eye(
        Z.shape[1]
    )
    return np.linalg.solve(within_covariance, (means - Z.mean(axis=0)).T)
