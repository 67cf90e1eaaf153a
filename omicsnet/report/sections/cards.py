"""A card for each subtype."""

from collections.abc import Iterator

import pandas as pd

from omicsnet.describe.results import (
    Agreement,
    CopyNumber,
    Enrichment,
    Markers,
    Mutations,
    enriched,
    marking_mutations,
    strongest_markers,
    with_gene,
)
from omicsnet.evaluate.outcomes import EndpointSurvival
from omicsnet.evaluate.sentences import median_text
from omicsnet.report.blocks import Block, Card, Table, Text
from omicsnet.report.charts.survival import ratio_text
from omicsnet.report.contents import Contents
from omicsnet.report.palette import Palette
from omicsnet.wording import counted, endpoint_name, heading, set_name

_LISTED, _EACH_WAY = 3, 2
_ONE_GROUP = (
    "Markers, mutations, pathways, the other comparisons and the assay table need at least two "
    "subtypes. A fixed K, such as k=2, describes a split and still judges it."
)
_ARROWS = {"up": "↑", "down": "↓"}


def _of(subtype: str, table: pd.DataFrame) -> pd.DataFrame:
    return table[table["subtype"] == subtype]


def _nothing(subtype: str, table: pd.DataFrame) -> list[str]:
    tested = _of(subtype, table)["p"].notna().any()
    return ["None stands out" if tested else "Too few patients to compare"]


def _outcome(subtype: str, survival: EndpointSurvival, palette: Palette) -> list[str]:
    if subtype not in survival.groups.index:
        return ["No follow-up"]
    events = counted(int(survival.groups.at[subtype, "events"]), "event")
    lines = [f"Median {median_text(survival, subtype)}; {events}"]
    if model := survival.adjusted or survival.unadjusted:
        terms = model.terms[model.terms["column"] == "subtype"]
        name = "Adjusted hazard ratio" if model.adjusted_for else "Hazard ratio"
        caveat = "" if survival.optimistic_p is None else " (optimistic)"
        for term in terms[terms["level"] == subtype].itertuples():
            ratio = ratio_text(term.hazard_ratio, term.lower, term.upper)
            lines.append(f"{name} against {palette.names[term.reference]}: {ratio}{caveat}")
        if (terms["reference"] == subtype).any():
            lines.append("The reference for hazard ratios")
    return lines


def _markers(subtype: str, markers: Markers) -> list[str]:
    rows = strongest_markers(_of(subtype, markers.table), _EACH_WAY)
    return [
        f"{heading(layer)}: "
        + ", ".join(with_gene(m.feature, m.gene) + _ARROWS[m.direction] for m in best.itertuples())
        for layer, best in rows.groupby("layer", sort=False, observed=True)
    ] or _nothing(subtype, markers.table)


def _alteration(name: str, frequency: float, others: str, frequency_there: float) -> str:
    return f"{name} {frequency:.0%} ({others} {frequency_there:.0%})"


def _mutations(subtype: str, mutations: Mutations, palette: Palette) -> list[str]:
    return [
        _alteration(m.gene, m.frequency, palette.names.get(m.second, "rest"), m.frequency_second)
        for m in _of(subtype, marking_mutations(mutations, _LISTED)).itertuples()
    ] or _nothing(subtype, mutations.table)


def _copy_number(subtype: str, copy_number: CopyNumber) -> list[str]:
    rows = enriched(_of(subtype, copy_number.table))
    # Neighbouring bands tell one story, so each arm is named once.
    arms = rows["region"].str.replace(r"^([\dXY]+[pq]).*", r"\1", regex=True)
    return [
        _alteration(f"{row.region} {row.change}", row.frequency, "rest", row.frequency_rest)
        for row in rows[~arms.duplicated()].head(_LISTED).itertuples()
    ] or _nothing(subtype, copy_number.table)


