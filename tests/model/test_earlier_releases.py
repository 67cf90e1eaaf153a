from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from omicsnet.cohort.read import read_cohort
from omicsnet.model.storage import FORMAT_VERSION
from omicsnet.model.subtype_model import SubtypeModel
from omicsnet.settings.predict import PredictSettings

RELEASES = Path(__file__).with_name("releases")


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("method", ["shared", "khadirnaikar2023", "takahashi2020"])
def test_a_model_of_every_format_still_makes_the_same_calls(version, method):
    folder = RELEASES / f"format_{version}"
    expected = pd.read_csv(folder / method / "calls.tsv", sep="\t", index_col=0)

    calls = SubtypeModel.load(folder / method).predict(read_cohort(folder / "cohort"))

    assert expected["subtype"].nunique() == 2
    pd.testing.assert_frame_equal(calls[expected.columns], expected, atol=1e-5, rtol=0)


@pytest.mark.parametrize("version", range(2, FORMAT_VERSION + 1))
@pytest.mark.parametrize(
    ("name", "part"),
    [("labels", "head"), ("risk", "head"), ("summaries", "summaries"), ("parent", "parent")],
)
def test_so_does_one_with_a_head_or_summaries_or_a_parent(version, name, part):
    folder = RELEASES / f"format_{version}"
    expected = pd.read_csv(folder / name / "calls.tsv", sep="\t", index_col=0)
    model = SubtypeModel.load(folder / name)
    settings = PredictSettings(platform="other" if name == "summaries" else "same")

    calls = model.predict(folder / "cohort", settings)

    assert getattr(model, part) and expected.iloc[:, 0].nunique() > 1
    pd.testing.assert_frame_equal(calls[expected.columns], expected, atol=1e-5, rtol=0)


def test_a_model_of_format_1_withholds_the_calls_that_its_release_did():
    model = SubtypeModel.load(RELEASES / "format_1" / "shared")
    rppa = read_cohort(RELEASES / "format_1" / "cohort").layers["rppa"].values
    far = rppa.add(np.linspace(0, 3, len(rppa)), axis=0)
    noise = rppa.apply(lambda column: np.roll(column, rppa.columns.get_loc(column.name)))

    def calls(values):
        return model.predict({"rppa": values})["subtype"].fillna("-").tolist()

    # As given by omicsnet 0.2.0.
    assert calls(far) == ["C2", "C2", "-", "-", "-", "-", "-"]
    assert calls(noise) == ["C2", "-", "-", "-", "-", "C2", "C2"]


def assert_calls_of_format_1(name, cohort, file):
    folder = RELEASES / "format_1" / name
    expected = pd.read_csv(folder / file, sep="\t", index_col=0)
    calls = SubtypeModel.load(folder).predict(cohort)
    pd.testing.assert_frame_equal(calls[expected.columns], expected, atol=1e-6, rtol=0)


def test_a_users_learner_in_format_1_makes_the_same_calls():
    assert_calls_of_format_1("own_learner", RELEASES / "format_1" / "cohort", "calls.tsv")


def test_a_model_of_format_1_still_fills_gaps_from_its_nearest_patients():
    layers = read_cohort(RELEASES / "format_1" / "cohort").layers
    gapped = {
        name: layer.values.mask(np.indices(layer.values.shape).sum(axis=0) % 4 == 0)
        for name, layer in layers.items()
    }
    assert_calls_of_format_1("khadirnaikar2023", gapped, "calls_with_gaps.tsv")
    # Those calls are near certain, so the codes are the finer check.
    folder = RELEASES / "format_1" / "khadirnaikar2023"
    expected = pd.read_csv(folder / "codes_with_gaps.tsv", sep="\t", index_col=0)
    codes = SubtypeModel.load(folder).embedder.embed(
        {name: layers[name].analysed.mask(gapped[name].isna()) for name in layers}
    )
    np.testing.assert_allclose(codes.loc[expected.index], expected, atol=1e-5)
