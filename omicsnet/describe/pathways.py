"""Pathways: per-patient scores, GSEA, and over-representation of the markers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from omicsnet.cohort.references import References
from omicsnet.describe.genes import HOW_TO_GET, MISMATCH_SHARE, Expression
from omicsnet.describe.grouping import Grouping, comparable, compare_scores, needs_two_subtypes
from omicsnet.describe.inputs import gene_set_collections
from omicsnet.describe.results import Enrichment, Markers, Scores, Unavailable
from omicsnet.settings.describe import DescribeSettings
from omicsnet.stats.arrays import Bools, Ints
from omicsnet.stats.enrichment import gsea, single_sample_scores
from omicsnet.stats.fdr import benjamini_hochberg
from omicsnet.stats.groups import against_rest

NEEDS_EXPRESSION = "needs an mrna or protein layer for these patients: add one."
# Thousands of markers would make every set look unremarkable.
_MAX_MARKERS = 300


@dataclass(frozen=True, eq=False)
class MatchedSets:
    """The gene sets that have enough measured genes."""

    expression: Expression
    # collection, gene_set, size.
    names: pd.DataFrame
    members: list[Ints]
    source: str

    @cached_property
    def membership(self) -> Bools:
        """Sets by genes."""
        table = np.zeros((len(self.members), self.expression.values.shape[1]), dtype=bool)
        for row, members in zip(table, self.members, strict=True):
            row[members] = True
        return table

    def listed(self, genes: Ints) -> str:
        return ",".join(self.expression.values.columns.to_numpy()[genes])

    def overlaps(self, genes: Ints) -> pd.DataFrame:
        """The hypergeometric test of these genes in each set, among all measured genes."""
        hits, universe = self.membership[:, genes], self.membership.shape[1]
        overlap, sizes = hits.sum(axis=1), self.names["size"]
        p = hypergeom.sf(overlap - 1, universe, sizes, len(genes))
        table = self.names.assign(
            overlap=overlap,
            fold_enrichment=overlap / len(genes) / (sizes / universe),
            p=p,
            q=benjamini_hochberg(p),
            genes=[self.listed(genes[row]) for row in hits],
        )
        return table[overlap > 0].sort_values("p", kind="stable")


def match_sets(
    expression: Expression | None, settings: DescribeSettings, references: References
) -> MatchedSets | Unavailable:
    """Keep the gene sets that have a testable number of measured genes."""
    if expression is None:
        return Unavailable(f"Pathway analysis {NEEDS_EXPRESSION}")
    collections = gene_set_collections(settings, references)
    sets = {(c, name): genes for c, found in collections.items() for name, genes in found.items()}
    if not sets:
        return Unavailable(f"Pathway analysis needs a GMT file such as Hallmark: {HOW_TO_GET}.")
    low, high = settings.set_size
    measured = {key: expression.members(genes) for key, genes in sets.items()}
    largest = min(high, expression.values.shape[1] - 1)
    kept = {key: found for key, found in measured.items() if low <= len(found) <= largest}
    both_names = expression.contrast_names(next(iter(sets.values())))
    if not kept:
        sizes = [len(found) for found in measured.values()]
        return Unavailable(
            f"No gene set could be tested: each needs {low} to {high} measured genes "
            f"(describe.set_size), and they have {min(sizes)} to {max(sizes)}. {both_names}"
        )
    names = pd.DataFrame(list(kept), columns=["collection", "gene_set"])
    names["size"] = [len(found) for found in kept.values()]
    share = sum(map(len, measured.values())) / sum(map(len, sets.values()))
    source = (
        f"{len(kept):,} of the {len(sets):,} sets in {', '.join(collections)} were tested; "
        f"{expression.layer.name} measures {share:.1%} of their genes."
    )
    if share < MISMATCH_SHARE:
        source += f" That is too few to rule any pathway out. {both_names}"
    return MatchedSets(expression, names, list(kept.values()), source)


def score_pathways(sets: MatchedSets, grouping: Grouping, settings: DescribeSettings) -> Scores:
    """Score each patient on each set by ssGSEA, and compare the subtypes."""
    values, names = sets.expression.values, sets.names
    scores = single_sample_scores(values.to_numpy(), sets.members) / values.shape[1]
    is_repeated = names["gene_set"].duplicated(keep=False)
    measures = names["gene_set"].mask(is_repeated, names["collection"] + ":" + names["gene_set"])
    frame = pd.DataFrame(scores, values.index, measures.to_numpy())
    source = f"Single-sample GSEA. {sets.source}"
    return compare_scores(frame, grouping, source=source, fdr=settings.fdr)


def rank_pathways(
    sets: MatchedSets, scores: Scores, grouping: Grouping, settings: DescribeSettings, seed: int
) -> Enrichment | Unavailable:
    """GSEA of each subtype against the rest, on genes ranked by their t statistic.

    Random gene sets ignore that a pathway's genes move together, so GSEA alone finds pathways
    even for random labels. A set is significant only if the patients' own scores differ too.
    """
    values = sets.expression.values
    if not grouping.can_compare(values.index):
        return needs_two_subtypes("GSEA", sets.expression.layer.name)
    moments = grouping.moments(values)
    statistics = np.nan_to_num(against_rest(moments).t, posinf=1e3, neginf=-1e3)
    is_tested = comparable(moments)[:, 0] == 1
    tables = []
    for code in np.flatnonzero(is_tested):
        subtype, rng = grouping.subtypes[code], np.random.default_rng(seed)
        found = gsea(statistics[code], sets.members, permutations=settings.permutations, rng=rng)
        patients = scores.table[scores.table["subtype"] == subtype]
        patient_q, agrees = (
            patients["q"].to_numpy(),
            patients["effect"].to_numpy() * found.score > 0,
        )
        table = sets.names.assign(
            subtype=subtype,
            es=found.score,
            nes=found.normalised,
            p=found.p,
            q=found.q,
            patient_q=patient_q,
            significant=(np.maximum(found.q, patient_q) <= settings.fdr) & agrees,
            genes=[sets.listed(edge) for edge in found.leading_edges],
        )
        tables.append(table.iloc[np.lexsort((-table["nes"].abs(), ~table["significant"]))])
    source = (
        f"GSEA of each subtype against the rest, with {settings.permutations:,} random gene sets. "
        f"A significant set also differs in the patients' own scores. {sets.source}"
    )
    return Enrichment(pd.concat(tables, ignore_index=True), source)


def marker_genes(markers: Markers, expression: Expression) -> pd.DataFrame:
    """Return the layer's rows of the marker table, with each one's `column` in `expression`."""
    table = markers.table
    table = table[table["marker"] & (table["layer"] == expression.layer.name)]
    table = table.assign(column=expression.features.get_indexer(table["feature"]))
    return table[table["column"] >= 0]


def find_over_represented(
    sets: MatchedSets, markers: Markers | Unavailable, settings: DescribeSettings
) -> Enrichment | Unavailable:
    """Test each subtype's raised and lowered markers in each set."""
    if isinstance(markers, Unavailable):
        return markers
    tables = []
    found = marker_genes(markers, sets.expression)
    for (subtype, direction), rows in found.groupby(["subtype", "direction"], sort=False):
        genes = rows["column"].to_numpy()[:_MAX_MARKERS]
        table = sets.overlaps(genes)
        tables.append(table.assign(subtype=subtype, direction=direction, markers=len(genes)))
    if not any(len(table) for table in tables):
        return Unavailable(
            f"Over-representation needs {sets.expression.layer.name} markers that belong to a gene "
            "set, and there are none. describe.marker_effect and describe.fdr admit more."
        )
    table = pd.concat(tables, ignore_index=True)
    table["significant"] = table["q"] <= settings.fdr
    table = table.iloc[np.lexsort((table["p"], pd.factorize(table["subtype"])[0]))]
    source = (
        f"The hypergeometric test of up to {_MAX_MARKERS} raised and {_MAX_MARKERS} lowered "
        f"markers of each subtype, among all measured genes. {sets.source}"
    )
    return Enrichment(table.reset_index(drop=True), source)
