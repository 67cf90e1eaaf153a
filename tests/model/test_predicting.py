import subprocess
import sys
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from omicsnet.cli.main import main
from omicsnet.cohort.scales import betas_to_mvalues
from omicsnet.cohort.write import write_cohort
from omicsnet.errors import InputError
from omicsnet.model.subtype_model import SubtypeModel
from omicsnet.runs.fit import fit_subtypes
from omicsnet.settings.predict import PredictSettings
from omicsnet.training.assigner import with_panel


def changed(cohort, change, only=None, **fields):
    layers = {
        name: replace(layer, values=change(layer.values), **{"scale_declared": False} | fields)
        if only in (None, name)
        else layer
        for name, layer in cohort.layers.items()
    }
    return replace(cohort, layers=layers)


def probabilities(calls):
    return calls.filter(regex="^p_")


def assert_same(first, second):
    pd.testing.assert_frame_equal(probabilities(first), probabilities(second), atol=1e-5, rtol=0)
    assert first["subtype"].fillna("").tolist() == second["subtype"].fillna("").tolist()


def test_new_patients_get_their_planted_subtype(model, new):
    calls = model.predict(new)

    assert list(calls.columns[:6]) == ["subtype", "confidence", "layers", "p_C1", "p_C2", "p_C3"]
    assert adjusted_rand_score(new.clinical["true_subtype"], calls["subtype"]) > 0.85
    np.testing.assert_allclose(probabilities(calls).sum(axis=1), 1)


def test_a_patient_gets_the_same_probabilities_however_they_arrive(fit, everyone, tmp_path):
    cohort = everyone.subset(everyone.patients[-25:])
    batch = fit.model.predict(cohort)
    fit.model.save(tmp_path)
    shuffled = changed(cohort, lambda x: x.sample(frac=1, axis=1, random_state=0).iloc[::-1])
    alone = pd.concat(fit.model.predict(cohort.subset([one])) for one in cohort.patients[:8])

    assert_same(alone, batch.iloc[:8])
    assert_same(fit.model.predict(shuffled), batch)
    assert_same(SubtypeModel.load(tmp_path).predict(cohort), batch)


def test_a_saved_model_names_no_patient(fit, training, tmp_path):
    fit.model.save(tmp_path)
    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert not any(patient.encode() in stored for patient in training.patients)


def test_every_subset_of_layers_gives_calls(fit, new):
    for size in range(1, 5):
        for layers in combinations(fit.model.layers, size):
            calls = fit.model.predict(new, PredictSettings(layers=list(layers)))
            assert calls["subtype"].notna().mean() > 0.9, layers
            assert set(calls["layers"].iloc[0].split(",")) <= set(layers)


@pytest.mark.parametrize("method", ["shared", "khadirnaikar2023"])
def test_calls_stand_with_a_tenth_of_the_features_absent(fit_of, new, method):
    fit = fit_of(method)
    calls = fit.model.predict(changed(new, lambda x: x.sample(frac=0.9, axis=1, random_state=0)))

    assert (calls["subtype"] == fit.model.predict(new)["subtype"]).mean() >= 0.95
    assert calls["coverage_mrna"].between(0.8, 0.95).all()


def test_absent_features_are_predicted_better_than_by_their_means(model, new):
    profile = model.assigner.profiles["mrna"]
    whole = profile.analysed(new.layers["mrna"])
    absent = np.random.default_rng(0).random(whole.shape) < 0.3

    filled = profile.filled(whole.mask(absent))

    scores = profile.factors.scores(whole.to_numpy(float))
    errors = (profile.factors.scores(filled.to_numpy()) - scores) ** 2
    assert np.nanmax(errors[~absent]) == 0
    assert np.nanmean(errors[absent]) < 0.8 * np.nanmean(scores[absent] ** 2)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda x: x.add_prefix("other_"), "has 0% of the model's"),
        (lambda x: x * np.nan, "has 0% of the model's"),
        (lambda x: x * 0, "far from|one value"),
        (lambda x: x * 0 + np.random.default_rng(0).normal(size=x.shape), "far from|noise"),
        (lambda x: x * 0 + np.random.default_rng(0).permuted(x.to_numpy(), axis=0), "noise"),
    ],
    ids=["other features", "all missing", "zeros", "normal noise", "shuffled between patients"],
)
def test_no_call_is_made_from_nothing_or_from_noise(model, new, change, cause):
    calls = model.predict(changed(new, change))

    assert calls["subtype"].isna().all()
    assert calls["reason"].str.contains(cause).all()


def test_a_layer_with_low_coverage_is_set_aside(model, new):
    calls = model.predict(changed(new, lambda x: x.iloc[:, :10], only="rppa"))

    assert_same(calls, model.predict(new.select(["mrna", "methylation", "mutation"])))
    assert calls["reason"].str.contains("rppa has 1.% .* set aside").all()


def test_low_coverage_shows_names_from_both_sides(model, new):
    calls = model.predict(changed(new.select(["rppa"]), lambda x: x.add_suffix("_v2")))

    both = r"the file has names such as \S+_v2, .* the model also needs names such as \S+\d,"
    assert calls["reason"].str.contains(both).all()


