"""Which samples and genes count as sequenced."""

import numpy as np
import pytest

from omicsnet.cohort.read import read_cohort
from omicsnet.cohort.summary import check
from omicsnet.errors import InputError


def maf(*calls):
    rows = "".join(f"{gene}\tMissense_Mutation\t{sample}\n" for sample, gene in calls)
    return "Hugo_Symbol\tVariant_Classification\tTumor_Sample_Barcode\n" + rows


def read(folder, files):
    for name, text in files.items():
        (folder / name).write_text(text)
    return read_cohort(folder)


def meta(alteration, datatype, file):
    return f"genetic_alteration_type: {alteration}\ndatatype: {datatype}\ndata_filename: {file}\n"


STUDY = {
    "meta_mutations.txt": meta("MUTATION_EXTENDED", "MAF", "calls.maf"),
    "meta_cna.txt": meta("COPY_NUMBER_ALTERATION", "DISCRETE", "cna.txt"),
    "meta_panels.txt": meta("GENE_PANEL_MATRIX", "GENE_PANEL_MATRIX", "panels.txt"),
    "calls.maf": maf(("S1", "TP53"), ("S2", "APC"), ("S3", "MYC")),
    "cna.txt": "Hugo_Symbol\tS1\tS2\tS3\nTP53\t0\t0\t-2\nMYC\t0\t0\t2\n",
    "panels.txt": "SAMPLE_ID\tmutations\tcna\nS1\tSMALL\tNA\nS2\tSMALL\tSMALL\nS3\tWXS\tNA\n",
}
PANEL = {"data_gene_panel_small.txt": "stable_id: SMALL\ngene_list: TP53\tKRAS\n"}


def test_a_gene_outside_a_samples_panel_is_missing(tmp_path):
    assert set(PANEL) < set(read(tmp_path, STUDY | PANEL).checksums)
    check(tmp_path).write_spec(tmp_path / "written.yaml")

    for source in (tmp_path, tmp_path / "written.yaml"):
        layers = read_cohort(source).layers
        np.testing.assert_array_equal(
            layers["mutation"].values[["TP53", "KRAS", "APC", "MYC"]],
            [[1, 0, np.nan, np.nan], [0, 0, 1, np.nan], [0, 0, 0, 1]],
        )
        np.testing.assert_array_equal(layers["cnv"].values["MYC"], [0, np.nan, 2])
        assert not layers["mutation"].absent_is_zero


def test_a_panel_without_a_list_covers_only_the_genes_seen_altered(tmp_path):
    layer = read(tmp_path, STUDY).layers["mutation"]

    np.testing.assert_array_equal(
        layer.values[["TP53", "APC", "MYC"]], [[1, 0, np.nan], [0, 1, np.nan], [0, 0, 1]]
    )
    assert "lists the genes of SMALL, so" in layer.notes[-2]


@pytest.mark.parametrize("listed", ["TCGA-AA-0001", "TCGA-AA-0001-06", "tcga.aa.0001.06a"])
def test_a_shorter_name_among_the_sequenced_erases_no_mutation(tmp_path, listed):
    files = {
        "mutation.maf": maf(("TCGA-AA-0001-06A-11D", "TP53")),
        "all.txt": f"{listed}\nTCGA-AA-0002\n",
        "cohort.yaml": "layers: {mutation: {sequenced: all.txt}}",
    }

    values = read(tmp_path, files).layers["mutation"].values

    assert values["TP53"].to_dict() == {"TCGA-AA-0001": 1, "TCGA-AA-0002": 0}


def test_a_samples_mutations_are_pooled_across_files(tmp_path):
    files = {"snv.maf": maf(("P1", "TP53")), "indel.maf": maf(("P1", "APC"), ("P2", "APC"))}

    values = read(tmp_path, files).layers["mutation"].values

    assert values.to_dict("index") == {"P1": {"APC": 1, "TP53": 1}, "P2": {"APC": 1, "TP53": 0}}


def test_a_list_without_mutations_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"no complete row.*sequenced"):
        read(tmp_path, {"mutation.maf": maf()})


@pytest.mark.parametrize(
    "table", ["gene,P1,P2\nTP53,1,\nAPC,,1\n", "sample,gene,vaf\nP1,TP53,0.4\nP2,APC,0.2\n"]
)
def test_a_table_that_marks_only_mutations_has_zeros_elsewhere(tmp_path, table):
    values = read(tmp_path, {"mutation.csv": table}).layers["mutation"].values

    assert values.to_dict("list") == {"TP53": [1, 0], "APC": [0, 1]}
