"""Gaps that are no subtypes are taken out, or called suspect with their cause."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import omicsnet
from omicsnet.cohort.references import References
from omicsnet.cohort.simulate import simulate_cohort
from omicsnet.prepare.sex import on_sex_chromosomes

FEATURES = {"mrna": 300, "methylation": 300}


def simulated(artefact, features=FEATURES, **options):
    plain = {"patients": 160, "subtypes": 1, "missing_layers": 0}
    return simulate_cohort(features=features, artefact=artefact, **plain | options)


def judged(cohort, **settings):
    quick = {"cluster.resamples": 60, "cluster.max_k": 6}
    quick |= {"stop_after": "verdict", "verdict": {"refits": 0, "seeds": 0}}
    return omicsnet.fit_subtypes(cohort, **quick | {"classifier.learners": ["logistic"]} | settings)


@pytest.mark.parametrize(
    ("artefact", "said"),
    [
        ("duplicates", "Set aside 80 samples nearly identical"),
        ("normals", "that sample_type calls normal tissue"),
        ("sex", "X or Y chromosome, or separating"),
    ],
)
def test_what_can_be_taken_out_is_and_the_verdict_says_so(artefact, said):
    summary = judged(simulated(artefact)).summary

    assert summary["k"] == 1 and said in summary["verdict"][-1]


@pytest.mark.parametrize(
    ("artefact", "settings", "words"),
    [
        ("dated_batch", {}, ("follow batch", "prepare.remove=[batch]")),
        ("depth", {"layers": ["mrna"]}, ("sequencing depth", "thin the deeper")),
        ("one_layer_batch", {}, ("only mRNA shows", "layers=[mrna]")),
        ("one_layer_batch", {"k": 2}, ("only mRNA shows", "layers=[mrna]")),
        ("sex", {"prepare.sex_chromosomes": "keep"}, ("follow sex", "prepare.remove=[sex]")),
    ],
)
def test_the_first_sentence_names_the_cause_and_the_remedy(artefact, settings, words):
    cohort = simulated(artefact)

    run = judged(cohort, **settings)

    first = run.summary["verdict"][0].split(". ")[0]
    assert run.summary["structure"] == "suspect" and all(word in first for word in words)
    with pytest.warns(UserWarning, match=words[0]):
        omicsnet.predict(run, cohort)


@pytest.mark.parametrize("dosage", [0, 1.5])
def test_a_common_arm_is_no_subtype_even_where_it_shows_in_its_own_genes(dosage):
    random, patients = np.random.default_rng(0), [f"patient{n}" for n in range(160)]
    copies = np.repeat(random.random((160, 3)) < 0.4, [150, 25, 25], axis=1).astype(float)
    layers = {"cnv": -copies, "mrna": 8 - dosage * copies + random.normal(size=copies.shape)}
    cohort = {n: pd.DataFrame(v, patients).add_prefix("G") for n, v in layers.items()}

    summary = judged(cohort, k=2).summary

    assert summary["structure"] == "suspect" and "single event" in summary["cause"]


def test_a_batch_in_one_layer_does_not_displace_shared_subtypes():
    cohort = simulated("one_layer_batch", subtypes=3, separation=2.5)

    run = judged(cohort)

    assert (run.summary["structure"], run.summary["one_layer_splits"]) == ("distinct", ["mrna"])
    assert adjusted_rand_score(run.subtypes["subtype"], cohort.clinical["true_subtype"]) == 1
    assert "layers=[mrna]" in run.summary["verdict"][0]


@pytest.mark.parametrize(("column", "structure"), [("diagnosis", "distinct"), ("ward", "suspect")])
def test_only_a_biological_column_excuses_a_batch(column, structure):
    cohort = simulated("dated_batch")
    clinical = cohort.clinical.assign(**{column: (cohort.clinical["batch"] == "B1").astype(str)})

    run = judged(replace(cohort, clinical=clinical))

    assert run.summary["structure"] == structure
    assert ("no proof" in " ".join(run.summary["verdict"])) == (structure == "distinct")


def test_real_subtypes_that_favour_a_sex_and_differ_in_signal_raise_no_alarm():
    cohort = simulated(None, subtypes=2, separation=3)
    first = cohort.clinical["true_subtype"] == "S1"
    female = first ^ (np.random.default_rng(0).random(160) < 0.12)
    clinical = cohort.clinical.assign(sex=female.map({True: "female", False: "male"}))
    mrna = cohort.layers["mrna"]
    raised = replace(mrna, values=mrna.analysed.add(2.0 * first, axis=0), scale="log")

    run = judged(replace(cohort, layers=cohort.layers | {"mrna": raised}, clinical=clinical))

    table = run.results.verdict.confounding.table.set_index("variable")
    assert (table.loc[["sex", "mean mRNA signal"], "q"] < 1e-6).all()
    assert run.summary["structure"] == "distinct" and not table["confounded"].any()


def test_mean_signal_is_an_alarm_where_no_other_layer_backs_it_up():
    table = judged(simulated("depth"), layers=["mrna"]).results.verdict.confounding.table

    assert list(table.loc[table["confounded"], "variable"]) == ["mean mRNA signal"]


def test_those_set_aside_keep_a_row_of_calls():
    twice = judged(simulated("duplicates", subtypes=2, separation=3)).subtypes
    cohort = simulated("normals", subtypes=2, separation=3)
    calls = judged(cohort).subtypes

    assert list(twice["subtype"][1::2]) == list(twice["subtype"][::2])
    assert list(twice["source"][:2]) == ["clustered", "predicted"]
    assert calls["subtype"].isna().equals(cohort.clinical["sample_type"].str.contains("Normal"))


@pytest.mark.parametrize(
    ("column", "tumour", "normal"),
    [("condition", "LUAD", "Normal"), ("is_tumor", 1, 0), ("diagnosis", "HCC", "Non-tumor liver")],
)
def test_normals_are_known_under_other_names(column, tumour, normal):
    cohort = simulated("normals")
    marked = cohort.clinical["sample_type"].str.contains("Normal")
    clinical = cohort.clinical.drop(columns="sample_type").assign(
        **{column: marked.map({False: tumour, True: normal})}
    )

    assert judged(replace(cohort, clinical=clinical)).summary["sizes"] == {"C1": (~marked).sum()}


def test_normal_as_a_subtype_or_a_finding_is_not_normal_tissue():
    cohort = simulated(None, subtypes=2, separation=3)
    subtype, anyone = cohort.clinical["true_subtype"] == "S1", np.arange(160) < 80
    clinical = cohort.clinical.assign(
        type=np.where(subtype, "Normal", "Basal"),
        karyotype=np.where(subtype, "normal", "complex"),
        cause_of_death=np.where(anyone, "Non-cancer", "Cancer"),
        sample_type=np.where(anyone, "Tumor with matched normal", "Tumor only"),
    )

    assert sum(judged(replace(cohort, clinical=clinical)).summary["sizes"].values()) == 160


def test_a_faint_second_layer_backs_a_split_up():
    cohort = simulated(None, subtypes=2, separation=3)
    faint = simulated(None, subtypes=2, separation=0.4).layers["methylation"]

    run = judged(replace(cohort, layers=cohort.layers | {"methylation": faint}))

    assert (run.summary["k"], run.summary["structure"]) == (2, "distinct")


def test_copy_number_subtypes_of_many_arms_are_distinct():
    random, patients = np.random.default_rng(0), [f"patient{n}" for n in range(120)]
    arms = random.choice([-0.6, 0.6], (2, 20))[np.arange(120) % 2] * (
        random.random((120, 20)) < 0.9
    )
    ratios = np.repeat(arms, 15, axis=1) + random.normal(0, 0.15, (120, 300))

    summary = judged({"cnv": pd.DataFrame(ratios, patients).add_prefix("G")}).summary

    assert (summary["k"], summary["structure"]) == (2, "distinct")


def test_sex_is_read_from_y_where_the_table_lacks_it():
    cohort = simulated("sex")

    run = judged({name: layer.values for name, layer in cohort.layers.items()})

    assert run.summary["k"] == 1
    assert {"XIST", "probe1"} <= set(run.results.discovery.embedding.sex_linked)


def test_the_genes_known_by_name_lie_on_x_or_y(shared_data):
    references = References(shared_data / "reference")
    genes = references.genes[references.genes["chrom"].str.fullmatch(r"chr(\d+|X|Y)")]
    layer = simulated(None).layers["mrna"]

    for system in ("symbol", "ensembl"):
        names = pd.Index(genes[system].dropna().unique())
        named = on_sex_chromosomes(layer, names, References())
        assert len(named) >= 8
        assert set(genes.loc[genes[system].isin(named), "chrom"]) == {"chrX", "chrY"}
    assert "AR" in on_sex_chromosomes(layer, pd.Index(["AR", "TP53"]), references)


def test_a_group_too_small_to_test_counts_neither_for_nor_against():
    random = np.random.default_rng(0)
    values = random.normal(size=(3, 100))[[0] * 15 + [1] * 15 + [2]] * 2 + random.normal(
        size=(31, 100)
    )
    mrna = pd.DataFrame(values, [f"patient{n:02}" for n in range(31)]).add_prefix("G")
    settings = {"k": 3, "autoencoder": "pca", "cluster": "hierarchical", "stop_after": "verdict"}

    run = omicsnet.fit_subtypes({"mrna": mrna}, **settings)

    assert run.summary["verdict"][0].startswith("C1 and C2 are distinct")
    assert "C3 is too small to test" in run.summary["verdict"][0]
    assert np.isnan(run.subtypes["confidence"].iloc[-1])
    assert run.results.verdict.replication.by_subtype.loc["C3"].isna().all()
