"""The Methods of judging, validating and characterising subtypes."""

from collections.abc import Iterator

from omicsnet.describe.results import (
    CopyNumber,
    Description,
    Markers,
    Mutations,
    Scores,
    Unavailable,
)
from omicsnet.evaluate.outcomes import MIN_AT_RISK, EndpointSurvival, Selection
from omicsnet.evaluate.results import Verdict
from omicsnet.evaluate.sentences import in_years
from omicsnet.report.contents import Contents
from omicsnet.settings.describe import DescribeSettings
from omicsnet.settings.train import TrainSettings
from omicsnet.wording import counted, endpoint_name, listed, percent, words

_CONFOUNDERS = {
    "missing layers": "the pattern of missing layers",
    "mean signal": "each layer's mean signal",
}


def evidence(contents: Contents, verdict: Verdict) -> Iterator[str]:
    """Say how structure, replication, recurrence and confounding were tested."""
    own = contents.settings.verdict
    if verdict.structure:
        yield (
            "To tell discrete subtypes from a continuum, we tested each pair for a gap in density "
            "along their cross-validated linear discriminant, in the space of a regularised "
            "multiset canonical correlation analysis [cca] of the layers. Patient counts at and "
            "between the two centroids were compared by a sign test, and against unimodal null "
            "data with the same covariance that were split by k-means. Subtypes were called "
            f"distinct if every testable pair had p ≤ {own.level:g} and no technical factor "
            "explained a gap."
        )
        embedded = contents.cohort.select(contents.settings.layers).layers.values()
        if len({layer.has_events for layer in embedded}) > 1:
            yield "Mutations and copy number entered this test only if no other layer had signal."
    if verdict.replication:
        kinds = {
            f"leaving out each of {own.refits} folds of the patients": own.refits,
            f"with {counted(own.seeds, 'other random seed')}": own.seeds,
        }
        network = contents.settings.autoencoder
        single = (
            network.encoder == "shared"
            and network.for_refit().ensemble_size < network.ensemble_size
        )
        how = " (with one network in place of the ensemble)" * single
        yield (
            f"Discovery was repeated from preprocessing onwards{how}, "
            f"{listed(kind for kind, count in kinds.items() if count)}. Agreement was measured by "
            "the adjusted Rand index [rand] and, for each subtype, the Jaccard index [jaccard]."
        )
    if verdict.recurrence:
        yield (
            "Each study was also left out in turn; the subtypes were rediscovered in the others, "
            "and tested in it by the correlation of their markers' effect sizes."
        )
    if verdict.confounding and len(table := verdict.confounding.table):
        names = table["kind"].map(_CONFOUNDERS).fillna(table["variable"].map(words)).unique()
        yield (
            f"We tested for confounding by {listed(names)}, using the chi-squared test and "
            "bias-corrected Cramér's V [cramer] for categorical variables and the Kruskal-Wallis "
            "test for continuous ones, with Benjamini-Hochberg correction [fdr]."
        )


def validation(settings: DescribeSettings) -> Iterator[str]:
    """Say how a run's subtypes were tested in another cohort."""
    yield (
        "For each subtype, we compared the effect sizes (Cohen's d) of the discovery markers "
        "between the cohorts by their uncentred correlation and slope, and computed the in-group "
        f"proportion [in_group]. P-values came from {settings.null_cohorts} null cohorts, in which "
        "the features were scrambled while their distributions and the correlation structure were "
        "kept, and which the same model assigned. A subtype counted as reproduced at p ≤ 0.05, a "
        "correlation of at least 0.6 and a slope of at least 1/3. Validation required that half "
        "of the patients be assigned, and that two or more reproduced subtypes hold 80% of those."
    )


