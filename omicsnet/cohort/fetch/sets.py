"""The reference sets that `reference=` reads, and their licences."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from omicsnet.cohort.fetch.cohorts import Fetched
from omicsnet.cohort.fetch.download import Downloader, unpack
from omicsnet.cohort.formats.annotations import PROBE_COLUMNS, read_genes
from omicsnet.cohort.paths import new_folder, user_path
from omicsnet.cohort.tables import open_sheet, read_columns
from omicsnet.errors import InputError

_MSIGDB = "https://data.broadinstitute.org/gsea-msigdb/msigdb/release/2024.1.Hs"
_ENSEMBL = "https://ftp.ensembl.org/pub"
_GITHUB = "https://raw.githubusercontent.com"
_QUANTISEQ = f"{_GITHUB}/icbi-lab/quanTIseq/039eb16455/quantiseq/deconvolution"


def _condense_gtf(path: Path) -> None:
    read_genes(path).to_csv(
        path.with_name(path.name.replace(".gtf", ".tsv")), sep="\t", index=False
    )


def _condense_manifest(path: Path) -> None:
    table = read_columns(open_sheet(path), **PROBE_COLUMNS).dropna(subset="chrom")
    table = table.set_axis([titles[0] for titles in PROBE_COLUMNS.values()], axis=1)
    table.to_csv(path.with_name("annotation_450k.tsv.gz"), sep="\t", index=False)


@dataclass(frozen=True)
class Source:
    """One download of a reference set."""

    url: str
    # The name to save it under, where that is not its own.
    name: str | None = None
    # The files to take, where it is an archive.
    members: tuple[str, ...] = ()
    # Writes the few columns that are used, which load far sooner than the whole file.
    condense: Callable[[Path], None] | None = None


@dataclass(frozen=True)
class ReferenceSet:
    """Files that are fetched together, under one licence."""

    licence: str
    sources: list[Source] = field(default_factory=list)


SETS = {
    "genes": ReferenceSet(
        "Ensembl: no restrictions on use",
        [
            Source(
                f"{_ENSEMBL}/release-109/gtf/homo_sapiens/Homo_sapiens.GRCh38.109.gtf.gz",
                condense=_condense_gtf,
            ),
            Source(
                f"{_ENSEMBL}/grch37/release-87/gtf/homo_sapiens/Homo_sapiens.GRCh37.87.gtf.gz",
                condense=_condense_gtf,
            ),
        ],
    ),
    "hallmark": ReferenceSet(
        "MSigDB: CC BY 4.0", [Source(f"{_MSIGDB}/h.all.v2024.1.Hs.symbols.gmt")]
    ),
    "reactome": ReferenceSet(
        "MSigDB: CC BY 4.0", [Source(f"{_MSIGDB}/c2.cp.reactome.v2024.1.Hs.symbols.gmt")]
    ),
    "estimate": ReferenceSet(
        "MD Anderson Cancer Center (Yoshihara et al. 2013): GPL-2",
        [
            Source(
                "https://download.r-forge.r-project.org/src/contrib/estimate_1.0.13.tar.gz",
                members=("SI_geneset.gmt", "common_genes.txt"),
            )
        ],
    ),
    "til10": ReferenceSet(
        "quanTIseq (Finotello et al. 2019): BSD-3-Clause",
        [
            Source(f"{_QUANTISEQ}/TIL10_{name}.txt")
            for name in ("signature", "rmgenes", "TCGA_aberrant_immune_genes")
        ],
    ),
    "intogen": ReferenceSet(
        "IntOGen (Martinez-Jimenez et al. 2020): CC0",
        [
            Source(
                "https://www.intogen.org/download?file=IntOGen-Drivers-20240920.zip",
                members=("Compendium_Cancer_Genes.tsv",),
            )
        ],
    ),
    "illumina450k": ReferenceSet(
        "the manifest is Illumina's, under its terms; the cross-reactive probes of Chen et al. "
        "2013 state no licence",
        [
            Source(
                "https://webdata.illumina.com/downloads/productfiles/humanmethylation450/"
                "humanmethylation450_15017482_v1-2.csv",
                condense=_condense_manifest,
            ),
            Source(
                f"{_GITHUB}/sirselim/illumina450k_filtering/52ff77bb9d/"
                "48639-non-specific-probes-Illumina450k.csv",
                name="cross_reactive_chen2013.csv",
            ),
        ],
    ),
}


def fetch_references(
    out: str | Path,
    *,
    sets: Sequence[str] | None = None,
    cache: Path | None = None,
    mirror: str | None = None,
) -> Fetched:
    """Add reference sets to a folder. Those that it has are kept; one failure spoils no other."""
    if unknown := [name for name in sets or () if name not in SETS]:
        raise InputError(f"{unknown[0]!r} is not a reference set. Choose from: {', '.join(SETS)}.")
    root, downloader = user_path(out), Downloader(cache, mirror)
    if root.is_file():
        raise InputError(f"{root} is a file. Name a folder.")
    notes, failures = [], []
    for name in sets or SETS:
        try:
            if not (root / name / "LICENCE.md").exists():
                with new_folder(root / name) as folder:
                    _fetch_set(SETS[name], downloader, folder)
            notes.append(f"{name}: {SETS[name].licence}.")
        except InputError as error:
            failures.append(f"{name} failed: {error}")
    if failures:
        raise InputError("\n".join((*failures, *(f"Fetched {note}" for note in notes))))
    return Fetched(root, tuple(notes))


def _fetch_set(reference: ReferenceSet, downloader: Downloader, folder: Path) -> None:
    for source in reference.sources:
        cached = downloader.get(source.url)
        if source.members:
            unpack(cached, source.url, folder, source.members)
            continue
        path = shutil.copyfile(cached, folder / (source.name or source.url.rpartition("/")[2]))
        if source.condense:
            source.condense(path)
            path.unlink()
    addresses = "".join(f"- {source.url}\n" for source in reference.sources)
    (folder / "LICENCE.md").write_text(f"{reference.licence}\n\n{addresses}", encoding="utf-8")
