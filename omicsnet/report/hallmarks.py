"""What marks a subtype, in a few words."""

import pandas as pd

from omicsnet.describe.results import Agreement, CopyNumber, Description, Markers, Mutations
from omicsnet.wording import listed, words

# An alteration marks a subtype if most of its patients have it, and a share of the rest that is
# this much smaller. The lack of a mutation must stand out more.
_MOST, _MARGIN, _WILD_TYPE_MARGIN = 0.5, 0.3, 2 / 3
# An arm is named in place of its bands where this share of them mark the subtype.
_WHOLE_ARM = 0.8
_MOST_NAMED = 2
# The adjusted Rand indices at which a clinical label resembles the subtypes without being them,
# and the share of a subtype that one level must have.
_RESEMBLES, _MOSTLY = (0.2, 0.999), 0.8
_LEVELS = {"up": "high", "down": "low"}


def hallmarks(description: Description, subtype: str) -> list[str]:
    """Return phrases such as "loss of 1p and 19q": alterations, clearest first, then markers."""
    alterations = []
    if isinstance(description.mutations, Mutations):
        table = description.mutations.table
        rows, form = _typical(table, subtype), "{} mutations"
        if rows.empty:
            intact = table.assign(**(1 - table[["frequency", "frequency_rest"]]))
            rows, form = _typical(intact, subtype, _WILD_TYPE_MARGIN), "wild-type {}"
        if len(rows):
            genes = listed(rows["gene"].head(_MOST_NAMED))
            alterations.append((rows["margin"].max(), form.format(genes)))
    if isinstance(description.copy_number, CopyNumber):
        table = description.copy_number.table
        if len(rows := _typical(table, subtype)):
            alterations.append((rows["margin"].max(), _copy_number(rows, table)))
    phrases = [phrase for _, phrase in sorted(alterations, reverse=True)]
    if isinstance(description.markers, Markers):
        phrases += _markers(description.markers.table, subtype)
    return phrases


def known_label(description: Description, subtype: str) -> str:
    """Return, for example, "95% Basal by pam50", if the subtype is mostly of one known class."""
    if not isinstance(agreement := description.agreement, Agreement):
        return ""
    labels = agreement.table.loc[agreement.table["adjusted_rand"].between(*_RESEMBLES), "label"]
    rows = agreement.flows[agreement.flows["label"].isin(labels[:1])]
    rows = rows[rows["subtype"] == subtype]
    for row in rows.nlargest(1, "count").itertuples():
        if row.count and (share := row.count / rows["count"].sum()) >= _MOSTLY:
            source = "" if row.label == "subtype" else f" by {words(row.label)}"
            return f"{share:.0%} {row.level}{source}"
    return ""


def _typical(table: pd.DataFrame, subtype: str, margin: float = _MARGIN) -> pd.DataFrame:
    rows = table[(table["subtype"] == subtype) & table["significant"]]
    rows = rows.assign(margin=rows["frequency"] - rows["frequency_rest"])
    rows = rows[(rows["frequency"] > _MOST) & (rows["margin"] >= margin)]
    return rows.sort_values("margin", ascending=False, kind="stable")


def _arms(regions: pd.Series) -> pd.Series:
    return regions.str.replace(r"^([\dXY]+[pq]).*", r"\1", regex=True)


def _copy_number(typical: pd.DataFrame, table: pd.DataFrame) -> str:
    tested = _arms(table["region"].drop_duplicates()).value_counts()
    by_change: dict[str, list[str]] = {}
    groups = typical.groupby(["change", _arms(typical["region"])], sort=False, observed=True)
    for (change, arm), rows in list(groups)[:_MOST_NAMED]:
        whole = len(rows) > 2 and len(rows) >= _WHOLE_ARM * tested[arm]
        by_change.setdefault(change, []).append(arm if whole else rows["region"].iloc[0])
    return listed(f"{change} of {listed(places)}" for change, places in by_change.items())


def _markers(table: pd.DataFrame, subtype: str) -> list[str]:
    """Name the strongest markers of one layer. A probe's number tells a clinician nothing."""
    rows = table[table["marker"] & (table["subtype"] == subtype)]
    if rows.empty:
        return []
    probe = rows["feature"].str.fullmatch(r"cg\d{8}")
    rows = rows.assign(
        name=rows["feature"].mask(probe & (rows["gene"] != ""), rows["gene"]),
        probe=probe,
        weakness=-rows["effect"].abs(),
    ).sort_values(["probe", "weakness"])
    layer, direction = rows[["layer", "direction"]].iloc[0]
    names = rows.loc[(rows["layer"] == layer) & (rows["direction"] == direction), "name"]
    return [f"{_LEVELS[direction]} {listed(names.unique()[:_MOST_NAMED])} ({words(layer)})"]