def _pathways(subtype: str, gsea: Enrichment) -> list[str]:
    rows = _of(subtype, gsea.table[gsea.table["significant"]])
    rows = rows.loc[rows["nes"].abs().nlargest(_LISTED).index]
    return [
        f"{set_name(row.gene_set)}{_ARROWS['up' if row.nes > 0 else 'down']}"
        for row in rows.itertuples()
    ] or _nothing(subtype, gsea.table)


def _commonest_label(subtype: str, agreement: Agreement) -> list[str]:
    rows = _of(
        subtype, agreement.flows[agreement.flows["label"].isin(agreement.table["label"][:1])]
    )
    return [
        f"{row.count / rows['count'].sum():.0%} {row.level} ({row.label})"
        for row in rows[rows["count"] > 0].nlargest(1, "count").itertuples()
    ]


def _stability(subtype: str, contents: Contents) -> list[str]:
    lines = []
    replication = contents.verdict.replication if contents.verdict else None
    if replication and subtype in replication.by_subtype.index:
        overlap = replication.by_subtype.loc[subtype].dropna()
        if len(overlap):
            lines.append("Overlap " + ", ".join(f"{v:.2f} across {k}" for k, v in overlap.items()))
    clustering = contents.discovery.clustering if contents.discovery else None
    if clustering and clustering.consensus is not None and clustering.k > 1:
        lines.append(
            f"Mean consensus {clustering.confidence[clustering.labels == subtype].mean():.2f}"
        )
    if contents.validation:
        own = _of(subtype, contents.validation.table)
        failed = "Not reproduced" if own["concordance"].notna().any() else "Not tested"
        lines.append(f"{'Reproduced' if own['reproduced'].any() else failed} in this cohort")
    return lines


def _facts(subtype: str, contents: Contents, palette: Palette) -> dict[str, list[str]]:
    facts = {}
    if contents.assigned is not None and len(contents.assigned):
        count = int((contents.assigned == subtype).sum())
        facts["From fewer layers"] = [counted(count, "more patient")]
    prognosis = contents.verdict.prognosis if contents.verdict else None
    for name, survival in list(prognosis.endpoints.items())[:1] if prognosis else ():
        facts[endpoint_name(name)] = _outcome(subtype, survival, palette)
    if (found := contents.description) and len(palette.names) > 1:
        if isinstance(found.agreement, Agreement):
            facts["Commonest label"] = _commonest_label(subtype, found.agreement)
        if isinstance(found.markers, Markers):
            facts["Top markers"] = _markers(subtype, found.markers)
        if isinstance(found.mutations, Mutations):
            facts["Mutations"] = _mutations(subtype, found.mutations, palette)
        if isinstance(found.copy_number, CopyNumber):
            facts["Copy number"] = _copy_number(subtype, found.copy_number)
        if isinstance(found.gsea, Enrichment):
            facts["Pathways"] = _pathways(subtype, found.gsea)
    facts["Stability"] = _stability(subtype, contents)
    return {topic: lines for topic, lines in facts.items() if lines}


def card_blocks(contents: Contents, palette: Palette) -> Iterator[Block]:
    """Yield each subtype's card, and the table of sizes."""
    if contents.labels is None:
        return
    sizes = contents.labels.value_counts().reindex(list(palette.names), fill_value=0)
    shares = sizes / max(sizes.sum(), 1)
    for subtype, name in palette.names.items():
        facts = _facts(subtype, contents, palette)
        yield Card(name, palette.colours[subtype], int(sizes[subtype]), shares[subtype], facts)
    if len(sizes) == 1:
        yield Text(_ONE_GROUP, "missing")
    rows = pd.DataFrame({"patients": sizes, "share": shares, "colour": palette.colours})
    yield Table(
        "subtype_sizes", "Sizes and colours", rows.reset_index(names="subtype"), show="file"
    )
    settings = contents.settings.report
    asked = {*settings.names, *settings.order, *settings.colours}
    if unknown := sorted(asked - {*palette.names, *palette.names.values()}):
        yield Text(f"The report's settings name {', '.join(unknown)}: no such subtype.", "warning")