def survival(contents: Contents, verdict: Verdict) -> Iterator[str]:
    """Say how the endpoints were compared."""
    results = list(verdict.prognosis.endpoints.values()) if verdict.prognosis else []
    if not (tested := [result for result in results if result.p is not None]):
        return
    own, first = contents.settings.prognosis, tested[0]
    names = _endpoints(tested)
    yield (
        f"We estimated {names} by the Kaplan-Meier method [kaplan], and compared the subtypes by "
        "the log-rank test, excluding patients without a time or a status."
    )
    if first.censored_at is not None:
        yield f"Follow-up was administratively censored at {in_years(first.censored_at)}."
    if few := [result for result in tested if result.test == "permutation"]:
        yield (
            f"As a subtype had fewer than {own.min_expected_events} events, the p-value for "
            f"{_endpoints(few)} came from up to {own.permutations:,} permutations."
        )
    if len(tested) > 1:
        yield "P-values were not corrected for the number of endpoints."
    if any(len(result.pairs) > 1 for result in tested):
        yield "Pairwise tests were corrected by the Benjamini-Hochberg method [fdr]."
    yield f"Medians were not reported where fewer than {MIN_AT_RISK} patients remained at risk."
    yield from _cox(tested, contents.settings)
    if verdict.selection:
        yield from _selection(verdict.selection, contents.settings)
    if contents.assigned_survival and contents.assigned_survival.by_input:
        yield "Survival was also compared in the patients who were assigned after discovery."


def _endpoints(results: list[EndpointSurvival]) -> str:
    return listed(endpoint_name(result.endpoint).lower() for result in results)


def _cox(tested: list[EndpointSurvival], settings: TrainSettings) -> Iterator[str]:
    first, adjusted = tested[0], dict[tuple[str, ...], list[EndpointSurvival]]()
    for result in tested:
        if result.adjusted:
            adjusted.setdefault(result.adjusted.adjusted_for, []).append(result)
    models = listed(
        listed(map(words, columns)) + f" ({_endpoints(own)})" * (len(own) < len(tested))
        for columns, own in adjusted.items()
    )
    yield (
        "Hazard ratios came from Cox regression [cox] with Efron's method for ties"
        f"{f', both unadjusted and, in complete cases, adjusted for {models}' * bool(adjusted)}. "
        "Proportional hazards were tested with scaled Schoenfeld residuals [proportional]."
    )
    if first.by_study is not None:
        but = ", except in the permutation test below" * (first.test == "selection")
        yield f"Log-rank tests and Cox models were stratified by study{but}."
    if horizons := [
        f"{in_years(result.restricted_means.horizon)} for {_endpoints([result])}"
        for result in tested
        if result.restricted_means
    ]:
        yield (
            f"Where that assumption failed (p < {settings.verdict.level:g}), we also compared "
            f"unadjusted restricted mean survival times [rmst], up to {listed(horizons)}."
        )
    if first.test != "selection" and any(result.concordance for result in tested):
        yield (
            "Harrell's C-index [harrell] of Cox models with and without the subtypes was "
            f"estimated by {settings.prognosis.folds}-fold cross-validation."
        )
    if first.strata:
        yield f"The log-rank test was repeated, stratified by {words(first.strata.column)}."
    if first.interaction:
        yield (
            f"The interaction of subtype with {words(first.interaction.column)} was assessed by a "
            "likelihood-ratio test."
        )


def _selection(selection: Selection, settings: TrainSettings) -> Iterator[str]:
    screen = settings.screen
    yield (
        "Because survival was used to select the latent features, these tests and hazard ratios "
        "are optimistic. We therefore report a permutation p-value, for which outcomes were "
        f"shuffled up to {screen.permutations:,} times and the selection and clustering repeated "
        f"each time, stopping after {screen.stop_after_exceeding} exceedances [sequential]."
    )
    if selection.held_out:
        yield (
            "A hazard ratio and Harrell's C-index [harrell] were also estimated in patients held "
            "out from the whole procedure, who were assigned to the nearest centroid."
        )
    if len(selection.independence):
        columns = listed(map(words, selection.independence.index))
        yield f"Independence from {columns} was assessed by the chi-squared test."
    if selection.controls:
        yield (
            "As a control, the selection and clustering were applied to the standardised "
            f"{listed(map(words, selection.controls))} features, with no autoencoder."
        )


