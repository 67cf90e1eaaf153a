"""The data sets of UCSC Xena's TCGA hub, and which of them make a cohort."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from omicsnet.cohort.data import Kind
from omicsnet.cohort.fetch.download import AbsentError, Downloader
from omicsnet.cohort.identifiers import BARCODE, choose_samples, origin
from omicsnet.cohort.scales import Scale
from omicsnet.cohort.spec import ClinicalSpec, CohortSpec, LayerSpec
from omicsnet.cohort.tables import open_sheet, read_names
from omicsnet.cohort.tables.files import magic
from omicsnet.errors import InputError
from omicsnet.wording import counted, listed

_HUB = "https://tcga.xenahubs.net/download"
_MAP = "TCGA.{}.sampleMap/"
# Each layer's scale on the hub, and its data sets by platform, the preferred one first.
LAYERS: dict[Kind, tuple[Scale, dict[str, str]]] = {
    "mrna": ("log", {"HiSeq": _MAP + "HiSeqV2"}),
    "mirna": ("log", {"HiSeq": _MAP + "miRNA_HiSeq_gene", "GA": _MAP + "miRNA_GA_gene"}),
    "methylation": (
        "beta",
        {"450K": _MAP + "HumanMethylation450", "27K": _MAP + "HumanMethylation27"},
    ),
    "rppa": ("log", {"RPPA": _MAP + "RPPA"}),
    "cnv": ("calls", {"SNP6": _MAP + "Gistic2_CopyNumber_Gistic2_all_thresholded.by_genes"}),
    "mutation": ("binary", {"MC3": "mc3_gene_level/{}_mc3_gene_level.txt"}),
}
# Joined, the arrays would leave the 27K's patients without some 95% of the probes.
_ONE_PLATFORM = ("methylation",)
_SEGMENTS = _MAP + "SNP6_nocnv_genomicSegment"
_SURVIVAL, _PHENOTYPES = "survival/{}_survival.txt", _MAP + "{}_clinicalMatrix"
# The fewest that `train` takes. The papers' methods need as many in every layer.
_MIN_PATIENTS = 10


@dataclass(frozen=True)
class _Hub:
    downloader: Downloader
    codes: Sequence[str]
    folder: Path
    notes: list[str] = field(default_factory=list)

    def gather(self, dataset: str) -> list[str]:
        """Copy each project's data set into the folder, and return the names there."""
        return [name for code in self.codes if (name := self._copy(dataset, code))]

    def noted(self, files: list[str], what: str) -> list[str]:
        """Note each project that has none of these files, and return them."""
        having = set(map(_project, files))
        self.notes.extend(f"The hub has no {what} for {c}." for c in self.codes if c not in having)
        return files

    def patients(self, platforms: Mapping[str, str]) -> dict[str, str]:
        """Given each file's platform, return that of the tumour which is read for each patient."""
        samples: dict[str, str] = {}
        for name, platform in platforms.items():
            titles = open_sheet(self.folder / name).header.cells[1:]
            samples |= {sample: platform for sample in titles if sample not in samples}
        names = list(samples)
        return {patient: samples[names[at]] for patient, at in choose_samples(names)[0].items()}

    def _copy(self, dataset: str, code: str) -> str | None:
        dataset = dataset.replace("{}", code)
        for ending in (".gz", ""):
            try:
                cached = self.downloader.get(f"{_HUB}/{dataset}{ending}")
            except AbsentError:
                continue
            zipped = magic(cached).startswith(b"\x1f\x8b")
            name = f"{code}/{dataset.rpartition('/')[2].removesuffix('.txt')}.tsv{'.gz' * zipped}"
            (self.folder / code).mkdir(exist_ok=True)
            shutil.copyfile(cached, self.folder / name)
            return name
        return None


