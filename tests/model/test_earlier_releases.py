from pathlib import Path

import pandas as pd
import pytest

from omicsnet.cohort.read import read_cohort
from omicsnet.model.storage import FORMAT_VERSION
from omicsnet.model.subtype_model import SubtypeModel

RELEASES = Path(__file__).with_name("releases")


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("method", ["shared", "khadirnaikar2023", "takahashi2020"])
def test_a_model_of_every_format_still_makes_the_same_calls(version, method):
    folder = RELEASES / f"format_{version}"
    expected = pd.read_csv(folder / method / "calls.tsv", sep="\t", index_col=0)

    calls = SubtypeModel.load(folder / method).predict(read_cohort(folder / "cohort"))

    assert expected["subtype"].nunique() == 2
    pd.testing.assert_frame_equal(calls[expected.columns], expected, atol=1e-5, rtol=0)
