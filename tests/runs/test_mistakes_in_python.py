"""A mistake in any public call is an InputError, whatever library would have met it first."""

import numpy as np
import pandas as pd
import pytest

import omicsnet

WRONG = [
    *(-1.5, True, b"a", object(), [None], {1: [[]]}, np.ones((2, 2)), pd.DataFrame()),
    *("~nobody-at-all/absent", "x" * 300, "a\0b"),
]
CALLS = {
    "read_cohort": lambda run, cohort, x: omicsnet.read_cohort(x),
    "layers": lambda run, cohort, x: omicsnet.read_cohort(cohort, layers=x),
    "check_cohort": lambda run, cohort, x: omicsnet.check_cohort(x),
    "simulate_cohort": lambda run, cohort, x: omicsnet.simulate_cohort(features=x),
    "method": lambda run, cohort, x: omicsnet.fit_subtypes(cohort, method=x),
    "config": lambda run, cohort, x: omicsnet.fit_subtypes(cohort, config=x),
    "labels": lambda run, cohort, x: omicsnet.describe_subtypes(cohort, x),
    "save_run": lambda run, cohort, x: omicsnet.save_run(x, "out"),
    "load_run": lambda run, cohort, x: omicsnet.load_run(x),
    "load_model": lambda run, cohort, x: omicsnet.load_model(x),
    "predict": lambda run, cohort, x: omicsnet.predict(x, cohort),
    "model.predict": lambda run, cohort, x: run.model.predict(cohort, x),
    "compare": lambda run, cohort, x: omicsnet.compare(x),
    "over": lambda run, cohort, x: omicsnet.sweep("absent", over={"seed": []}, method=x),
    "register": lambda run, cohort, x: omicsnet.register(x),
    "to_mudata": lambda run, cohort, x: omicsnet.to_mudata(cohort, results=x),
    "to_anndata": lambda run, cohort, x: omicsnet.to_anndata(cohort, x),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_wrong_argument_is_an_input_error(name, finished_run, make_cohort, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run, cohort = omicsnet.load_run(finished_run), make_cohort()

    for value in WRONG:
        with pytest.raises(omicsnet.InputError):
            CALLS[name](run, cohort, value)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"out": ["calls.tsv"]}, "out cannot be a list"),
        ({"layers": pd.DataFrame({"rppa": [1]})}, "layers cannot take a DataFrame"),
        ({"min_coverage": {}}, "min_coverage cannot take"),
    ],
)
def test_a_value_of_another_type_is_not_taken_for_a_name(settings, said, finished_run, make_cohort):
    with pytest.raises(omicsnet.InputError, match=said):
        omicsnet.predict(finished_run, make_cohort(), **settings)
