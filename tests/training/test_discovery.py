from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency
from sklearn.metrics import adjusted_rand_score

from omicsnet.cohort.data import Cohort, Layer
from omicsnet.cohort.references import References
from omicsnet.errors import InputError
from omicsnet.evaluate.judge import judge
from omicsnet.evaluate.replication import refitting
from omicsnet.evaluate.sentences import on_structure
from omicsnet.runs.configure import train_settings
from omicsnet.runs.fit import fit_subtypes
from omicsnet.training.discover import discover, embed
from omicsnet.training.runtime import Runtime

PATIENTS = pd.Index([f"P{i:03}" for i in range(180)], name="sample")
TRUTH = pd.Series(np.repeat([0, 1, 2], [80, 60, 40]), PATIENTS)
GROUPS = np.eye(3)[TRUTH]
GRADIENTS = np.random.default_rng(9).standard_normal((180, 2))
NOTHING = np.zeros((180, 1))
SMALL_NETWORK = {"method": "khadirnaikar2023", "autoencoder.widths": [64, 16]}


def cohort_of(widths=(200, 100, 60), **factors):
    rng, layers = np.random.default_rng(0), {}
    for (name, own), width in zip(factors.items(), widths, strict=False):
        values = own @ rng.standard_normal((own.shape[1], width)) + rng.standard_normal(
            (180, width)
        )
        frame = pd.DataFrame(values.astype(np.float32), PATIENTS).add_prefix("f")
        layers[name] = Layer(name, name, frame, "log")
    return Cohort(layers, pd.DataFrame({"known": TRUTH.astype(str)}))


def alike(*factors):
    return cohort_of(**dict.fromkeys(("mrna", "mirna", "rppa"), np.hstack(factors)))


def quick(**overrides):
    cheap = {"cluster.resamples": 60, "cluster.max_k": 5}
    return train_settings(**cheap | overrides)


def found(cohort, **overrides):
    return discover(cohort, quick(**overrides)).clustering


def agreement(labels, truth=TRUTH):
    return adjusted_rand_score(*labels.align(truth, join="inner"))


@pytest.mark.parametrize(
    "cohort",
    [
        alike(GROUPS, 2 * GRADIENTS),
        cohort_of(mrna=np.hstack([GROUPS, 2 * GRADIENTS])),
        cohort_of((200, 20_000, 60), mrna=0.5 * GROUPS, methylation=NOTHING, rppa=0.5 * GROUPS),
    ],
    ids=["under gradients", "one layer", "wide noise"],
)
def test_planted_subtypes_are_found_and_named_by_size(cohort):
    clustering = found(cohort)

    assert (clustering.k, clustering.structure.kind) == (3, "distinct")
    assert (clustering.labels == "C" + (TRUTH + 1).astype(str)).mean() > 0.98


@pytest.mark.parametrize(
    ("others", "k", "structure"),
    [(GRADIENTS, 3, "suspect"), (NOTHING, 3, "suspect"), (GROUPS[:, :1], 2, "distinct")],
    ids=["beside gradients", "beside noise", "beside a shared split"],
)
def test_subtypes_of_one_layer_are_returned_only_where_no_others_are(others, k, structure):
    cohort = cohort_of(mrna=others, mirna=np.hstack([1.5 * GROUPS, others]), rppa=others)

    discovery = fit_subtypes(cohort, quick(stop_after="cluster")).discovery
    clustering = discovery.clustering

    assert (clustering.k, clustering.structure.kind) == (k, structure)
    assert agreement(clustering.labels, TRUTH.clip(upper=k - 1)) > 0.95
    assert "layers=[mirna]" in on_structure(clustering.structure, k, clustering)


@pytest.mark.parametrize("network", [{"kind": "masked"}, {"network_share": 0.9}])
@pytest.mark.parametrize("batches", [2, 3])
def test_one_layers_batch_does_not_come_back_through_a_network(network, batches):
    batch, shared = 3 * np.eye(batches)[np.arange(180) % batches], 0.6 * GROUPS
    cohort = cohort_of(mrna=np.hstack([shared, batch]), rppa=shared)

    assert agreement(found(cohort, k=3, autoencoder=network).labels) > 0.95


def test_noise_gives_one_group_but_a_fixed_k_is_honoured_and_judged():
    cohort, settings = alike(NOTHING), quick(k=3, verdict={"refits": 3, "seeds": 0})

    automatic, fixed = found(cohort), discover(cohort, settings)
    with refitting(fixed, settings, References(), Runtime()) as refits:
        verdict = judge(cohort, fixed.clustering.labels, fixed, settings, refits=refits)

    assert (automatic.k, automatic.structure.kind, set(automatic.labels)) == (1, "none", {"C1"})
    assert (fixed.clustering.k, verdict.structure.kind) == (3, "none")
    assert "do not replicate" in verdict.sentences["replication"]


def test_a_gradient_is_a_continuum_also_beside_a_common_mutation():
    cohort, rng = alike(GRADIENTS[:, :1]), np.random.default_rng(0)
    hits = rng.random((180, 12)) < np.where(GRADIENTS[:, :1] > 0, 0.95, 0.05)
    mutation = Layer(
        "mutation", "mutation", pd.DataFrame(hits * 1.0, PATIENTS).add_prefix("g"), "binary"
    )

    assert found(cohort).structure.kind == "continuum"
    with_mutation = replace(cohort, layers=cohort.layers | {"mutation": mutation})
    assert found(with_mutation).structure.kind == "continuum"


