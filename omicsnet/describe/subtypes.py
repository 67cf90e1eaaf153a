"""Every analysis of a set of subtypes, in one call."""

from dataclasses import replace

import pandas as pd

from omicsnet.cohort.data import Cohort
from omicsnet.cohort.references import References
from omicsnet.describe import pathways
from omicsnet.describe.clinical import compare_labels, make_table_one
from omicsnet.describe.coexpression import find_modules
from omicsnet.describe.copy_number import describe_copy_number
from omicsnet.describe.genes import gene_expression
from omicsnet.describe.grouping import Grouping
from omicsnet.describe.markers import find_markers
from omicsnet.describe.microenvironment import cell_fractions, estimate_scores
from omicsnet.describe.mutations import describe_mutations
from omicsnet.describe.results import Description, Enrichment, Scores, Unavailable
from omicsnet.settings.describe import DescribeSettings
from omicsnet.stats.categories import natural_order


def describe_subtypes(
    cohort: Cohort,
    labels: pd.Series,
    settings: DescribeSettings,
    references: References,
    *,
    assigned: pd.Series | None = None,
    seed: int = 0,
) -> Description:
    """Describe the patients in `labels` and, apart from them, those in `assigned`.

    Each analysis uses the patients who have its data, and is `Unavailable` if it cannot run.
    Where the subtypes were made from these same data, the p-values are descriptive only.
    """
    own = labels.dropna().astype(str)
    others = own[:0] if assigned is None else assigned.dropna().astype(str)
    others = others[~others.index.isin(own.index)]
    subtypes = tuple(natural_order([*own, *others]))
    description = _describe(cohort, Grouping.of(own, subtypes), settings, references, seed)
    if others.empty:
        return description
    grouping = Grouping.of(others, subtypes)
    beside = _describe(cohort, grouping, settings, references, seed, like=description)
    return replace(description, assigned=beside)


def _describe(
    cohort: Cohort,
    grouping: Grouping,
    settings: DescribeSettings,
    references: References,
    seed: int,
    like: Description | None = None,
) -> Description:
    markers = find_markers(cohort, grouping, settings, references, like.markers if like else None)
    expression = gene_expression(cohort, grouping)
    sets = pathways.match_sets(expression, settings, references)
    scores: Scores | Unavailable
    ranked: Enrichment | Unavailable
    over_represented: Enrichment | Unavailable
    if isinstance(sets, Unavailable):
        scores = ranked = over_represented = sets
    else:
        scores = pathways.score_pathways(sets, grouping, settings)
        ranked = pathways.rank_pathways(sets, scores, grouping, settings, seed)
        over_represented = pathways.find_over_represented(sets, markers, settings)
    return Description(
        labels=grouping.labels,
        subtypes=grouping.subtypes,
        markers=markers,
        mutations=describe_mutations(
            cohort, grouping, settings, references, like.mutations if like else None
        ),
        copy_number=describe_copy_number(cohort, grouping, settings, references),
        estimate=estimate_scores(expression, grouping, settings, references),
        cell_fractions=cell_fractions(cohort, expression, grouping, settings, references),
        gsea=ranked,
        over_representation=over_represented,
        pathway_scores=scores,
        coexpression=find_modules(expression, markers, sets, grouping, settings),
        table_one=make_table_one(cohort, grouping),
        agreement=compare_labels(cohort, grouping),
    )
