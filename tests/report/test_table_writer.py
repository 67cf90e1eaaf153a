import numpy as np
import pandas as pd

from omicsnet.cohort.tables import read_table
from omicsnet.report.tsv import write_table

NAMES = ["=1+1", "+a", "-a", "@SUM(A1)", "'=1+1", "-1+1", 'a "b"', "a\tb", "it's", "-5", "é"]


def test_formulas_get_an_apostrophe_and_nothing_else_does(tmp_path):
    write_table(pd.DataFrame({"=name": NAMES, "n": -1}), tmp_path / "t.tsv")

    read = pd.read_csv(tmp_path / "t.tsv", sep="\t")

    assert list(read["'=name"]) == [f"'{name}" for name in NAMES[:6]] + NAMES[6:]
    assert set(read["n"]) == {-1}


def test_our_own_reader_gives_the_names_back(tmp_path):
    write_table(pd.DataFrame({"=name": NAMES, "n": -1}), tmp_path / "t.tsv")

    assert list(read_table(tmp_path / "t.tsv")["=name"]) == NAMES


def test_numbers_keep_every_digit_and_missing_values_are_empty(tmp_path):
    rng = np.random.default_rng(0)
    numbers = [*(rng.normal(size=50) * 10.0 ** rng.integers(-300, 300, 50)), np.nan, -np.inf]
    table = pd.DataFrame({"x": numbers, "text": ["a", None] * 26, "flag": [True, False] * 26})

    write_table(table.rename_axis("row"), tmp_path / "t.tsv", index=True)

    read = pd.read_csv(tmp_path / "t.tsv", sep="\t", index_col="row", float_precision="round_trip")
    np.testing.assert_array_equal(read["x"], numbers)
    assert read["flag"].equals(table["flag"])
    assert (tmp_path / "t.tsv").read_text().splitlines()[-2:] == [
        "50\t\ta\tTrue",
        "51\t-inf\t\tFalse",
    ]
