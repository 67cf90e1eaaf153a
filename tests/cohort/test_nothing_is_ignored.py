"""Every file, column and setting of a generated folder is used, listed or refused."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from omicsnet.cohort.summary import check
from omicsnet.errors import InputError

PATIENTS = [f"P{n:02}" for n in range(12)]
GENES = ["TP53", *(f"ZNF{n}" for n in range(1, 20))]
MRNA = pd.DataFrame(np.random.default_rng(0).normal(8, 1, (20, 12)).round(2), GENES, PATIENTS)
CLINICAL = pd.DataFrame({"sample": PATIENTS, "age": range(50, 62)})

words = st.text("bcdfgkqwxz", min_size=5, max_size=7)
stray_files = st.builds(
    "{}{}{}".format,
    st.sampled_from(["", "", "old/", "mrna_", "clinical_", "rppa_"]),
    words,
    st.sampled_from([".tsv", ".csv", ".rds", ".pdf", ".zip", ".yaml", ""]),
)
stray_columns = st.tuples(
    words, st.sampled_from(["number", "text", "companion"]), st.sampled_from([0, 5, 12])
)
SETTINGS = {
    "column": "TPM",
    "sheet": "second",
    "where": {"visit": "first"},
    "sequenced": "clinical.tsv",
    "panels": "clinical.tsv",
    "genes": "coding",
    "identifiers": "symbol",
    "orientation": "samples_in_rows",
    "decimal": ",",
    "scale": "linear",
    "kind": "protein",
    "colour": "red",
}


def write_folder(folder, files, columns, spec):
    table = MRNA.copy()
    for title, holds, place in columns:
        if holds == "companion":
            table = table.join(MRNA.add_suffix(f".{title}") / 100)
        else:
            table.insert(place, title, 0.5 if holds == "number" else "a remark")
    table.to_csv(folder / "mrna.tsv", sep="\t", index_label="gene")
    CLINICAL.to_csv(folder / "clinical.tsv", sep="\t", index=False)
    for name in files:
        (folder / name).parent.mkdir(exist_ok=True)
        MRNA.to_csv(folder / name, sep="\t", index_label="gene")
    if spec is not None:
        (folder / "cohort.yaml").write_text(yaml.safe_dump({"layers": {"mrna": spec}}))


def outcome(folder):
    """Return what `check` says and the files that it read; or the refusal and None."""
    try:
        summary = check(folder)
    except InputError as error:
        return str(error), None
    return summary.as_dict(), summary.survey.cohort


@settings(
    max_examples=120,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(
    files=st.lists(stray_files, max_size=4, unique=True),
    columns=st.lists(stray_columns, max_size=3, unique_by=lambda column: column[0]),
    named=st.booleans(),
    setting=st.one_of(st.none(), st.none(), st.sampled_from(list(SETTINGS))),
)
def test_strays_are_used_listed_or_refused(files, columns, named, setting):
    spec = {"file": "mrna.tsv"} if named else {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_folder(folder, files, columns, spec or None)
        facts, cohort = outcome(folder)
        if setting and cohort is not None:
            write_folder(folder, files, columns, spec | {setting: SETTINGS[setting]})
            assert outcome(folder)[0] != facts

    if cohort is None:
        assert any(name in facts for name in (*files, *(title for title, *_ in columns)))
        return
    for name in (*files, "clinical.tsv"):
        listed = "old/" if name.startswith("old/") else name
        assert name in cohort.checksums or listed in " ".join(facts["notes"])
        assert (name in cohort.checksums) != (listed in facts["unread"])
    pd.testing.assert_frame_equal(
        cohort.layers["mrna"].values, MRNA.T.astype("float32"), check_names=False
    )
    for title, *_ in columns:
        assert title in json.dumps(facts["layers"]["mrna"]["notes"])
