import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import NearestNeighbors

from omicsnet.cohort.data import Cohort, Layer
from omicsnet.cohort.read import read_cohort
from omicsnet.cohort.references import References
from omicsnet.describe.signatures import SubtypeSignatures, find_signatures, in_group_proportions
from omicsnet.describe.validation import validate
from omicsnet.model.storage import load, save
from omicsnet.progress import Stopwatch
from omicsnet.runs.configure import train_settings
from omicsnet.runs.fit import fit_subtypes
from omicsnet.settings.describe import DescribeSettings
from omicsnet.training.runtime import Runtime

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def draw(seed, *, centres_seed=0, subtypes=3, patients=150):
    """Return patients by features, and their subtypes."""
    centres = np.random.default_rng(centres_seed).normal(0, 0.7, (3, 80))
    rng = np.random.default_rng(seed + 100)
    codes = np.arange(patients) % subtypes
    values = centres[codes] + rng.normal(size=(patients, 80))
    values[rng.random(values.shape) < 0.02] = np.nan
    frame = pd.DataFrame(values).add_prefix("G").add_prefix("patient", axis=0)
    return frame, pd.Series(codes + 1, frame.index).map("C{}".format)


VALUES, LABELS = draw(0)
PROFILE = find_signatures(Cohort({"mrna": Layer("mrna", "mrna", VALUES, "log")}), LABELS)
CENTRES = VALUES.groupby(LABELS).mean()


def nearest_centre(values):
    frame = values["mrna"]
    return pd.DataFrame({s: -((frame - row) ** 2).sum(axis=1) for s, row in CENTRES.iterrows()})


def check(frame, *, called=1.0):
    calls = nearest_centre({"mrna": frame}).idxmax(axis=1)
    calls.iloc[int(called * len(calls)) :] = np.nan
    settings = DescribeSettings(null_cohorts=19)
    return validate({"mrna": frame}, calls, PROFILE, nearest_centre, settings)


def test_the_same_subtypes_validate_on_some_of_the_features():
    result = check(draw(1)[0].iloc[:, :60])

    assert result.validated
    assert result.conclusion.startswith("Validated")
    assert (result.table["concordance"] > 0.9).all()
    assert (result.table["in_group"] > result.table["null_in_group"]).all()
    assert result.shares_p > 0.5


def test_shuffled_features_do_not_validate_though_their_markers_seem_to_agree():
    values = draw(1)[0]
    values[:] = np.random.default_rng(0).permuted(values.to_numpy(), axis=0)

    result = check(values)

    assert result.conclusion.startswith("Not validated")
    assert (result.table["concordance"] > 0.4).all()
    assert not result.table["reproduced"].any()


def test_a_cohort_with_other_subtypes_does_not_validate():
    values = draw(1, centres_seed=5)[0]

    assert not check(values - values.mean() + VALUES.mean()).validated


def test_an_absent_subtype_is_reported_as_untested():
    result = check(draw(1, subtypes=2)[0])

    assert list(result.table["reproduced"]) == [True, True, False]
    assert "too few patients" in result.conclusion
    assert result.shares_p < 0.001


@pytest.mark.parametrize("called", [0, 0.3])
def test_mostly_withheld_calls_do_not_validate(called):
    result = check(draw(1)[0], called=called)

    assert not result.validated
    assert "would call only" in result.conclusion


@pytest.mark.parametrize("part", [np.s_[:1, :], np.s_[:, :0]])
def test_one_patient_or_no_marker_does_not_validate(part):
    assert not check(draw(1)[0].iloc[part]).validated


def test_in_group_proportions_match_a_neighbour_search():
    points = np.random.default_rng(0).normal(size=(60, 4))
    codes = (points[:, 0] > 0).astype(int)
    search = NearestNeighbors(n_neighbors=1).fit(points / points.std(axis=0))
    is_inside = codes[search.kneighbors(return_distance=False)[:, 0]] == codes

    expected = [is_inside[codes == code].mean() for code in (0, 1)]
    assert in_group_proportions(points, codes, 2) == pytest.approx(expected)


def test_a_stored_profile_holds_no_patient_identifier(tmp_path):
    save(PROFILE, tmp_path / "profile")

    assert load(SubtypeSignatures, tmp_path / "profile").patients == (50, 50, 50)
    assert not any(b"patient1" in path.read_bytes() for path in (tmp_path / "profile").iterdir())


def test_tied_neighbours_count_equally():
    proportions = in_group_proportions(np.zeros((5, 2)), np.array([0, 0, 0, 1, 1]), 2)

    assert proportions == pytest.approx([2 / 4, 1 / 4])


def test_half_of_metabric_validates_in_the_other_half_unless_it_is_shuffled(shared_data):
    cohort, rng = read_cohort(shared_data / "metabric"), np.random.default_rng(0)
    patients = rng.permutation(cohort.patients)
    first, second = cohort.subset(patients[::2]), cohort.subset(patients[1::2])
    settings = train_settings(k=4, cluster={"resamples": 50})
    fit = fit_subtypes(
        first, settings, references=References(), runtime=Runtime(), stopwatch=Stopwatch()
    )
    profile, model = find_signatures(first, fit.discovery.clustering.labels), fit.model
    real = model.read_level(second).measured
    shuffled = {
        name: frame.apply(lambda column: rng.permutation(column)) for name, frame in real.items()
    }

    def is_validated(values):
        # No call is withheld here, so that the markers alone decide.
        calls = model.probabilities(values).idxmax(axis=1)
        return validate(values, calls, profile, model.probabilities, settings.describe).validated

    assert is_validated(real)
    assert not is_validated(shuffled)
