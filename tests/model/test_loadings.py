"""Loadings against finite differences of the embedder, and variance against least squares."""

from functools import cache
from pathlib import Path

import pandas as pd
import pytest
import torch
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

import omicsnet
from omicsnet.encoders.masked import MaskedAutoencoder
from omicsnet.model.loadings import find_loadings

NETWORK = {"widths": [12, 4], "max_epochs": 3}
METHODS = {
    "linear": {"autoencoder": "linear"},
    "default": {"autoencoder": NETWORK | {"network_share": 0.5}},
    "khadirnaikar2023": {"method": "khadirnaikar2023", "autoencoder": NETWORK},
    "takahashi2020": {"method": "takahashi2020", "autoencoder": {"widths": [12, 4]}},
    "pca": {"method": "khadirnaikar2023", "autoencoder.kind": "pca", "autoencoder.widths": [4]},
}


def small_cohort(**options):
    # Few enough patients that every one is differentiated.
    features = {"mrna": 14, "rppa": 10}
    defaults = {"patients": 60, "subtypes": 2, "separation": 4, "informative": 0.5}
    defaults |= {"features": features, "missing_layers": 0, "hazard_ratio": 8}
    return omicsnet.simulate_cohort(**defaults | options)


@cache
def run_of(method):
    return omicsnet.fit_subtypes(small_cohort(), stop_after="embed", threads=1, **METHODS[method])


def prepare(embedder, cohort, patients):
    return {
        name: own.apply(cohort.layers[name].subset(patients).analysed).astype(float)
        for name, own in embedder.transforms.items()
    }


def by_nudging(embedder, prepared, coordinates, layer):
    def mean_place(feature, nudge):
        moved = prepared[layer].copy()
        moved[feature] += nudge * moved[feature].std(ddof=0)
        inputs = embedder.read_prepared(prepared | {layer: moved})
        return embedder.place(inputs, moved.index)[coordinates.columns].mean()

    slopes = {f: (mean_place(f, 1e-6) - mean_place(f, -1e-6)) / 2e-6 for f in prepared[layer]}
    spread = coordinates.std(ddof=0)
    return pd.DataFrame(slopes).T.div(spread.where(spread > 1e-12), axis=1).fillna(0)


@pytest.mark.parametrize("method", METHODS)
def test_a_loading_is_how_far_the_axis_moves_with_the_feature(method):
    run = run_of(method)
    embedder = run.results.discovery.embedding.embedder
    prepared = prepare(embedder, run.results.cohort, run.embedding.index)

    for layer in prepared:
        expected = by_nudging(embedder, prepared, run.embedding, layer)
        pd.testing.assert_frame_equal(run.loadings[layer], expected, atol=1e-4, check_names=False)
    assert max(table.abs().max(axis=None) for table in run.loadings.values()) > 0.05


@pytest.mark.parametrize("method", ["shared", "khadirnaikar2023", "takahashi2020"])
def test_so_it_is_in_a_model_of_format_1(method):
    folder = Path(__file__).with_name("releases") / "format_1"
    embedder = omicsnet.load_model(folder / method).embedder
    cohort = omicsnet.read_cohort(folder / "cohort")
    cohort = cohort.subset(cohort.complete_patients)
    coordinates = embedder.embed(cohort.analysed)
    prepared = prepare(embedder, cohort, coordinates.index)

    found = find_loadings(embedder, cohort, coordinates)

    expected = by_nudging(embedder, prepared, coordinates, "rppa")
    pd.testing.assert_frame_equal(found.features["rppa"], expected, atol=1e-3, check_names=False)


def test_variance_explained_is_the_r2_of_a_layer_on_one_axis():
    cohort = small_cohort(patients=90, missing_layers=0.3)
    run = omicsnet.fit_subtypes(cohort, autoencoder="linear", stop_after="embed", threads=1)
    embedder = run.results.discovery.embedding.embedder
    prepared = prepare(embedder, cohort, run.embedding.index)
    assert min(map(len, prepared.values())) < len(run.embedding)

    for layer, values in prepared.items():
        for axis in run.embedding.columns[:3]:
            x = run.embedding.loc[values.index, [axis]]
            fitted = LinearRegression().fit(x, values).predict(x)
            expected = r2_score(values, fitted, multioutput="variance_weighted")
            assert run.variance_explained.at[layer, axis] == pytest.approx(expected, abs=1e-5)


def test_a_layers_share_is_its_parts_covariance_with_the_axis():
    run = run_of("linear")
    axis = run.embedding["z1"]

    for layer, codes in run.results.discovery.embedding.layer_codes.items():
        expected = codes[0].cov(axis) / axis.var()
        assert run.results.loadings().layer_shares.at[layer, "z1"] == pytest.approx(
            expected, abs=1e-4
        )


def test_an_unknown_layer_is_refused_with_the_close_name():
    with pytest.raises(omicsnet.InputError, match="Did you mean mrna"):
        run_of("linear").loadings["mRNA"]


@omicsnet.register
class ThroughNumPy(MaskedAutoencoder):
    def encode(self, layers, present):
        rounded = {name: torch.from_numpy(x.numpy().round(1)) for name, x in layers.items()}
        return super().encode(rounded, present)


def test_a_network_with_no_gradient_has_no_loadings_and_costs_no_run():
    own = NETWORK | {"kind": "own", "network": f"{__name__}.ThroughNumPy"}

    run = omicsnet.fit_subtypes(small_cohort(), autoencoder=own, stop_after="embed", threads=1)

    assert run.embedding.notna().all(axis=None) and run.loadings is None
