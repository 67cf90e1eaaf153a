"""Gains and losses along the genome, by subtype."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from omicsnet.cohort.cells import examples
from omicsnet.cohort.cytobands import band_means, cytobands
from omicsnet.cohort.data import Cohort, Genome, Layer
from omicsnet.cohort.references import References
from omicsnet.cohort.scales import CALL_SCALES
from omicsnet.describe.genes import HOW_TO_GET, first_layer, gene_symbols
from omicsnet.describe.grouping import Grouping, compare_frequencies, compare_scores
from omicsnet.describe.results import CopyNumber, Unavailable
from omicsnet.settings.describe import DescribeSettings
from omicsnet.stats.arrays import Floats, Ints
from omicsnet.stats.fdr import benjamini_hochberg
from omicsnet.stats.groups import divide

# A cytoband or an arm within a feature's name, as in "3q26.33", "8p" or "Amp 11q13.3".
_BAND = r"(?<![A-Za-z0-9])(?:chr)?((?:\d{1,2}|[XY])[pq](?:\d+(?:\.\d+)?)?)(?![A-Za-z0-9])"
# The share by which a band's gained genes must outnumber its lost ones, or the reverse.
_CALL_THRESHOLD = 0.5
_MAX_UNPLACED = 2000


@dataclass(frozen=True, eq=False)
class Regions:
    """Copy number by region of the genome, from segments, bands or genes."""

    # Patients by regions: log2 ratios, or mean calls.
    values: pd.DataFrame
    # Indexed by region: chrom, start and end. None where the features cannot be placed.
    places: pd.DataFrame | None
    source: str
    notes: tuple[str, ...] = ()


def _bands(genome: Genome) -> pd.DataFrame:
    bands = cytobands(genome).set_index("band")[["chrom", "start", "end"]]
    # Chromosome Y follows sex.
    return bands[bands["chrom"] != "chrY"]


def _named_bands(layer: Layer) -> pd.Series:
    """Return the cytoband or arm in each feature's name, if most of them have one."""
    names = layer.values.columns.to_series().str.extract(_BAND)[0].dropna()
    return names if len(names) > layer.values.shape[1] / 2 else names[:0]


def regions_of_genes(
    genes: list[str], layer: Layer, references: References, genome: Genome
) -> pd.Series:
    """Return genes, indexed by the narrowest of the layer's cytobands or arms that holds each."""
    names = _named_bands(layer).sort_values(key=lambda name: -name.str.len(), kind="stable")
    if names.empty or (positions := references.gene_positions(genome)) is None:
        return pd.Series(dtype=object)
    bands, found = _bands(genome), {}
    positions = positions[positions.index.str.upper().isin([gene.upper() for gene in genes])]
    for gene, row in zip(positions.index, _band_numbers(positions, bands), strict=True):
        if row >= 0 and (holds := names.map(bands.index[row].startswith)).any():
            found[gene] = holds.idxmax()
    return pd.Series(list(found), list(found.values()), dtype=object)


def _from_segments(segments: pd.DataFrame, genome: Genome, bands: pd.DataFrame) -> Regions:
    values = band_means(segments, genome).reindex(columns=bands.index)
    values = values.dropna(axis=1, how="all")
    source = f"Segments ({genome}), averaged by length in {values.shape[1]} cytobands."
    return Regions(values, bands.loc[values.columns], source)


def _from_band_names(layer: Layer, rows: Ints, bands: pd.DataFrame) -> Regions | None:
    """Place features that are named after a cytoband or an arm, if most of them are."""
    features = layer.values.columns
    spans, known = {}, bands.index.to_numpy(str)
    for feature, name in _named_bands(layer).items():
        inside = np.flatnonzero(np.strings.startswith(known, name))
        if len(inside):
            spans[feature] = (inside[0], inside[-1])
    if not spans:
        return None
    first, last = np.array(sorted(spans.values())).T
    placed = sorted(spans, key=spans.__getitem__)
    places = bands.iloc[first].assign(end=bands["end"].to_numpy()[last]).set_axis(placed)
    cells = _cells(layer, rows, features.get_indexer(placed))
    values = pd.DataFrame(cells, layer.patients[rows], placed)
    return Regions(values, places, f"{len(placed)} cytobands or arms, as given.")


def _from_genes(
    layer: Layer, rows: Ints, bands: pd.DataFrame, positions: pd.DataFrame | None
) -> Regions:
    """Average each cytoband's genes. Without their positions, each gene is a region."""
    features, patients, symbols = layer.values.columns, layer.patients[rows], gene_symbols(layer)
    band = pd.Series(-1, symbols.index)
    if positions is not None:
        band[:] = _band_numbers(positions.reindex(symbols), bands)
    band = band[band >= 0]
    if len(band) < len(features) / 10:
        need = (
            f"a gene table: {HOW_TO_GET}"
            if positions is None
            else f"names that the gene table knows, unlike these ({examples(symbols)})"
        )
        values = pd.DataFrame(_cells(layer, rows, slice(None)), patients, features)
        source = f"The features of {layer.name}, one by one."
        return Regions(values, None, source, (f"Cytobands and the genome plot need {need}.",))
    columns, members = features.get_indexer(band.index), band.groupby(band.to_numpy()).indices
    # Band by band, so that a genome-wide layer is never copied whole.
    blocks = (_cells(layer, rows, columns[genes]) for genes in members.values())
    means = [divide(np.nansum(block, axis=1), np.isfinite(block).sum(axis=1)) for block in blocks]
    places = bands.iloc[list(members)]
    source = f"{len(band):,} of {len(features):,} genes, averaged in {len(places)} cytobands."
    return Regions(pd.DataFrame(np.column_stack(means), patients, places.index), places, source)


