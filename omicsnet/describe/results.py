"""What the description of the subtypes finds.

Tables are tidy, with a plain index, unless a comment says otherwise. Subtypes and features are
strings. `q` is the Benjamini-Hochberg FDR, and "the rest" is every other described patient.
"""

from dataclasses import dataclass

import pandas as pd

TOP_MARKERS = 25
_COMMON = 0.5


@dataclass(frozen=True)
class Unavailable:
    """An analysis that could not run."""

    # One line: what it needs, and how to get it.
    reason: str


@dataclass(frozen=True)
class Markers:
    """The features that set each subtype apart."""

    # Every tested feature in every subtype against the rest: layer, feature, gene, subtype,
    # direction (up or down), mean, mean_rest, difference, effect (Cohen's d), p, q, anova_q,
    # differs_from (how many other subtypes, by Tukey's test), tukey_p (the largest against any of
    # them), marker. Within each layer and subtype markers come first, by falling absolute effect.
    table: pd.DataFrame
    # By subtype, then layer: the names of the top 25 markers, raised ones first.
    top: dict[str, dict[str, list[str]]]
    # By layer: z-scores of each subtype's leading markers, patients by features, in drawing order.
    heatmap: dict[str, pd.DataFrame]
    # Z-scores of the genes that the user named: patients by "GENE (layer)". May have no columns.
    named: pd.DataFrame
    # Patients by a few clinical columns, numeric or text, to draw above the heatmap.
    tracks: pd.DataFrame
    notes: tuple[str, ...] = ()


def strongest_markers(table: pd.DataFrame, count: int) -> pd.DataFrame:
    """Keep up to `count` markers each way, for each layer and subtype, in the table's order."""
    found = table[table["marker"]]
    return found.groupby(["layer", "subtype", "direction"]).head(count)


def with_gene(feature: str, gene: str) -> str:
    """Name a feature with its gene, as in `cg00000029 (RBL2)`, where its own name does not."""
    return feature if gene.upper() in ("", feature.upper()) else f"{feature} ({gene})"


@dataclass(frozen=True)
class Scores:
    """Some measures of each patient, compared between the subtypes."""

    # Patients by measures.
    values: pd.DataFrame
    # measure, subtype, patients, mean, mean_rest, median, effect (Cohen's d), log2_fold_change
    # (NaN unless the measure is a fraction or a count), p and q (against the rest), anova_p,
    # anova_q, significant. With one subtype, the comparisons are NaN.
    table: pd.DataFrame
    # Tukey's test: measure, first, second, difference, log2_fold_change, p, significant.
    pairs: pd.DataFrame
    # Where the values come from, as a sentence for a caption.
    source: str


@dataclass(frozen=True)
class Mutations:
    """Mutated genes by subtype."""

    layer: str
    # By rising p: gene, subtype, mutated, patients, frequency, frequency_rest, odds_ratio,
    # p (Fisher), q, significant.
    table: pd.DataFrame
    # Each pair of subtypes, by rising p: gene, first (where it is commoner), second, frequency,
    # frequency_second, p (Fisher), q, significant.
    pairs: pd.DataFrame
    # Patients by genes: 1 mutated, 0 not, NaN not sequenced. Both axes are in drawing order.
    oncoprint: pd.DataFrame
    # One measure, `mutated_genes`.
    burden: Scores
    # Which genes were tested, as a sentence.
    source: str
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class CopyNumber:
    """Gains and losses by subtype."""

    layer: str
    # In genome order: region (a cytoband such as 3q26.33, or an arm), chrom, start, end, subtype,
    # change (gain or loss), altered, patients, frequency, frequency_rest, odds_ratio, p (Fisher),
    # q, significant. Where genes cannot be placed, regions are genes and chrom is empty.
    table: pd.DataFrame
    # chrom and length, in genome order. Empty where the regions have no positions.
    chromosomes: pd.DataFrame
    # One measure, `fraction_altered`.
    burden: Scores
    # What was read and which threshold applied, as a sentence.
    source: str
    notes: tuple[str, ...] = ()


def enriched(table: pd.DataFrame) -> pd.DataFrame:
    """The alterations that are significantly more common in their subtype, strongest first."""
    common = table["significant"] & (table["frequency"] > table["frequency_rest"])
    return table[common].sort_values("p", kind="stable")


def marking_mutations(mutations: Mutations, count: int = 3) -> pd.DataFrame:
    """Each subtype's `count` most enriched mutations and `count` common ones, commonest first.

    A common one is carried by half of the subtype, and significantly less by some other subtype.
    It can be missed against the rest, where a sister subtype shares it. The columns are subtype,
    gene, frequency, second (that other subtype, or empty for the rest) and frequency_second.
    """
    rest = enriched(mutations.table).rename(columns={"frequency_rest": "frequency_second"})
    pairs = mutations.pairs.rename(columns={"first": "subtype"})
    common = pairs[pairs["significant"] & (pairs["frequency"] >= _COMMON)]
    parts = (rest.assign(second=""), common.drop_duplicates(["subtype", "gene"]))
    both = pd.concat(part.groupby("subtype").head(count) for part in parts)
    both = both.drop_duplicates(["subtype", "gene"]).reset_index(drop=True)
    both = both.sort_values("frequency", ascending=False, kind="stable")
    return both[["subtype", "gene", "frequency", "second", "frequency_second"]]


@dataclass(frozen=True)
class Enrichment:
    """GSEA, or over-representation."""

    # Best first within each subtype. Both have collection, gene_set, subtype, size, p, q,
    # significant and genes (the leading edge or the overlap, comma-separated).
    # GSEA adds es, nes and patient_q (from comparing the patients' scores for the set).
    # Over-representation adds direction, overlap, markers and fold_enrichment.
    table: pd.DataFrame
    source: str