@pytest.mark.parametrize(
    ("layer", "change", "scale", "named"),
    [
        ("methylation", betas_to_mvalues, "mvalue", "M-values"),
        ("rppa", np.exp2, None, "linear values"),
        ("mrna", lambda x: np.log2(x + 1), None, "log values"),
    ],
)
def test_another_scale_is_named_and_is_converted_once_stated(
    model, new, layer, change, scale, named
):
    calls = model.predict(changed(new, change, only=layer))

    assert calls["subtype"].isna().all()
    assert calls["reason"].str.contains(f"{layer} is on another scale: it looks like {named}").all()
    assert probabilities(calls).notna().all(axis=None)
    if scale:
        stated = changed(new, change, only=layer, scale=scale, scale_declared=True)
        assert model.predict(stated)["subtype"].equals(model.predict(new)["subtype"])


def test_genes_that_a_mutation_list_leaves_out_count_as_unmutated(model, new):
    patient = new.subset(new.patients[:1]).select(["mutation"])
    listed = changed(patient, lambda x: x.loc[:, x.iloc[0] == 1], absent_is_zero=True)
    assert_same(model.predict(listed), model.predict(changed(patient, lambda x: x.fillna(0))))


def test_a_panel_calls_patients_who_have_only_its_features(fit_of, training, new, tmp_path):
    fit, layer = fit_of("shared"), training.layers["rppa"]
    features = layer.analysed.groupby(fit.labels).mean().std().nlargest(10).index
    with_panel(fit.model, layer, list(features), fit.labels).save(tmp_path)
    model, assay = SubtypeModel.load(tmp_path), changed(new.select(["rppa"]), lambda x: x[features])

    calls = model.predict(assay, PredictSettings(panel="rppa"))

    assert (calls["subtype"] == model.predict(new)["subtype"]).mean() > 0.8
    assert model.predict(assay)["subtype"].isna().all()


def test_users_names_and_order_reach_the_calls(model, new):
    plain = model.predict(new)

    calls = model.with_style({"C1": "C2", "C2": "Basal"}, order=["Basal"]).predict(new)

    assert list(probabilities(calls)) == ["p_Basal", "p_C2", "p_C3"]
    assert calls["p_Basal"].equals(plain["p_C2"])
    assert calls["subtype"].equals(plain["subtype"].map({"C1": "C2", "C2": "Basal", "C3": "C3"}))
    with pytest.raises(InputError, match="share a name"):
        model.with_style({"C1": "Basal", "C2": "Basal"})


def test_layers_that_the_model_or_the_cohort_lacks_are_refused(model, new, tmp_path):
    with pytest.raises(InputError, match="Choose one or more of: mrna"):
        model.predict(new, PredictSettings(layers=["cnv"]))
    with pytest.raises(InputError, match="reads rppa"):
        model.predict(new.select(["mrna"]), PredictSettings(layers=["rppa"]))
    with pytest.raises(InputError, match="holds no model"):
        SubtypeModel.load(tmp_path)


def test_the_model_imports_no_training_library():
    code = (
        "import sys, omicsnet.model.subtype_model;"
        "sys.exit(bool({'torch', 'sklearn', 'pytorch_lightning', 'numba'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_call_that_noise_could_have_given_is_pointed_out(model, new, capsys):
    release = Path(__file__).with_name("releases") / "format_1"
    tiny = [f"model={release / 'takahashi2020'}", f"cohort={release / 'cohort'}"]

    assert main(["predict", *tiny]) == 0
    assert "For 10 of the patients called, the model cannot tell" in capsys.readouterr().out
    assert model.unchecked(model.predict(new)).empty
    assert not model.unchecked(model.predict(new.select(["mutation"]))).empty


@pytest.mark.parametrize("withhold", [True, False])
def test_a_layer_that_held_only_noise_makes_no_call(training, new, settings_of, withhold):
    rng = np.random.default_rng(0)

    def with_noise(cohort):
        return changed(cohort, lambda x: x.fillna(0) * 0 + rng.normal(size=x.shape), only="rppa")

    model = fit_subtypes(with_noise(training), settings_of("shared")).model
    alone = model.predict(with_noise(new), PredictSettings(layers=["rppa"], withhold=withhold))

    assert alone["subtype"].isna().all()
    assert alone["reason"].str.contains("rppa says nothing about these subtypes").mean() > 0.8
    assert model.predict(with_noise(new))["subtype"].notna().mean() > 0.9


def test_a_model_takes_plain_tables(model, new):
    assert_same(
        model.predict({"rppa": new.layers["rppa"].values}), model.predict(new.select(["rppa"]))
    )


def test_the_few_calls_in_a_file_too_small_to_judge_are_doubted(model, new, tmp_path, capsys):
    model.save(tmp_path / "model")
    few, shift = new.select(["rppa"]).subset(new.patients[:5]), np.array([0, 0, 8, 8, 8])
    foreign = changed(few, lambda x: x.add(shift, axis=0))
    for cohort, doubted in ((new, False), (foreign, True)):
        write_cohort(cohort, tmp_path / str(doubted))
        assert main(["predict", f"model={tmp_path}", f"cohort={tmp_path / str(doubted)}"]) == 0
        assert ("doubt the calls" in capsys.readouterr().out) == doubted