def build_cohort(
    downloader: Downloader, codes: Sequence[str], kinds: Sequence[Kind], folder: Path
) -> tuple[CohortSpec, list[str]]:
    """Fill a folder from these projects. Return how to read it, and notes on what it lacks."""
    hub = _Hub(downloader, codes, folder)
    phenotypes = hub.noted(hub.gather(_PHENOTYPES), "clinical table")
    if hub.notes:
        raise InputError(f"{' '.join(hub.notes)} Check the project code, such as LUAD or BRCA.")
    survival = hub.noted(hub.gather(_SURVIVAL), "survival table")
    files = {kind: found for kind in kinds if (found := _layer_files(hub, kind))}
    patients = _large_enough(hub, {kind: hub.patients(found) for kind, found in files.items()})
    if not patients:
        raise InputError(f"{' '.join(hub.notes)} Choose other layers or projects.")
    projects = {
        origin(sample).patient: _project(name)
        for name in phenotypes
        for sample in read_names(folder / name)
        if BARCODE.match(sample)
    }
    columns = {"project": projects}
    for kind, platforms in patients.items():
        if len(counts := pd.Series(platforms).value_counts()) > 1:
            columns[f"{kind}_platform"] = platforms
            shares = listed(f"{platform} ({count:,})" for platform, count in counts.items())
            hub.notes.append(
                f"The patients' {kind} comes from {shares}; the column {kind}_platform says "
                f"which. prepare.remove=[{kind}_platform] takes out the difference."
            )
    pd.DataFrame(columns).to_csv(folder / "projects.tsv", sep="\t", index_label="sample")
    layers: dict[str, LayerSpec] = {
        kind: LayerSpec(list(files[kind]), kind, LAYERS[kind][0], "features_in_rows")
        for kind in patients
    }
    segments = hub.noted(hub.gather(_SEGMENTS), "segments") if "cnv" in layers else []
    clinical = ClinicalSpec([*survival, "projects.tsv", *phenotypes])
    name = "TCGA " + " + ".join(codes)
    return CohortSpec(name, layers, clinical, None, segments, "hg19"), hub.notes


def _project(name: str) -> str:
    return name.partition("/")[0]


def _layer_files(hub: _Hub, kind: Kind) -> dict[str, str]:
    """Return the files of a layer in the order of reading, each with its platform."""
    found = {platform: hub.gather(dataset) for platform, dataset in LAYERS[kind][1].items()}
    found = {platform: names for platform, names in found.items() if names}
    what: str = kind
    if kind in _ONE_PLATFORM and len(found) > 1:
        sizes = {p: len(hub.patients(dict.fromkeys(names, p))) for p, names in found.items()}
        best = max(sizes, key=sizes.__getitem__)
        hub.notes.extend(
            f"Took {kind} from the {best} array ({counted(sizes[best], 'patient')}). Not read: the "
            f"{other} array ({counted(sizes[other], 'patient')}), in {listed(found[other])}."
            for other in found
            if other != best
        )
        found, what = {best: found[best]}, f"{best} {kind}"
    files = {name: platform for platform, names in found.items() for name in names}
    ordered = sorted(files, key=lambda name: hub.codes.index(_project(name)))
    return {name: files[name] for name in hub.noted(ordered, what)}


def _large_enough(hub: _Hub, patients: Mapping[Kind, dict[str, str]]) -> dict[Kind, dict[str, str]]:
    """Leave out the layers that would stop training. A cohort too small for it keeps its own."""
    trainable = any(len(found) >= _MIN_PATIENTS for found in patients.values())
    kept = {}
    for kind, found in patients.items():
        if len(found) >= (_MIN_PATIENTS if trainable else 1):
            kept[kind] = found
        else:
            cause = f"tumours of {counted(len(found), 'patient')}" if found else "no tumour samples"
            hub.notes.append(
                f"Left {kind} out of cohort.yaml: it has {cause}, and training takes "
                f"{_MIN_PATIENTS} patients."
            )
    if kept and not trainable:
        hub.notes.append(
            f"No layer has the {_MIN_PATIENTS} patients that training takes, so this cohort "
            "serves only for predict. To train, add projects or layers."
        )
    return kept