@dataclass(frozen=True)
class Coexpression:
    """A network of each subtype's markers, correlated within subtypes."""

    # subtype, gene, module (M1, M2, ... by falling size), degree, effect, x, y (a layout).
    nodes: pd.DataFrame
    # subtype, first, second, correlation.
    edges: pd.DataFrame
    # subtype, module, size, hub, mean_correlation, mean_effect, genes, and its best gene set:
    # gene_set (empty where none passes the FDR), overlap, fold_enrichment, p, q.
    modules: pd.DataFrame
    source: str
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class TableOne:
    """Clinical variables by subtype."""

    # Text ready to print: variable, level, column (All, or a subtype), is_total, text.
    # `text` is "median (Q1 to Q3)" or "count (percent)".
    cells: pd.DataFrame
    # variable, kind (numeric or categorical), patients, test, effect_name, effect, p, q.
    tests: pd.DataFrame
    # The numbers behind the cells. counts: variable, level, subtype, count, share.
    counts: pd.DataFrame
    # Patients by the numeric variables.
    numeric: pd.DataFrame
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Agreement:
    """How the subtypes line up with existing labels."""

    # By falling index: label (a clinical column), patients, adjusted_rand, cramers_v, p, q.
    table: pd.DataFrame
    # For the flow diagram: label, level, subtype, count.
    flows: pd.DataFrame


@dataclass(frozen=True)
class Description:
    """Every analysis of one group of patients."""

    # The described patients' subtypes, and the subtypes in order.
    labels: pd.Series
    subtypes: tuple[str, ...]
    markers: Markers | Unavailable
    mutations: Mutations | Unavailable
    copy_number: CopyNumber | Unavailable
    # Measures: stromal, immune, estimate.
    estimate: Scores | Unavailable
    # Measures are cell types; each patient's fractions sum to 1.
    cell_fractions: Scores | Unavailable
    gsea: Enrichment | Unavailable
    over_representation: Enrichment | Unavailable
    # Measures are gene sets.
    pathway_scores: Scores | Unavailable
    coexpression: Coexpression | Unavailable
    table_one: TableOne | Unavailable
    agreement: Agreement | Unavailable
    # The same for the patients who were assigned from fewer layers; None where there are none.
    assigned: "Description | None" = None

    @property
    def both(self) -> list["Description"]:
        """This description, and that of the assigned patients where there is one."""
        return [self] if self.assigned is None else [self, self.assigned]

    @property
    def top_markers(self) -> dict[str, dict[str, list[str]]]:
        """By subtype, then layer: the top 25 markers, mutated genes or altered regions."""
        top: dict[str, dict[str, list[str]]] = {subtype: {} for subtype in self.subtypes}
        if isinstance(self.markers, Markers):
            top = {subtype: dict(found) for subtype, found in self.markers.top.items()}
        for part, key in ((self.mutations, ["gene"]), (self.copy_number, ["region", "change"])):
            if not isinstance(part, Unavailable):
                common = enriched(part.table)
                for subtype, found in top.items():
                    rows = common.loc[common["subtype"] == subtype, key].head(TOP_MARKERS)
                    found[part.layer] = [" ".join(row) for row in rows.to_numpy()]
        return top


@dataclass(frozen=True)
class Validation:
    """Whether a run's subtypes hold in another cohort."""

    validated: bool
    # A few plain sentences, the first beginning "Validated" or "Not validated".
    conclusion: str
    # One row per subtype: subtype, discovery_patients, discovery_share, patients, share,
    # concordance (the correlation of marker effects between the cohorts), null_concordance,
    # concordance_p, strength (the slope of that relation), discovery_in_group, in_group,
    # null_in_group, in_group_p, reproduced. The null columns are means over the null cohorts.
    table: pd.DataFrame
    # layer, feature, subtype, discovery_effect, effect (both Cohen's d against the rest).
    markers: pd.DataFrame
    # The chi-squared test that the two cohorts have the same subtype shares.
    shares_p: float
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Booster:
    """One library's boosted trees, on held-out patients."""

    # Over the held-out folds; one subtype against the rest, averaged over the subtypes.
    auc: float
    auc_sd: float
    # By subtype, from held-out probabilities: false_positive_rate, true_positive_rate.
    roc: dict[str, pd.DataFrame]
    # Mean absolute SHAP value of each feature that the trees use, largest first.
    importance: pd.Series
    # By subtype (only the second where there are two): held-out patients by its top features.
    shap: dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Drivers:
    """The features of one layer that boosted trees rely on."""

    layer: str
    # By name: `XGBoost`, `LightGBM`.
    boosters: dict[str, Booster]
    # Patients by every feature in `shap` or `follow_up`: the colours of a SHAP summary plot.
    values: pd.DataFrame
    # Indexed by top feature: subtype (the one it marks best), point_biserial, welch_t, welch_p,
    # and for a protein with a mapped gene: gene, pearson, pearson_p, gene_point_biserial,
    # gene_welch_p.
    follow_up: pd.DataFrame
    # The features of `values`, each with its gene where its own name does not give that.
    names: dict[str, str]


@dataclass(frozen=True)
class Panel:
    """The fewest features of one layer that assign the subtypes well."""

    layer: str
    # Indexed by size, on held-out patients: accuracy, accuracy_sd (over the folds),
    # balanced_accuracy.
    accuracy: pd.DataFrame
    # Balanced accuracy by guessing is 1/K; this is the accuracy of naming the largest subtype.
    chance: float
    # The chosen panel, in the order in which its features were picked from all patients.
    features: tuple[str, ...]
