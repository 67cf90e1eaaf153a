"""Genuine files from each producer, against the readings listed beside them."""

import shutil

import numpy as np
import pandas as pd
import pytest

from omicsnet.cohort.cytobands import band_means
from omicsnet.cohort.read import read_cohort
from omicsnet.cohort.references import References
from omicsnet.cohort.summary import check
from omicsnet.errors import InputError

STUDY = "cbioportal/study_es_0"


@pytest.fixture
def genuine(shared_data):
    return lambda pattern: sorted((shared_data / "formats").glob(pattern))[0]


@pytest.mark.parametrize(
    ("pattern", "features", "samples", "kind", "scale"),
    [
        (f"{STUDY}/data_expression_median.txt", 6, 526, "mrna", "log"),
        (f"{STUDY}/data_expression_median_Z*", 5, 526, "mrna", "log"),
        (f"{STUDY}/data_methylation*", 8, 311, "methylation", "beta"),
        (f"{STUDY}/data_cna_log2.txt", 7, 778, "cnv", "log"),
        (f"{STUDY}/data_cna_discrete.txt", 8, 788, "cnv", "calls"),
        (f"{STUDY}/*.seg", 9, 1, "cnv", "log"),
        (f"{STUDY}/*.maf", 15, 21, "mutation", "binary"),
        ("gdc/*star*", 200, 1, "mrna", "counts"),
        ("gdc/*htseq*", 200, 1, "mrna", "counts"),
        ("gdc/*/mirnas*", 200, 1, "mirna", "counts"),
        ("gdc/*.maf.gz", 54, 1, "mutation", "binary"),
        ("gdc/jhu*", 31, 1, "methylation", "beta"),
        ("gdc/HONGS*", 73, 1, "cnv", "log"),
        ("gdc_legacy/*", 200, 1, "mrna", "linear"),
        ("xena/miRNA*", 165, 311, "mirna", "log"),
        ("firehose/*miR*", 200, 4, "mirna", "counts"),
        ("firehose/OV*", 28, 29, "mrna", "log"),
        ("firehose/GBM*", 22, 288, "methylation", "beta"),
        ("firehose/READ*", 171, 6, "rppa", "log"),
        ("linkedomics/prot*", 200, 97, "protein", "log"),
        ("linkedomics/mut*", 200, 106, "mutation", "binary"),
        ("tcpa/*", 224, 148, "rppa", "log"),
        ("geo/*", 200, 6, "mrna", "log"),
        ("gct/test*", 96, 96, None, "log"),
        ("gct/all*", 200, 38, "mrna", "linear"),
        ("gistic/TCGA*", 24, 22, "cnv", "calls"),
        ("gistic/broad*", 46, 145, "cnv", "log"),
        ("gistic/all_lesions*", 16, 191, "cnv", "calls"),
        ("seg/LAML*", 200, 7, "cnv", "log"),
        ("seg/broad*", 76, 1, "cnv", "log"),
        ("maf/*", 181, 110, "mutation", "binary"),
        ("r_write_table/*", 29, 510, "mrna", "log"),
        ("excel/*", 248, 49, None, "counts"),
    ],
)
def test_layers(genuine, pattern, features, samples, kind, scale):
    (layer,) = check(genuine(pattern)).as_dict()["layers"].values()

    found = [layer[name] for name in ("features", "samples", "kind", "scale")]
    assert found == [features, samples, kind, scale]


@pytest.mark.parametrize(
    ("pattern", "measure", "expected"),
    [
        ("gdc/*star*", np.nansum, 232_256),
        ("gdc/dfe*", np.nansum, 959_889),
        ("gdc/jhu*", lambda cells: np.isnan(cells).sum(), 7),
        ("firehose/GBM*", lambda cells: np.isnan(cells).sum(), 1152),
        ("linkedomics/prot*", lambda cells: np.isnan(cells).sum(), 2553),
        ("gct/all*", np.min, -3061),
        ("xena/miRNA*", len, 240),
    ],
)
def test_values(genuine, pattern, measure, expected):
    (layer,) = read_cohort(genuine(pattern)).layers.values()

    assert measure(layer.values.to_numpy()) == expected


@pytest.mark.parametrize(
    ("pattern", "patients", "deaths"),
    [
        (f"{STUDY}/data_clinical_patients.txt", 841, 87),
        ("gdc/clinical_2018.tsv", 12, 1),
        ("gdc/clinical_2025.tsv", 26, 6),
        ("xena/KIRC*", 120, 48),
        ("xena/*survival*", 509, 183),
        ("firehose/*clin*", 537, 177),
        ("biotab/*", 92, 31),
    ],
)
def test_clinical_tables(genuine, pattern, patients, deaths):
    clinical = check(genuine(pattern)).as_dict()["clinical"]

    assert (clinical["patients"], clinical["endpoints"]["os"]["events"]) == (patients, deaths)


