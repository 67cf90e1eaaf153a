"""The peers of the default method, each as its documentation has it used.

They need `pip install '.[benchmarks]'`. All get the same inputs: each layer's 2,000 most variable
features, with missing cells at the mean.
"""

import contextlib
import io

import numpy as np
from sklearn.cluster import KMeans, spectral_clustering
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale
from sklearn.utils import check_array


def matrices(cohort):
    blocks = []
    for values in cohort.analysed.values():
        values = values.loc[:, (values.isna().mean() <= 0.2) & (values.std() > 0)]
        values = values[values.std().nlargest(2000).index].to_numpy(float)
        blocks.append(np.nan_to_num(values - np.nanmean(values, axis=0)))
    return blocks


def kmeans(points, k, seed):
    return KMeans(k, n_init=10, random_state=seed).fit_predict(points)


def pca(cohort, k, seed):
    parts = [PCA(10, random_state=seed).fit_transform(scale(x)) for x in matrices(cohort)]
    return kmeans(np.hstack([part / np.linalg.norm(part) for part in parts]), k, seed)


def snf(cohort, k, seed):
    from snf import compute

    # snfpy passes an argument that scikit-learn has since renamed.
    compute.check_array = lambda array, force_all_finite, **rest: check_array(array, **rest)
    affinities = compute.make_affinity(matrices(cohort), K=20, mu=0.5)
    fused = compute.snf(affinities, K=20) if len(affinities) > 1 else affinities[0]
    return spectral_clustering(fused, n_clusters=k, random_state=seed)


def mofa(cohort, k, seed):
    from mofapy2.run.entry_point import entry_point

    with contextlib.redirect_stdout(io.StringIO()):
        model = entry_point()
        model.set_data_options(scale_views=True)
        model.set_data_matrix([[x] for x in matrices(cohort)])
        model.set_model_options(factors=10)
        model.set_train_options(convergence_mode="fast", seed=seed + 1, quiet=True)
        model.build()
        model.run()
    return kmeans(model.model.nodes["Z"].getExpectation(), k, seed)


PEERS = {"pca": pca, "snf": snf, "mofa": mofa}
