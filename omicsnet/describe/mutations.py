"""Mutations by subtype."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from omicsnet.cohort.cells import examples
from omicsnet.cohort.data import Cohort
from omicsnet.cohort.references import References
from omicsnet.describe.genes import HOW_TO_MAP, first_layer, gene_symbols
from omicsnet.describe.grouping import MIN_PATIENTS, Grouping, compare_frequencies, compare_scores
from omicsnet.describe.inputs import driver_genes
from omicsnet.describe.results import Mutations, Unavailable
from omicsnet.settings.describe import DescribeSettings
from omicsnet.stats.contingency import fisher_exact
from omicsnet.stats.fdr import benjamini_hochberg

_ONCOPRINT_GENES = 20
# The oncoprint leaves room for the commonest genes, whether or not they differ.
_ONCOPRINT_SIGNIFICANT = 15


def describe_mutations(
    cohort: Cohort,
    grouping: Grouping,
    settings: DescribeSettings,
    references: References,
    like: Mutations | Unavailable | None = None,
) -> Mutations | Unavailable:
    """With `like`, the oncoprint has the same genes as that one's."""
    layer = first_layer(cohort, grouping, "mutation")
    if layer is None:
        return Unavailable(
            "Mutations need a mutation layer for these patients: add a MAF, "
            "or a table of 0 and 1 named mutation."
        )
    mutated = grouping.within(layer.values > 0)
    # Genes that the user listed are tested however rare they are.
    share = 0 if settings.drivers else settings.min_mutated_share
    least = max(MIN_PATIENTS, int(np.ceil(share * len(mutated))))
    # Where features share a gene, the one mutated most often stands for it.
    totals = mutated.sum().sort_values(ascending=False, kind="stable")
    symbols = gene_symbols(layer)[totals.index].drop_duplicates()
    genes = symbols[totals[symbols.index] >= least]
    if genes.empty:
        return Unavailable(
            f"Mutations need a gene that is mutated in {least} or more of these patients. "
            f"describe.min_mutated_share lowers that, down to {MIN_PATIENTS}."
        )

    notes, which = [], "recurrent genes"
    if drivers := driver_genes(settings, references):
        listed = genes[genes.str.upper().isin({gene.upper() for gene in drivers})]
        if listed.empty:
            notes.append(
                f"No driver gene ({examples(drivers)}) is among the recurrent genes "
                f"({examples(genes)}), so those were tested. {HOW_TO_MAP}"
            )
        else:
            genes, which = listed, "driver genes"

    def events(names: Iterable[str]) -> pd.DataFrame:
        """Patients by these genes: 1, 0, or NaN where not sequenced."""
        features = pd.Series(symbols.index, symbols)[list(names)]
        values = grouping.within(layer.values[features])
        return np.sign(values).set_axis(features.index.tolist(), axis=1)

    table = compare_frequencies(events(genes), grouping, "gene")
    table = table.rename(columns={"altered": "mutated"})
    table["q"] = benjamini_hochberg(table["p"])
    table["significant"] = table["q"] <= settings.fdr
    table = table.sort_values(["p", "mutated"], ascending=[True, False], ignore_index=True)

    # Patients on a larger gene panel would otherwise seem to have more mutations.
    common = grouping.within(layer.values.notna()).all()
    counts = mutated.loc[:, common].sum(axis=1).to_frame("mutated_genes")
    burden = compare_scores(
        counts,
        grouping,
        source=f"Mutated genes per patient, of the {common.sum():,} that were sequenced in "
        "everyone; tested as log(1 + count).",
        fdr=settings.fdr,
        min_log2_fold_change=0,
        tested=np.log1p(counts),
    )
    if burden.table["significant"].any():
        notes.append("The burden differs between subtypes, and long genes follow it by chance.")
    source = (
        f"Fisher's test of each subtype against the rest, in {len(genes):,} {which} that are "
        f"mutated in at least {least} of {len(mutated):,} patients; q ≤ {settings.fdr:g}."
    )
    shown = _leading_genes(genes, table)
    if isinstance(like, Mutations):
        shown = [gene for gene in like.oncoprint if gene in symbols.array] or shown
    oncoprint = _staircase(events(shown), grouping)
    pairs = _compare_pairs(table, settings.fdr)
    return Mutations(layer.name, table, pairs, oncoprint, burden, source, tuple(notes))


def _compare_pairs(table: pd.DataFrame, fdr: float) -> pd.DataFrame:
    """Fisher's test of each gene between each two subtypes."""
    counts = table.dropna(subset="p")[["gene", "subtype", "mutated", "patients", "frequency"]]
    counts = counts.sort_values("frequency", ascending=False, kind="stable", ignore_index=True)
    counts["rank"] = counts.index
    pairs = counts.merge(counts, on="gene", suffixes=("", "_second")).query("rank < rank_second")
    a, b, c, d = pairs[["mutated", "patients", "mutated_second", "patients_second"]].to_numpy().T
    p = fisher_exact(a, b - a, c, d - c)
    q = benjamini_hochberg(p)
    pairs = pairs.rename(columns={"subtype": "first", "subtype_second": "second"})
    pairs = pairs[["gene", "first", "second", "frequency", "frequency_second"]]
    return pairs.assign(p=p, q=q, significant=q <= fdr).sort_values("p", ignore_index=True)


def _leading_genes(commonest: pd.Series, table: pd.DataFrame) -> list[str]:
    """Choose the genes that differ most and then the commonest, and list them by frequency."""
    differing = table.loc[table["significant"], "gene"].unique()[:_ONCOPRINT_SIGNIFICANT]
    chosen = list(dict.fromkeys([*differing, *commonest]))[:_ONCOPRINT_GENES]
    return [gene for gene in commonest if gene in chosen]


def _staircase(events: pd.DataFrame, grouping: Grouping) -> pd.DataFrame:
    """Sort each subtype's patients by the first gene, then by the second, and so on."""
    keys = -events.fillna(0).to_numpy().T[::-1]
    return events.iloc[np.lexsort((*keys, grouping.codes(events.index)))]
