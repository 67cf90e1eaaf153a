from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.impute import KNNImputer
from sklearn.preprocessing import minmax_scale, scale

from omicsnet.cohort.data import Layer
from omicsnet.cohort.read import read_cohort
from omicsnet.cohort.references import References
from omicsnet.errors import InputError
from omicsnet.prepare.components import principal_components
from omicsnet.prepare.fit import prepare_layer
from omicsnet.runs.configure import train_settings

DEFAULT, KHADIRNAIKAR, TAKAHASHI = (
    train_settings(method=name).prepare for name in ("shared", "khadirnaikar2023", "takahashi2020")
)


def table(patients=60, features=30, missing=0.0):
    rng = np.random.default_rng(0)
    values = rng.normal(8, np.linspace(0.5, 2, features), (patients, features))
    values[rng.random(values.shape) < missing] = np.nan
    names = [f"f{j:02}" for j in range(features)]
    return pd.DataFrame(values.astype(np.float32), [f"P{i}" for i in range(patients)], names)


def prepared(values, settings, kind="mrna", **options):
    return prepare_layer(Layer(kind, kind, values, "log"), settings, References(), **options)


def centred(values):
    return values - values.mean(axis=0)


def test_the_papers_expression_recipe_matches_scikit_learn():
    values = table(missing=0.02)
    values.iloc[:13, 29], values.iloc[:7, 28], values["f27"] = 0, np.nan, 5

    found = prepared(values, replace(KHADIRNAIKAR, top_features=10))

    kept = sorted(values.iloc[:, :27].std().nlargest(10).index)
    expected = centred(minmax_scale(KNNImputer().fit_transform(values[kept])))
    assert list(found.inputs) == kept
    np.testing.assert_allclose(found.inputs, expected, atol=1e-5)


def test_a_batch_of_one_patient_is_not_stored_as_an_effect():
    values = table()
    covariates = pd.DataFrame({"batch": ["a"] * 30 + ["b"] * 29 + ["c"]}, values.index)

    effects = prepared(values, DEFAULT, covariates=covariates).transform.removal.effects

    assert np.corrcoef(centred(values).iloc[-1], effects)[0, 1:].max() < 0.6


@pytest.mark.parametrize("settings", [DEFAULT, KHADIRNAIKAR, TAKAHASHI])
def test_a_patient_is_transformed_alike_alone_and_with_features_reordered(settings):
    values = table(missing=0.02 if settings.imputation == "mean" else 0)
    found = prepared(values, settings)

    alone = found.transform.apply(values.iloc[[7], ::-1])

    np.testing.assert_allclose(alone, found.inputs.iloc[[7]], atol=1e-5)


def test_patients_are_standardised_and_a_constant_one_stays_finite():
    values = table()
    values.iloc[0] = 0

    found = prepared(values, TAKAHASHI, "cnv")

    np.testing.assert_allclose(
        found.inputs, centred(scale(values.astype(float), axis=1)), atol=1e-5
    )


def test_a_batch_is_removed_from_patients_whose_batch_is_not_given():
    values, batch = table(200, 60), np.arange(200) % 2
    values += 3 * batch[:, None].astype(np.float32)
    covariates = pd.DataFrame({"batch": batch.astype(str)}, values.index)

    transform = prepared(values[:100], DEFAULT, covariates=covariates).transform

    new = transform.apply(values[100:]).mean(axis=1)
    assert abs(new[1::2].mean() - new[::2].mean()) < 0.1


def test_a_layer_with_nothing_left_is_refused():
    with pytest.raises(InputError, match="none of the 30 features of mrna"):
        prepared(table() * 0 + 1, DEFAULT)


def test_probe_annotations_are_used_or_said_to_be_missing(shared_data):
    layer = read_cohort(shared_data / "tcga_brca", layers=["methylation"]).layers["methylation"]
    references = References(shared_data / "reference")

    without = prepare_layer(layer, KHADIRNAIKAR, References())
    filtered = prepare_layer(layer, KHADIRNAIKAR, references)
    averaged = prepare_layer(layer, TAKAHASHI, references)

    assert "was skipped" in without.notes[0]
    assert set(without.inputs) - set(filtered.inputs) == references.unreliable_probes & set(
        without.inputs
    )
    assert 0 < averaged.inputs.shape[1] < len(averaged.transform.features) < 574


@pytest.mark.parametrize("shape", [(80, 300), (300, 80), (1300, 1250)])
def test_components_match_scikit_learn_and_only_planted_ones_are_signal(shape):
    rng = np.random.default_rng(0)
    noise = centred(rng.standard_normal(shape) * rng.uniform(0.7, 1.3, shape[1]))
    planted = rng.standard_normal((shape[0], 3)) * [5, 1, 0.5] @ rng.standard_normal((3, shape[1]))
    values = centred(noise + planted)

    found = principal_components(values.astype(np.float32), 10)

    expected = PCA(3, random_state=0).fit(values).components_
    assert np.abs(expected @ found.loadings[:, :3]) == pytest.approx(np.eye(3), abs=1e-2)
    assert found.signal == 3
    assert principal_components(noise.astype(np.float32), 10).signal == 0
