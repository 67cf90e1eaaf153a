"""Choosing the features of a layer that are embedded."""

import zlib
from dataclasses import dataclass

import pandas as pd

from omicsnet.cohort.data import EXPRESSION_KINDS, Layer
from omicsnet.cohort.references import References
from omicsnet.errors import InputError
from omicsnet.prepare.sex import following_sex, on_sex_chromosomes
from omicsnet.settings.prepare import PrepareSettings
from omicsnet.stats.columns import column_summary
from omicsnet.wording import counted

# Under adaptive scaling, a binary feature needs this share of carriers, and at least three.
_MIN_CARRIERS = 0.02


@dataclass(frozen=True)
class Selection:
    features: pd.Index
    # Each feature's gene, where features are to be averaged by gene.
    genes: tuple[str, ...] | None
    notes: tuple[str, ...]
    sex_linked: tuple[str, ...]


def select_features(
    layer: Layer, settings: PrepareSettings, references: References, sex: pd.Series | None = None
) -> Selection:
    """Drop unwanted, sparse and constant features, then keep the most variable, sorted by name."""
    summary = column_summary(layer.analysed)
    keep = (summary["missing"] <= settings.max_missing_share) & (summary["sd"] > 0)
    # In centred data, zero is an ordinary value and not a feature that went undetected.
    if layer.kind in EXPRESSION_KINDS and summary["lowest"].min() >= 0:
        keep &= summary["zero"] <= settings.max_zero_share
    by_kind = settings.scaling in ("adaptive", "normal")
    if layer.scale == "binary" and by_kind:
        carriers = 1 - summary["zero"] - summary["missing"]
        # A rare mutation defines no subtype, but may well decide a response.
        share = _MIN_CARRIERS if settings.scaling == "adaptive" else 0
        recurrent = keep & (carriers >= max(share, 3 / len(layer.patients)))
        keep = recurrent if recurrent.any() else keep
    allowed, genes, notes = _annotated(layer, settings, references)
    if len(allowed) < len(summary):
        keep &= summary.index.isin(allowed)
    kept = summary.loc[keep, "sd"]
    if kept.empty:
        raise InputError(
            f"{layer.source or layer.name}: none of the {len(summary)} features of {layer.name} is "
            "left after dropping those that are constant, too often zero or missing, or excluded "
            "by the annotation. Leave the layer out with layers=[...], or raise "
            "prepare.max_zero_share or prepare.max_missing_share."
        )
    if layer.kind == "cnv" and by_kind:
        # The most variable genes all lie on a few arms; a hash spreads the choice over the genome.
        kept = pd.Series([zlib.crc32(name.encode()) for name in kept.index], kept.index)
    wanted, sex_linked = settings.top_features or len(kept), tuple[str, ...]()
    # Twice as many as are wanted leaves enough. Ties go by name, whatever the file's order.
    kept = kept.nlargest(2 * wanted, keep="all").sort_index()
    if settings.sex_chromosomes == "drop":
        candidates = layer.analysed[kept.nlargest(2 * wanted).index]
        linked = on_sex_chromosomes(layer, candidates.columns, references).union(
            following_sex(candidates, sex)
        )
        if 0 < len(linked) < candidates.shape[1]:
            kept = kept[candidates.columns].drop(linked)
            sex_linked = tuple(linked)
            notes += (f"{layer.name}: {counted(len(linked), 'sex-linked feature')} left out.",)
    features = kept.nlargest(wanted).index.sort_values()
    note = f"{layer.name}: {len(features):,} of {len(summary):,} features were used."
    return Selection(
        features, None if genes is None else tuple(genes[features]), (*notes, note), sex_linked
    )


def _annotated(
    layer: Layer, settings: PrepareSettings, references: References
) -> tuple[pd.Index, pd.Series | None, tuple[str, ...]]:
    """Return the features that annotations allow, their genes if averaged, and what was done."""
    features = layer.values.columns

    def skipped(step: str, why: str) -> tuple[pd.Index, None, tuple[str, ...]]:
        return features, None, (f"{layer.name}: {step} was skipped, because {why}.",)

    def kept(allowed: pd.Index, what: str) -> tuple[str, ...]:
        return (f"{layer.name}: {len(allowed):,} of {len(features):,} features are {what}.",)

    if layer.kind == "mrna" and settings.coding_only:
        step = "keeping protein-coding genes"
        if references.coding_genes is None:
            return skipped(step, "no gene table was given (reference=FOLDER)")
        coding = features[features.isin(references.coding_genes)]
        if coding.empty:
            return skipped(step, "the gene table has none of its features as such a gene")
        return coding, None, kept(coding, "protein-coding genes")
    if layer.kind != "methylation" or settings.probes == "keep":
        return features, None, ()
    islands = settings.probes == "islands"
    step = "averaging island probes" if islands else "dropping X/Y, SNP and cross-reactive probes"
    if not features.str.fullmatch(r"cg\d{8}").any():
        return skipped(step, "its features are not Illumina probes")
    if islands and (genes := references.promoter_island_probes) is not None:
        genes = genes[genes.index.isin(features) & ~genes.index.duplicated()]
        if genes.empty:
            return skipped(step, "none of its probes lies in a promoter island")
        return genes.index, genes, kept(genes.index, "promoter island probes, averaged by gene")
    if not islands and (unreliable := references.unreliable_probes) is not None:
        reliable = features[~features.isin(unreliable)]
        return reliable, None, kept(reliable, "clear of X, Y, SNPs and cross-reaction")
    return skipped(step, "no probe annotation was given (reference=FOLDER)")