def test_the_verdict_credits_the_layers_that_carry_the_subtypes():
    cohort, settings = cohort_of(mrna=GROUPS, mirna=GROUPS, rppa=NOTHING), quick()
    discovery = discover(cohort, settings)

    with refitting(discovery, settings, References(), Runtime()) as refits:
        verdict = judge(cohort, discovery.clustering.labels, discovery, settings, refits=refits)

    assert verdict.sentences["structure"].startswith("The 3 subtypes are distinct")
    assert verdict.replication.resample_agreement > 0.98
    assert verdict.replication.by_patient.notna().all(axis=None)
    assert verdict.contribution.loc["rppa"].tolist() == pytest.approx([0, 1 / 3])
    assert verdict.contribution.loc["mrna", "accuracy"] > 0.98


def test_a_planted_batch_is_named_and_removing_it_uncovers_the_subtypes():
    batch = np.arange(180) % 3
    cohort = alike(0.4 * GROUPS, 3 * np.eye(3)[batch])
    cohort = replace(
        cohort,
        clinical=pd.DataFrame({"batch": batch.astype(str)}, PATIENTS),
        roles=replace(cohort.roles, technical=("batch",)),
    )
    settings = quick(k=2)
    discovery = discover(cohort, settings)

    verdict = judge(cohort, discovery.clustering.labels, discovery, settings)

    assert "batch" in verdict.sentences["confounding"]
    assert verdict.confounding.table.set_index("variable").loc["batch", "confounded"]
    assert agreement(found(cohort, prepare={"remove": ["batch"]}).labels) > 0.95


def test_subtypes_do_not_follow_missing_layers():
    cohort = alike(0.5 * GROUPS, GRADIENTS)
    hidden = np.random.default_rng(0).integers(6, size=180)
    layers = {n: v.subset(PATIENTS[hidden != i]) for i, (n, v) in enumerate(cohort.layers.items())}

    labels = found(replace(cohort, layers=layers), k=3).labels

    assert len(labels) == 180
    assert agreement(labels) > 0.95
    assert chi2_contingency(pd.crosstab(labels, hidden.clip(max=3))).pvalue > 0.01


@pytest.mark.parametrize("method", [{}, SMALL_NETWORK])
def test_seed_zero_gives_the_same_result_twice(method):
    first, second = (discover(alike(GRADIENTS), quick(k=4, seed=0, **method)) for _ in range(2))

    pd.testing.assert_frame_equal(first.embedding.coordinates, second.embedding.coordinates)
    pd.testing.assert_series_equal(first.clustering.labels, second.clustering.labels)


def test_the_papers_method_tries_every_k_and_can_skip_a_known_one():
    cohort = alike(GROUPS).subset(PATIENTS[:162])  # 145 train: the last batch is one patient

    lowest = discover(cohort, quick(**SMALL_NETWORK))
    skipping = found(
        cohort,
        **SMALL_NETWORK,
        **{"cluster.skip_if_repeats": "known", "cluster.repeat_threshold": 0.95},
    )

    assert lowest.embedding.histories["autoencoder"].loss_share < 0.9
    assert list(lowest.clustering.scores.index) == [2, 3, 4, 5]
    assert lowest.clustering.k == lowest.clustering.scores["pac"].idxmin()
    assert "repeats known" in skipping.skipped[3]
    assert skipping.k != 3


def test_a_network_that_learned_nothing_gives_no_subtypes_even_at_a_fixed_k():
    stalled = {"autoencoder.learning_rate": 1e-9, **SMALL_NETWORK}

    clustering = found(alike(GROUPS), k=3, **stalled)

    assert clustering.k == 1
    assert "learned nothing" in clustering.reason


@pytest.mark.parametrize("autoencoder", ["pca", "none"])
@pytest.mark.parametrize("cluster", ["kmeans", "hierarchical", "gmm"])
def test_the_comparisons_find_plain_subtypes(autoencoder, cluster):
    widths = {"autoencoder.widths": [10]} if autoencoder == "pca" else {}
    settings = train_settings(autoencoder=autoencoder, cluster=cluster, **widths)

    assert agreement(discover(alike(2 * GROUPS), settings).clustering.labels) > 0.95


def test_clinical_data_and_the_order_of_patients_and_features_play_no_part():
    cohort = alike(GRADIENTS)
    reversed_layers = {
        n: replace(v, values=v.values.iloc[::-1, ::-1]) for n, v in cohort.layers.items()
    }

    pd.testing.assert_series_equal(
        found(cohort, k=4).labels, found(Cohort(reversed_layers), k=4).labels
    )


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"k": 61}, "too large for 180 patients"),
        ({"prepare.remove": ["plate"]}, "'plate', which is not a clinical column"),
        ({"cluster.algorithm": "sklearn.cluster.DBSCAN"}, "neither n_clusters nor n_components"),
        ({"autoencoder.network": "nowhere.Network", **SMALL_NETWORK}, "cannot be imported"),
    ],
)
def test_impossible_settings_are_refused(overrides, message):
    with pytest.raises(InputError, match=message):
        found(alike(GROUPS), **overrides)


def test_a_list_of_features_cuts_the_layers_that_it_is_about(tmp_path):
    names = tmp_path / "genes.txt"
    names.write_text("\n".join(f"f{i}" for i in range(30)))
    settings = quick(features=str(names), features_in=["mrna"])

    embedding = embed(cohort_of(mrna=GROUPS, rppa=GROUPS), settings)

    assert [len(t.features) for t in embedding.embedder.transforms.values()] == [30, 100]
    assert "mrna: the list of features leaves 30 of 200." in embedding.notes
    with pytest.raises(InputError, match=r"features_in.*Choose from: rppa"):
        embed(cohort_of(rppa=GROUPS), replace(settings, features_in=["mrna"]))
