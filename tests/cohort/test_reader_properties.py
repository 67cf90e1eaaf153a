"""Whatever a file holds, it gives data or a clear error."""

import contextlib
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from omicsnet.cohort.read import read_cohort, read_labels
from omicsnet.cohort.summary import check
from omicsnet.cohort.tables import read_names
from omicsnet.errors import InputError

seeded = settings(
    max_examples=40,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
LAYER = "gene\tP1\tP2\nTP53\t1.5\t2\nMYC\t3\t4\n"
SOUND = {
    "mrna.tsv": LAYER,
    "clinical.tsv": (
        "sample\tos_time\tos_event\tage\tstage\nP1\t400\t1\t50\tI\nP2\t20\t0\t60\tII\n"
    ),
    "cohort.yaml": (
        "layers:\n"
        "  mrna:\n"
        "    file: mrna.tsv\n"
        "    scale: log\n"
        "include:\n"
        "  sample: [P1]\n"
        "exclude: [P2]\n"
    ),
    "a.gct": ("#1.3\n2\t2\t1\t1\nid\tnote\tP1\tP2\nsex\t\tm\tf\nA\tx\t1\t2\nB\ty\t3\t4\n"),
    "a.maf": (
        "#version 2\n"
        "Hugo_Symbol\tVariant_Classification\tTumor_Sample_Barcode\n"
        "A\tSilent\tP1\n"
        "B\tNonsense_Mutation\tP2\n"
    ),
    "a.seg": ("ID\tchrom\tloc.start\tloc.end\tseg.mean\nP1\t1\t5\t900\t0.5\nP2\tX\t1\t70\t-1\n"),
    "geo.txt": (
        '!Series_title\t"t"\n'
        '!Sample_characteristics_ch1\t"age: 5"\t"age: 6"\n'
        "ID_REF\tG1\tG2\n"
        "1\t2.5\t3\n"
        "2\t4\t5\n"
    ),
    "firehose.txt": (
        "Hybridization REF\tP1\tP1\nComposite Element REF\tBeta_Value\tGene_Symbol\ncg1\t0.5\tA\n"
    ),
    "star.tsv": (
        "# model\ngene_id\tgene_name\tunstranded\nN_unmapped\t\t9\nENSG00000000003.1\tA\t5\n"
    ),
    "long.txt": ("Hugo_Symbol\tSample_Id\tValue\nA\tP1\t1\nA\tP2\t-1\n"),
    "lesions.txt": (
        "Unique Name\tDescriptor\tAmplitude Threshold\tP1\nDeletion Peak 1\t1p\tt\t1\n"
    ),
    "gdc.tsv": (
        "case_id\tsubmitter_id\tvital_status\tdays_to_death\nu\tP1\tDead\t5\nu\tP1\tDead\t5\n"
    ),
    "sheet.tsv": (
        "File ID\tFile Name\tCase ID\tSample ID\tSample Type\nu\tf\tP1\tS1\tPrimary Tumor\n"
    ),
}
PIECES = st.sampled_from(
    [
        *"\t\t\n\n\r,;\"' #!|:-[]{}.01\0é²",
        "",
        "",
        "NA",
        "inf",
        "1e99",
        "P1",
        "sample",
        "TCGA-AA-0001-11",
    ]
)


@st.composite
def damaged(draw, text):
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(text)))
        text = (
            text[:start] + draw(PIECES) + text[start + draw(st.sampled_from((0, 1, 3, 12, 999))) :]
        )
    return text


def survives(path):
    with contextlib.suppress(InputError):
        json.dumps(check(path).as_dict(), allow_nan=False)
        for layer in read_cohort(path).layers.values():
            assert layer.values.index.is_unique and layer.values.columns.is_unique
            assert layer.values.to_numpy().dtype == np.float32 or layer.values.empty
            assert not np.isinf(layer.analysed.to_numpy()).any()


@pytest.mark.parametrize("name", SOUND)
@seeded
@given(data=st.data())
def test_damaged_files(tmp_path, name, data):
    (tmp_path / "mrna.tsv").write_text(LAYER)
    (tmp_path / name).write_text(data.draw(damaged(SOUND[name])), encoding="utf-8")

    survives(tmp_path if name == "clinical.tsv" else tmp_path / name)


@seeded
@given(
    start=st.sampled_from(
        (b"", b"\x1f\x8b", b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\xff\xfe")
    ),
    rest=st.binary(max_size=200),
)
def test_any_bytes(tmp_path, start, rest):
    (tmp_path / "mrna.tsv").write_bytes(start + rest)

    survives(tmp_path)


@seeded
@given(text=damaged("sample\tsubtype\nP1\tA\nP2\tB\n"))
def test_damaged_lists(tmp_path, text):
    (path := tmp_path / "labels.tsv").write_text(text, encoding="utf-8")

    with contextlib.suppress(InputError):
        assert all(read_names(path))
    with contextlib.suppress(InputError):
        assert set(read_labels(path, pd.Index(["P1", "P2"])).index) <= {"P1", "P2"}


@seeded
@given(
    cells=st.lists(st.floats(-8, 8, width=32), min_size=6, max_size=6),
    marks=st.sampled_from(("\t.", "\t,", ",.", ";.", ";,", " .")),
)
def test_numbers_survive_any_separator_and_decimal_mark(tmp_path, cells, marks):
    frame = pd.DataFrame(
        np.reshape([-0.5, 2.5, *cells], (4, 2)), ["TP53", "MYC", "A", "B"], ["P1", "P2"]
    )
    frame.to_csv(tmp_path / "mrna.txt", sep=marks[0], decimal=marks[1], index_label="gene")

    values = read_cohort(tmp_path).layers["mrna"].values

    np.testing.assert_array_equal(values.T, frame.astype(np.float32))
