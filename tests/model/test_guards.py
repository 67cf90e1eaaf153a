"""Who is declined: cohorts with strong shared patterns, as real ones have."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import binomtest

import omicsnet
from omicsnet.cohort.data import Layer
from omicsnet.model.guards import judge_layer
from omicsnet.model.profiling import profile_layer

FEATURES = 150
WHOLE_FILE = "The file as a whole is unlike the training data"


def draw(patients, seed, shares=(0.5, 0.44, 0.06)):
    """Return layers and subtypes. The rare subtype is far from the others, and noisier."""
    fixed, rng = np.random.default_rng(0), np.random.default_rng(seed)
    subtypes = rng.choice(3, patients, p=shares)
    names = [f"P{seed}-{i:03}" for i in range(patients)]
    layers = {}
    for name in ("mrna", "mirna", "methylation", "cnv"):
        centres = fixed.normal(size=(3, FEATURES)) * [[1], [1], [2]]
        values = (
            centres[subtypes]
            + rng.normal(size=(patients, 4)) @ fixed.normal(size=(4, FEATURES)) / 2
        )
        values += rng.normal(size=values.shape) * np.where(subtypes == 2, 0.8, 0.5)[:, None]
        if name == "methylation":
            values = expit(values / 2 - 1 + rng.normal(size=(patients, 1)) / 2)
        else:
            values = values / 5 if name == "cnv" else values + 8
        layers[name] = pd.DataFrame(values, names).add_prefix(f"{name}_")
    return layers, pd.Series(subtypes, names)


@pytest.fixture(scope="module")
def model():
    options = {"cluster": {"resamples": 20}}
    return omicsnet.fit_subtypes(draw(300, 1)[0], k=3, stop_after="classify", **options).model


@pytest.fixture(scope="module")
def new():
    return draw(200, 2)[0]


def another_tissue(values, size=1.0):
    return values + np.random.default_rng(5).normal(0, size, FEATURES)


def alone(model, layers, count=10):
    """Return the calls of the first patients, each from a file of their own."""
    files = ({name: x.iloc[[i]] for name, x in layers.items()} for i in range(count))
    return pd.concat(model.predict(file) for file in files)


@pytest.mark.parametrize("share", [1, 0.55])
def test_the_models_own_kind_of_patient_is_called(model, new, share):
    rng = np.random.default_rng(0)
    gapped = {name: x.where(rng.random(x.shape) < share) for name, x in new.items()}

    for layers in (None, *([name] for name in new)):
        calls = omicsnet.predict(model, gapped, layers=layers, min_coverage=0.3)
        assert calls["subtype"].notna().mean() >= 0.95, layers


@pytest.mark.parametrize("subtype", range(3))
def test_a_cohort_of_one_subtype_is_not_declined(model, subtype):
    calls = model.predict(draw(100, 3, np.eye(3)[subtype])[0])

    assert not calls["reason"].str.contains(WHOLE_FILE).any()
    assert calls["subtype"].notna().mean() > 0.8


@pytest.mark.parametrize(
    "change",
    [
        lambda x, rng: x.set_axis(rng.permutation(x.columns), axis=1),
        lambda x, rng: x.set_axis(np.roll(x.columns, 1), axis=1),
        lambda x, rng: x * 0 + rng.random(x.shape),
    ],
    ids=["names shuffled", "names shifted", "uniform noise"],
)
def test_scrambled_methylation_gets_no_call_even_one_patient_at_a_time(model, new, change):
    layers = {"methylation": change(new["methylation"], np.random.default_rng(0))}

    assert model.predict(layers)["subtype"].isna().all()
    assert alone(model, layers)["subtype"].isna().all()


def test_a_file_of_betas_that_are_all_near_a_half_gets_no_call(model, new):
    betas = new["methylation"] * 0 + np.random.default_rng(0).normal(0.5, 0.02, (200, FEATURES))

    assert model.predict({"methylation": betas})["subtype"].isna().all()


def test_another_tissue_near_the_training_means_is_told_by_its_residuals(model, new):
    calls = alone(model, {"mirna": another_tissue(new["mirna"])})

    assert calls["subtype"].isna().all()
    assert calls["reason"].str.contains("mirna lies far from the training patterns").any()


def test_copy_number_does_not_outweigh_a_layer_of_another_tissue(model, new):
    layers = new | {"mirna": another_tissue(new["mirna"])}

    def without(name):
        return alone(model, {other: x for other, x in layers.items() if other != name}, 3)

    assert without("cnv")["reason"].str.contains("mirna .* set aside").all()
    assert without("methylation")["subtype"].isna().all()


def test_unusual_copy_number_is_set_aside_beside_one_sound_layer(model, new):
    calls = alone(model, {"mrna": new["mrna"], "cnv": another_tissue(new["cnv"])}, 3)

    assert calls["reason"].str.contains("cnv .* set aside").all()


def test_an_unlike_file_loses_its_calls_but_keeps_its_probabilities(model, new):
    # The last patient lacks the layer, and is of the same file all the same.
    layers = new | {"mirna": another_tissue(new["mirna"]).iloc[:-1]}

    calls, singly = model.predict(layers), alone(model, layers)

    assert calls["subtype"].isna().all() and singly["subtype"].notna().all()
    assert calls["reason"].str.contains(f"{WHOLE_FILE} in mirna: 199 of 199 patients").all()
    np.testing.assert_allclose(calls.filter(like="p_")[:10], singly.filter(like="p_"), atol=1e-5)
    forced = omicsnet.predict(model, layers, withhold=False)
    assert forced["subtype"].notna().all() and forced["reason"].str.contains(WHOLE_FILE).all()
    assert omicsnet.predict(model, layers, layers=["mrna"])["subtype"].notna().mean() > 0.95


def test_a_layer_that_few_patients_have_speaks_only_for_them(model, new):
    calls = model.predict(new | {"mirna": another_tissue(new["mirna"]).iloc[:20]})

    assert calls["subtype"][:20].isna().all()
    assert calls["subtype"][20:].notna().mean() > 0.95


@pytest.mark.parametrize(("foreign", "patients"), [(6, 6), (7, 7), (21, 30), (22, 30), (10, 30)])
def test_a_file_is_declined_where_scipys_sign_test_finds_a_majority(model, foreign, patients):
    values = draw(patients, 4, (1, 0, 0))[0]["mirna"]
    values.iloc[1:] = values.iloc[0]  # so that no real patient is past a limit by chance
    values.iloc[:foreign] = another_tissue(values.iloc[:foreign], size=3)

    declined = model.predict({"mirna": values})["reason"].str.contains(WHOLE_FILE).all()

    assert declined == (binomtest(foreign, patients, alternative="greater").pvalue < 0.01)


def test_a_compressed_scale_shows_only_in_the_whole_file_and_matching_undoes_it(model, new):
    values = new["mrna"]
    squeezed = {"mrna": (values - values.mean()) / 2 + values.mean()}

    assert alone(model, squeezed)["subtype"].notna().all()
    assert model.predict(squeezed)["reason"].str.contains("too close to the training means").all()
    matched = omicsnet.predict(model, squeezed, platform="other")
    assert (matched["subtype"] == model.predict(new)["subtype"]).mean() > 0.95


def test_mutations_under_the_wrong_names_show_in_the_whole_file():
    rng = np.random.default_rng(0)
    values = pd.DataFrame(rng.random((400, 200)) < rng.beta(0.5, 5, 200), dtype=np.float32)
    values = values.add_prefix("G").add_prefix("P", axis=0)
    training = Layer("mutation", "mutation", values[:300], "binary")
    profile = profile_layer(training, values.columns, pd.Series())

    def fault(values):
        layer = Layer("mutation", "mutation", values, "binary")
        analysed = profile.analysed(layer)
        return judge_layer(profile, layer, analysed, min_coverage=0.5).cohort

    assert fault(values[300:]) == ""
    # Rare genes far from their means would give it away, so only the common ones trade names.
    common = values.mean().nlargest(100).index
    assert "usual mutations" in fault(
        values[300:].rename(columns=dict(zip(common, common[::-1], strict=True)))
    )


def test_adjusted_betas_that_were_read_as_mvalues_are_on_their_own_scale(new):
    layer = Layer("methylation", "methylation", new["methylation"], "mvalue")
    profile = profile_layer(layer, layer.values.columns, pd.Series())

    judged = judge_layer(profile, layer, profile.analysed(layer), min_coverage=0.5)

    assert (judged.patients["fault"] == "").mean() > 0.95


def test_a_model_of_the_genes_that_metabric_shares_declines_it(shared_data, tmp_path):
    brca, metabric = (
        omicsnet.read_cohort(shared_data / name, layers=["mrna"])
        for name in ("tcga_brca", "metabric")
    )
    (tmp_path / "genes.txt").write_text("\n".join(metabric.layers["mrna"].values.columns))
    options = {"features": tmp_path / "genes.txt", "cluster": {"resamples": 20}}
    model = omicsnet.fit_subtypes(brca, k=4, stop_after="classify", **options).model

    assert model.predict(metabric)["subtype"].isna().all()
    assert omicsnet.predict(model, metabric, platform="other")["subtype"].notna().mean() > 0.9