def _cells(layer: Layer, rows: Ints, columns: Ints | slice) -> Floats:
    """A deep call counts as much as a shallow one."""
    cells: Floats = layer.analysed.to_numpy().T[columns].take(rows, axis=1).T
    return cells.clip(-1, 1, out=cells) if layer.scale in CALL_SCALES else cells


def _band_numbers(genes: pd.DataFrame, bands: pd.DataFrame) -> Ints:
    """Return the row of the band that holds each gene's midpoint, or -1."""
    numbers = np.full(len(genes), -1)
    middles = ((genes["start"] + genes["end"]) / 2).to_numpy(float)
    for chrom, rows in bands.groupby("chrom").indices.items():
        here = (genes["chrom"] == chrom).to_numpy()
        numbers[here] = rows[np.searchsorted(bands["start"].iloc[rows], middles[here], "right") - 1]
    return numbers


def describe_copy_number(
    cohort: Cohort, grouping: Grouping, settings: DescribeSettings, references: References
) -> CopyNumber | Unavailable:
    """Work from segments where there are any, and otherwise from the cnv layer."""
    bands = _bands(cohort.genome)
    layer, segments = first_layer(cohort, grouping, "cnv"), cohort.segments
    threshold = settings.copy_number_threshold
    rule, whole = f"|log2 ratio| ≥ {threshold:g}", "genome"
    if segments is not None and segments["sample"].isin(grouping.labels.index).any():
        segments = segments[segments["sample"].isin(grouping.labels.index)]
        regions = _from_segments(segments, cohort.genome, bands)
        altered = _share_of_segments(segments, threshold)
    elif layer is not None:
        rows = grouping.rows(layer.patients)
        if layer.scale in CALL_SCALES:
            threshold = _CALL_THRESHOLD
            rule = "any call but 0; a band of several genes needs a net half of them changed"
        regions = _from_band_names(layer, rows, bands) or _from_genes(
            layer, rows, bands, references.gene_positions(cohort.genome)
        )
        altered = _share_of_regions(regions, threshold)
        if regions.places is None:
            regions, whole = _most_variable(regions), "features"
    else:
        return Unavailable(
            "Copy number needs segments, gene-level calls or GISTIC's output for these patients: "
            "add a SEG file or a table named cnv."
        )

    table = _test_regions(regions, grouping, threshold)
    table["significant"] = table["p"] <= settings.copy_number_p
    lengths = bands.groupby("chrom", sort=False)["end"].max().rename("length").reset_index()
    burden = compare_scores(
        altered.dropna().to_frame("fraction_altered"),
        grouping,
        source=f"The gained or lost share of the measured {whole}.",
        fdr=settings.fdr,
        min_log2_fold_change=0,
    )
    source = (
        f"{regions.source} A change is {rule}. Fisher's test of each subtype against the rest, "
        f"at p ≤ {settings.copy_number_p:g}."
    )
    chromosomes = lengths[:0] if regions.places is None else lengths
    name = "cnv" if layer is None else layer.name
    return CopyNumber(name, table, chromosomes, burden, source, regions.notes)


def _most_variable(regions: Regions) -> Regions:
    values = regions.values
    if values.shape[1] <= _MAX_UNPLACED:
        return regions
    kept = values.columns.isin(values.var().nlargest(_MAX_UNPLACED).index)
    source = f"{regions.source} Only the {_MAX_UNPLACED:,} most variable were tested."
    return replace(regions, values=values.loc[:, kept], source=source)


def _share_of_segments(segments: pd.DataFrame, threshold: float) -> pd.Series:
    counted = segments[segments["chrom"] != "chrY"].dropna(subset="value")
    length = (counted["end"] - counted["start"] + 1).astype(float)
    altered = length.where(counted["value"].abs() >= threshold, 0)
    return altered.groupby(counted["sample"]).sum() / length.groupby(counted["sample"]).sum()


def _share_of_regions(regions: Regions, threshold: float) -> pd.Series:
    cells, places = regions.values.to_numpy(), regions.places
    length = np.ones(cells.shape[1]) if places is None else places["end"] - places["start"]
    altered, measured = (
        np.einsum("pr,r->p", chosen, np.asarray(length, dtype=float))
        for chosen in (np.abs(cells) >= threshold, ~np.isnan(cells))
    )
    return pd.Series(divide(altered, measured), regions.values.index)


def _test_regions(regions: Regions, grouping: Grouping, threshold: float) -> pd.DataFrame:
    values, places, parts = regions.values, regions.places, []
    for change, sign in (("gain", 1), ("loss", -1)):
        events = (sign * values >= threshold).astype(np.float32).where(values.notna())
        parts.append(compare_frequencies(events, grouping, "region"))
        parts[-1].insert(2, "change", change)
    table = pd.concat(parts, ignore_index=True)
    table["q"] = benjamini_hochberg(table["p"])
    if places is None:
        places = pd.DataFrame({"chrom": "", "start": np.nan, "end": np.nan}, values.columns)
    return places.rename_axis("region").reset_index().merge(table, on="region")
