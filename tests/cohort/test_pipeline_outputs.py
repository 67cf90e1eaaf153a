"""What quantifiers, search engines and arrays write gives one value for each patient."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from omicsnet.cohort.read import Expected, read_cohort
from omicsnet.cohort.summary import check
from omicsnet.errors import InputError

PATIENTS = [f"P{n:03}" for n in range(1, 13)]
GENES = ["TP53", "EGFR", *(f"ZNF{n}" for n in range(100, 128))]
PROTEINS = [f"Q{n}" for n in range(10000, 10030)]
PROBES = [f"cg{n:08}" for n in range(30)]
RANDOM = np.random.default_rng(0)
# Features by patients.
AMOUNTS = pd.DataFrame(RANDOM.lognormal(7, 1, (30, 12)).round(3), GENES, PATIENTS)
COUNTS = AMOUNTS.round()
LOGS = np.log2(AMOUNTS).round(4)
BETAS = pd.DataFrame(RANDOM.random((30, 12)).round(4), PROBES, PATIENTS)
INTENSITIES = (COUNTS * 1000).set_axis(PROTEINS).mask(RANDOM.random((30, 12)) < 0.1)
ZEROS = INTENSITIES.fillna(0)
R_TABLES = Path(__file__).parents[1] / "reference" / "r_tables"

SAVED_BY = {
    "the program": {"sep": "\t"},
    "Windows": {"sep": "\t", "lineterminator": "\r\n", "encoding": "utf-16"},
    "a spreadsheet": {"sep": ",", "lineterminator": "\r\n", "encoding": "utf-8-sig"},
    "a German spreadsheet": {"sep": ";", "decimal": ",", "encoding": "cp1252"},
}


def write(folder, files, options=SAVED_BY["the program"]):
    for name, table in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(table, str):
            path.write_text(table)
        else:
            table.to_csv(path, index=False, header=isinstance(table.columns[0], str), **options)
    return folder


def wide(features, *blocks, **after):
    """Each block is a pattern for the titles, and the values."""
    parts = [values.rename(columns=title.format).reset_index(drop=True) for title, values in blocks]
    return pd.concat([pd.DataFrame(features), *parts], axis=1).assign(**after)


def each(name, columns):
    return {name.format(patient): pd.DataFrame(columns(patient)) for patient in PATIENTS}


def melted(values, feature, sample, value, **more):
    table = values.rename_axis(index=feature, columns=sample).stack().rename(value)
    return table.reset_index().assign(**more)


def salmon(p):
    columns = {"Name": GENES, "Length": 800, "EffectiveLength": 619.5, "TPM": COUNTS[p] / 8}
    return columns | {"NumReads": AMOUNTS[p]}


def star(p):
    tallies = [[name, 9, 9, 9] for name in ("N_unmapped", "N_multimapping", "N_noFeature")]
    return tallies + [[gene, int(n), 3, int(n) - 3] for gene, n in COUNTS[p].items()]


POSITIONS = {"Geneid": GENES, "Chr": "1;1", "Start": "5;90", "End": "60;99", "Strand": "+;+"}
POSITIONS["Length"] = 65
MAXQUANT = wide(
    {"Protein IDs": PROTEINS, "Gene names": GENES, "Score": 20.5, "Fraction 1": 2, "Intensity": 9},
    ("Peptides {}", ZEROS * 0 + 3),
    ("Identification type {}", ZEROS.map(lambda _: "By MS/MS")),
    ("Sequence coverage {} [%]", ZEROS * 0 + 12.5),
    ("Intensity {}", ZEROS * 2),
    ("LFQ intensity {}", ZEROS),
    **{"Reverse": "", "Potential contaminant": "", "id": range(30), "Peptide IDs": "4"},
)
REJECTS = MAXQUANT[:3].assign(
    **{"Protein IDs": ["REV__Q1", "CON__Q2", "Q3"], "Potential contaminant": ["", "", "+"]},
    **{"Peptide IDs": "4;5"},
)
OLINK = melted(LOGS, "Assay", "SampleID", "NPX", LOD=1.5, QC_Warning="PASS", PlateID="plate 1")
OLINK = OLINK.assign(OlinkID="OID" + OLINK["Assay"], Panel=np.where(OLINK.index < 180, "A", "B"))
CONTROLS = OLINK[::12].assign(SampleID="CONTROL_SAMPLE_AS 1")
PRECURSORS = melted(INTENSITIES, "Protein.Group", "Run", "PG.MaxLFQ", **{"PG.Quantity": 5.5})

# The files, and the layer's name, scale and values.
LAYOUTS = {
    "Salmon": (each("quant/{}/quant.sf", salmon), "mrna", "counts", AMOUNTS),
    "Salmon, a folder deeper": (each("{}/salmon/quant.sf", salmon), "mrna", "counts", AMOUNTS),
    "kallisto": (
        each(
            "{}/abundance.tsv",
            lambda p: (
                {"target_id": GENES, "length": 800, "eff_length": 619.5}
                | {"est_counts": AMOUNTS[p], "tpm": COUNTS[p] / 8}
            ),
        ),
        *("mrna", "counts", AMOUNTS),
    ),
    "RSEM": (
        each(
            "{}.genes.results",
            lambda p: (
                {"gene_id": GENES, "transcript_id(s)": "a,b", "length": 800.25}
                | {"expected_count": AMOUNTS[p], "TPM": 1.5, "FPKM": 2.5}
            ),
        ),
        *("mrna", "counts", AMOUNTS),
    ),
    "STAR": (each("{}_ReadsPerGene.out.tab", star), "mrna", "counts", COUNTS),
    "STAR, by folder": (each("{}/ReadsPerGene.out.tab", star), "mrna", "counts", COUNTS),
    "featureCounts": (
        {"counts.txt": wide(POSITIONS, ("/data/{}/Aligned.sortedByCoord.out.bam", COUNTS))},
        *("mrna", "counts", COUNTS),
    ),
    "featureCounts, a file each": (
        each("{}.featureCounts.txt", lambda p: POSITIONS | {"a.bam": COUNTS[p].to_numpy()}),
        *("mrna", "counts", COUNTS),
    ),
    "a title of the user's own": (
        each("rna/{}.txt", lambda p: {"gene": GENES, "level": LOGS[p]})
        | {"cohort.yaml": "layers: {mrna: rna/*.txt}"},
        *("mrna", "log", LOGS),
    ),
    "MaxQuant": (
        {"proteinGroups.txt": pd.concat([MAXQUANT, REJECTS])},
        *("protein", "linear", INTENSITIES),
    ),
    "FragPipe": (
        {
            "combined_protein.tsv": wide(
                {"Protein": [f"sp|{p}|X" for p in PROTEINS], "Protein ID": PROTEINS, "Gene": GENES}
                | {"Protein Length": 400, "Combined Spectral Count": 70},
                ("{} Spectral Count", ZEROS * 0 + 3),
                ("{} Intensity", ZEROS * 2),
                ("{} MaxLFQ Intensity", ZEROS),
            )
        },
        *("protein", "linear", INTENSITIES),
    ),
    "DIA-NN": (
        {
            "report.pg_matrix.tsv": wide(
                {"Protein.Group": PROTEINS, "Genes": GENES, "N.Sequences": 4},
                ("D:\\runs\\{}.raw", INTENSITIES),
            )
        },
        *("protein", "linear", INTENSITIES),
    ),
    "DIA-NN's report": (
        {"report.tsv": pd.concat(PRECURSORS.assign(**{"Precursor.Id": p}) for p in ("AK2", "GR3"))},
        *("protein", "linear", INTENSITIES),
    ),
    "Olink": (
        {"npx.csv": pd.concat([OLINK, CONTROLS, CONTROLS.assign(NPX=0.5)])},
        *("protein", "log", LOGS),
    ),
    "detection p-values": (
        {
            "methylation.txt": wide(
                {"ID_REF": PROBES}, ("{}", BETAS), ("{}.Detection Pval", BETAS / 100)
            )
        },
        *("methylation", "beta", BETAS),
    ),
    "detection p-values under one title": (
        {"methylation.txt": wide({"ID_REF": PROBES}, ("{}", BETAS), ("Detection Pval", BETAS / 9))},
        *("methylation", "beta", BETAS),
    ),
    "GenomeStudio": (
        {
            "methylation.txt": wide(
                {"TargetID": PROBES},
                *(("{}.Signal_A", COUNTS), ("{}.AVG_Beta", BETAS), ("{}.Intensity", COUNTS)),
            )
        },
        *("methylation", "beta", BETAS),
    ),
    "companions of any name": (
        {"mrna.txt": wide({"gene": GENES}, ("{}", LOGS), ("{}_wobble", LOGS / 9))},
        *("mrna", "log", LOGS),
    ),
    "measures of any name": (
        {
            "mrna.txt": wide({"gene": GENES}, ("before {}", LOGS / 2), ("after {}", LOGS)),
            "cohort.yaml": "layers: {mrna: {column: after}}",
        },
        *("mrna", "log", LOGS),
    ),
    "annotations of any name": (
        {"mrna.txt": wide({"gene": GENES, "GC": 8.5}, ("{}", LOGS), width_hg38=2000, Pool1=9.5)},
        *("mrna", "log", LOGS),
    ),
    "a long table": (
        {"mrna.txt": melted(LOGS, "Var1", "Var2", "level", ward="A")},
        *("mrna", "log", LOGS),
    ),
    "a long table in no order": (
        {"mrna.txt": melted(LOGS, "Target", "Donor", "Level").sample(frac=1, random_state=0)},
        *("mrna", "log", LOGS),
    ),
    "a long table by sample": (
        {"mrna.txt": melted(LOGS.T, "who", "what", "level", age=60)},
        *("mrna", "log", LOGS),
    ),
}


@pytest.mark.parametrize("saver", SAVED_BY)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_patients_values(tmp_path, layout, saver):
    files, name, scale, expected = LAYOUTS[layout]

    layers = read_cohort(write(tmp_path, files, SAVED_BY[saver])).layers

    assert {name: layer.scale for name, layer in layers.items()} == {name: scale}
    pd.testing.assert_frame_equal(
        layers[name].values.T, expected.astype("float32"), check_names=False, check_like=True
    )


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_written_spec_repeats_the_reading(tmp_path, layout):
    files, name, *_ = LAYOUTS[layout]
    folder = write(tmp_path / "cohort", files)
    check(folder).write_spec(tmp_path / "written.yaml")

    first, again = (read_cohort(p).layers[name] for p in (folder, tmp_path / "written.yaml"))

    pd.testing.assert_frame_equal(again.analysed, first.analysed)


def test_another_measure_can_be_chosen(tmp_path):
    spec = "layers: {mrna: {file: '*/quant.sf', column: tpm}}"

    layer = read_cohort(write(tmp_path, each("{}/quant.sf", salmon) | {"cohort.yaml": spec})).layers

    assert layer["mrna"].scale == "linear"
    np.testing.assert_allclose(layer["mrna"].values.T, COUNTS / 8)


def test_a_lone_quantification_is_one_patient_named_by_its_folder(tmp_path):
    write(tmp_path, {"P001/quant.sf": pd.DataFrame(salmon("P001"))})

    assert list(read_cohort(tmp_path / "P001/quant.sf").patients) == ["P001"]


def test_long_titles_stay_where_the_clinical_table_has_them(tmp_path):
    clinical = pd.DataFrame({"sample": [f"{p}.bam" for p in PATIENTS], "age": 60})
    write(tmp_path, {"mrna.tsv": wide(POSITIONS, ("{}.bam", COUNTS)), "clinical.tsv": clinical})

    assert list(read_cohort(tmp_path).patients) == list(clinical["sample"])


@pytest.mark.parametrize(
    "extra",
    [
        ["P013"],
        ["GSM4471"],
        ["Beta_1", "Beta_2"],
        [f"CALL-{n}" for n in range(1, 13)],
        [f"{p}_R" for p in PATIENTS],
    ],
)
def test_patients_whom_no_other_table_has_are_kept(tmp_path, extra):
    more = {name: LOGS.iloc[:, number].to_numpy() + 0.01 for number, name in enumerate(extra)}
    clinical = pd.DataFrame({"sample": PATIENTS, "age": 60})
    files = {"mrna.tsv": wide({"gene": GENES}, ("{}", LOGS), **more), "clinical.tsv": clinical}

    assert set(read_cohort(write(tmp_path, files)).patients) == {*PATIENTS, *extra}


def test_letters_at_the_end_of_barcodes_are_not_measures():
    barcodes = [f"TCGA-44-AA{letter}B" for letter in "CDEFGHJKLMNP"]
    scores = (LOGS - 10).set_axis(barcodes, axis=1)

    assert list(read_cohort({"mrna": scores}).patients) == barcodes


def test_features_may_be_named_like_measures(tmp_path):
    titles = [f"{part}_{measure}" for measure in ("count", "intensity") for part in ("ch1", "ch2")]
    images = LOGS[:4].T.set_axis(titles, axis=1).reset_index(names="patient")
    files = {"mrna.tsv": LOGS.reset_index(names="gene"), "image_features.tsv": images}

    layer = read_cohort(write(tmp_path, files)).layers["image_features"]

    assert (layer.kind, list(layer.values)) == ("generic", titles)


VIEWS = pd.concat(
    melted(values, "feature", "sample", "value", view=view, group="one")
    for view, values in {"RNA": LOGS, "Protein": -LOGS, "Methylation": BETAS}.items()
)


@pytest.mark.parametrize("title", ["view", "origin"])
def test_each_assay_of_a_long_table_is_a_layer(tmp_path, title):
    folder = write(tmp_path / "cohort", {"data.tsv": VIEWS.rename(columns={"view": title})})
    check(folder).write_spec(tmp_path / "written.yaml")

    for source in (folder, tmp_path / "written.yaml"):
        layers = read_cohort(source).layers
        assert [layer.kind for layer in layers.values()] == ["mrna", "protein", "methylation"]
        np.testing.assert_allclose(layers["protein"].values.T, -LOGS, rtol=1e-6)


VISITS = pd.concat(
    melted(LOGS + shift, "gene", "sample", "value", visit=visit)
    for shift, visit in enumerate(["baseline", "relapse"])
)


def test_a_further_key_is_chosen_with_where(tmp_path):
    files = {"mrna.tsv": VISITS, "cohort.yaml": "layers: {mrna: {where: {Visit: Relapse}}}"}

    values = read_cohort(write(tmp_path, files)).layers["mrna"].values

    np.testing.assert_allclose(values.T, LOGS + 1, rtol=1e-6)


PLAIN = LOGS.reset_index(names="gene")
SIGNALS = (("{} Unmethylated Signal", COUNTS), ("{} Methylated Signal", COUNTS))


@pytest.mark.parametrize(
    ("files", "settings", "cause"),
    [
        ({"mrna.tsv": PLAIN}, "column: TPM", "`column:`.*one column for each sample"),
        ({"mrna.tsv": PLAIN}, "sheet: data", "not a workbook"),
        ({"mrna.tsv": PLAIN}, "where: {visit: baseline}", "not a long table"),
        ({"mrna.tsv": PLAIN, "a.txt": "P001"}, "sequenced: a.txt", "for mutation layers"),
        (
            {"mrna.tsv": VISITS},
            "orientation: samples_in_rows, where: {visit: relapse}",
            "other way",
        ),
        ({"mrna.tsv": VISITS}, "", r"differ in 'visit'.*where: \{visit: baseline\}"),
        ({"mrna.tsv": VISITS}, "where: {visit: cure}", "Choose from: baseline, relapse"),
        ({"mrna.tsv": VIEWS}, "scale: log", r"several assays.*where: \{view: RNA\}"),
        (
            {"mrna.tsv": wide({"gene": GENES}, ("{}_area", COUNTS), ("{}_rt", LOGS))},
            *("", "`column:`.*area, rt"),
        ),
        ({"mrna.tsv": MAXQUANT}, "column: iBAQ", "no column 'iBAQ'.*LFQ intensity"),
        ({"mrna.tsv": wide({"ID_REF": PROBES}, *SIGNALS)}, "", "several values.*Methylated Signal"),
        (
            {"mrna.tsv": melted(LOGS, "gene", "sample", "value", lab=["x"] * 180 + ["y"] * 180)},
            *("", "'lab' divides the features"),
        ),
        (
            each("{}.txt", lambda p: {"gene": GENES, "low": LOGS[p], "high": LOGS[p] + 1}),
            *("file: P*.txt", "`column:`.*low, high"),
        ),
    ],
)
def test_what_is_unused_or_unclear_stops_the_reading(tmp_path, files, settings, cause):
    write(tmp_path, files | {"cohort.yaml": f"layers: {{mrna: {{{settings}}}}}"})

    with pytest.raises(InputError, match=cause):
        read_cohort(tmp_path)


SUFFIXED = "probe,P1\ncg00000029_TC21,0.25\ncg00000029_TC22,0.75\ncg00000066_BO11,0.125\n"


def test_producers_suffixes_are_dropped_and_replicate_probes_averaged(tmp_path):
    genes = "gene,P1\nENSG00000141510.16_4,1.5\nENSG00000182378.14_6_PAR_Y,2\nrs12_x,3\n"

    layers = read_cohort(write(tmp_path, {"methylation.csv": SUFFIXED, "mrna.csv": genes})).layers

    assert layers["methylation"].values.loc["P1"].to_dict() == {
        "cg00000029": 0.5,
        "cg00000066": 0.125,
    }
    assert list(layers["mrna"].values) == ["ENSG00000141510", "ENSG00000182378_PAR_Y", "rs12_x"]


def test_a_model_whose_features_have_suffixes_still_finds_them(tmp_path):
    write(tmp_path, {"methylation.csv": SUFFIXED, "mrna.csv": "gene,P1\nENSG00000141510.16_4,1.5"})
    expected = {
        "methylation": Expected("methylation", "beta", ["cg00000029_TC21"]),
        "mrna": Expected("mrna", "log", ["ENSG00000141510_4"]),
    }

    layers = read_cohort(tmp_path, expected=expected).layers

    assert layers["methylation"].values.at["P1", "cg00000029_TC21"] == 0.25
    assert layers["mrna"].values.at["P1", "ENSG00000141510_4"] == 1.5


@pytest.mark.parametrize("name", ["matrix.rds", "data_frame.rds", "row_names.rds", "one.RData"])
def test_tables_saved_by_r(tmp_path, name):
    shutil.copy(R_TABLES / name, tmp_path / f"mrna{Path(name).suffix}")
    shutil.copy(R_TABLES / "clinical.rds", tmp_path)
    shutil.copy(R_TABLES / "vector.rds", tmp_path / "fit.rds")

    cohort = read_cohort(tmp_path)

    np.testing.assert_array_equal(
        cohort.layers["mrna"].values.loc[["007", "012", "P3"], ["TP53", "EGFR", "MYC"]],
        [[1.5, 0.125, 7], [-2.25, 3, 8.75], [np.nan, 4.5, -0.5]],
    )
    assert cohort.clinical.loc["P3"].tolist() == [70, "female", "2021-06-01"]
    assert cohort.clinical.loc["012"].isna().tolist() == [True, False, True]
    assert "Not read: fit.rds" in cohort.notes[0]


def test_a_missing_integer_in_r_is_missing(tmp_path):
    values = read_cohort(shutil.copy(R_TABLES / "integers.rds", tmp_path / "mrna.rds"))

    np.testing.assert_array_equal(values.layers["mrna"].values.loc["007"], [100, 250, np.nan])


@pytest.mark.parametrize(
    ("name", "cause"), [("two.RData", "mrna, clinical. Choose"), ("vector.rds", "no data frame")]
)
def test_an_r_file_that_is_not_one_table_is_refused(name, cause):
    with pytest.raises(InputError, match=cause):
        read_cohort(R_TABLES / name)