def characterisation(contents: Contents) -> Iterator[str]:
    """Say how each subtype was compared with the rest."""
    if found := contents.description:
        settings = contents.settings.describe
        yield (
            "Each subtype was compared with all other patients. Unless stated otherwise, the false "
            f"discovery rate was controlled at {percent(settings.fdr)} by the Benjamini-Hochberg "
            "method [fdr]."
        )
        yield from _features(found, contents)
        yield from _expression(found, settings)
        if not isinstance(found.table_one, Unavailable):
            yield "Clinical variables were compared by the Kruskal-Wallis and chi-squared tests."
        if not isinstance(found.agreement, Unavailable):
            yield "Agreement with existing labels was measured by the adjusted Rand index [rand]."
        if contents.discovery and contents.discovery.clustering:
            yield "As the subtypes came from the same data, molecular p-values are descriptive."
    if boosters := {name for drivers in contents.drivers.values() for name in drivers.boosters}:
        yield (
            f"The {listed(map(words, contents.drivers))} features were ranked by SHAP values "
            f"[shap] of {listed(sorted(boosters))} classifiers, in "
            f"{contents.settings.drivers.folds}-fold cross-validation."
        )


def _features(found: Description, contents: Contents) -> Iterator[str]:
    settings = contents.settings.describe
    if isinstance(found.markers, Markers):
        moderated = " (moderated [moderated] for methylation)"
        has_probes = any(layer.kind == "methylation" for layer in contents.cohort.layers.values())
        yield (
            f"Markers had to be significant by ANOVA and by a t-test{moderated * has_probes}, have "
            f"an absolute Cohen's d of at least {settings.marker_effect:g}, and differ from more "
            "than half of the other subtypes by Tukey's test."
        )
    if isinstance(found.mutations, Mutations):
        kind = "driver gene" if "driver genes" in found.mutations.source else "gene"
        genes = counted(found.mutations.table["gene"].nunique(), f"recurrently mutated {kind}")
        yield f"Fisher's exact test was applied to {genes}, also between pairs of subtypes."
    if isinstance(found.copy_number, CopyNumber):
        threshold = f" (|log2 ratio| ≥ {settings.copy_number_threshold:g})"
        by_ratio = "log2 ratio" in found.copy_number.source
        regions = "genes" if found.copy_number.chromosomes.empty else "chromosomal regions"
        yield (
            f"Copy-number gains and losses{threshold * by_ratio} of "
            f"{found.copy_number.table['region'].nunique():,} {regions} were compared by Fisher's "
            f"exact test, at an uncorrected p ≤ {settings.copy_number_p:g}."
        )


def _expression(found: Description, settings: DescribeSettings) -> Iterator[str]:
    scores = []
    if isinstance(found.estimate, Scores):
        scores.append("stromal and immune scores from ESTIMATE [estimate]")
    if isinstance(fractions := found.cell_fractions, Scores):
        matrix = next((f"the {n}" for n in ("LM22", "TIL10") if n in fractions.source), "a custom")
        method = f"from CIBERSORT's support vector regression [cibersort] with {matrix} signature"
        scores.append(f"cell fractions {'computed separately' if settings.fractions else method}")
    if isinstance(found.pathway_scores, Scores):
        scores.append("pathway scores from single-sample GSEA [ssgsea]")
    if scores:
        yield f"We used ANOVA and Tukey's test to compare {listed(scores)}."
    if not isinstance(found.gsea, Unavailable):
        sets = found.gsea.table["gene_set"].drop_duplicates()
        kind = "MSigDB Hallmark gene set" if sets.str.startswith("HALLMARK_").all() else "gene set"
        yield (
            f"Gene set enrichment analysis [gsea] of {counted(len(sets), kind)} used genes ranked "
            f"by their t-statistic and {settings.permutations:,} random sets; a significant set "
            "also had to differ in its single-sample scores."
        )
    if not isinstance(found.over_representation, Unavailable):
        yield "Over-representation among the markers was assessed by the hypergeometric test."
    if not isinstance(found.coexpression, Unavailable):
        yield (
            "Co-expression modules were found by average-linkage clustering of the markers' "
            "within-subtype correlations."
        )