def test_a_table_on_its_side_with_ages_that_are_not_years(genuine):
    facts = check(genuine("linkedomics/clinical*")).as_dict()

    assert (facts["clinical"]["patients"], facts["clinical"]["endpoints"]) == (110, {})
    assert "age runs from 423 to 1116, so it is not in years." in facts["notes"]


@pytest.mark.parametrize(("pattern", "cause"), [("git_lfs/*", "Git LFS"), ("excel/*", "no header")])
def test_listed_errors(genuine, pattern, cause):
    with pytest.raises(InputError, match=cause):
        read_cohort(genuine(pattern))


def test_a_cbioportal_study(genuine):
    cohort = read_cohort(genuine(STUDY))

    assert set(cohort.layers) == {"mrna", "methylation", "cnv", "mutation"}
    assert cohort.layers["mrna"].values.shape == (526, 6)
    assert cohort.clinical.loc["TCGA-A1-A0SK", "os_time"] == pytest.approx(31.77 * 30.4375)
    # Sequenced, without a mutation, and known by a sample that is no barcode.
    assert cohort.layers["mutation"].values.loc["TEST_PATIENT_10"].sum() == 0
    assert len(cohort.segments) == 9


def test_a_gdc_download_is_joined_through_its_sample_sheet(tmp_path, genuine, shared_data):
    files = sorted((shared_data / "formats/gdc").glob("*/mirnas*"))
    files += [
        *sorted((shared_data / "formats/gdc").glob("*htseq*")),
        genuine("gdc/HONGS*"),
        genuine("gdc/*.maf.gz"),
    ]
    samples = ["TCGA-D8-A1XS-01A", "TCGA-BH-A0B4-01A", "TCGA-BH-A0B4-11A", "TCGA-BH-A0B4-01A"]
    samples += ["TCGA-D8-A1XS-10A, TCGA-D8-A1XS-01A"] * 2
    types = ["Primary Tumor"] * 2 + ["Solid Tissue Normal", "Primary Tumor"]
    types += ["Blood Derived Normal, Primary Tumor"] * 2
    rows = ["File ID\tFile Name\tCase ID\tSample ID\tSample Type"]
    for number, (file, sample, kind) in enumerate(zip(files, samples, types, strict=True)):
        folder = tmp_path / "gdc_download_1" / f"{number:08}-0000-0000-0000-000000000000"
        folder.mkdir(parents=True)
        shutil.copy(file, folder)
        rows.append("\t".join((folder.name, file.name, sample[:12], sample, kind)))
    (tmp_path / "gdc_sample_sheet.tsv").write_text("\n".join(rows))
    shutil.copy(genuine("gdc/clinical_2018.tsv"), tmp_path / "clinical.tsv")

    cohort = read_cohort(tmp_path)

    assert cohort.layers["mirna"].values["hsa-let-7a-1"].to_dict() == {
        "TCGA-D8-A1XS": 88463,
        "TCGA-BH-A0B4": 36075,
    }
    assert cohort.layers["mrna"].values.sum(axis=1).to_dict() == {"TCGA-BH-A0B4": 460_616}
    assert list(cohort.layers["mutation"].patients) == ["TCGA-D8-A1XS"]
    assert (set(cohort.segments["sample"]), cohort.genome) == ({"TCGA-D8-A1XS"}, "hg38")


def test_band_means_weigh_segments_by_length():
    # In hg19, 1p36.33 is the first 2,300,000 bases.
    rows = [("P1", "chr1", 1, 575_000, 4.0), ("P1", "chr1", 575_001, 3_000_000, 0.0)]
    segments = pd.DataFrame(rows, columns=["sample", "chrom", "start", "end", "value"])

    assert band_means(segments, "hg19").loc["P1"].to_dict() == {"1p36.33": 1, "1p36.32": 0}


def test_reference_sets_are_found_in_a_folder(shared_data):
    references = References(shared_data / "reference")

    assert "TP53" in references.coding_genes and "MALAT1" in references.lncrna_genes
    assert references.gene_positions("hg19").loc["TSPAN6", "start"] == 99_883_667
    assert sorted(map(len, references.gene_sets.values())) == [50, 1499]
    assert references.drivers["gene"].nunique() == 619
    assert (len(references.estimate.immune), len(references.estimate.common_genes)) == (141, 10_412)
    assert references.signatures["TIL10"].matrix.shape == (170, 10)
    assert "cg00001510" in references.unreliable_probes
    assert "cg00000029" not in references.unreliable_probes
    assert references.probe_genes["cg00000029"] == "RBL2"
