"""Chromosome bands, and copy number averaged over them."""

from functools import cache
from importlib.metadata import distribution

import numpy as np
import pandas as pd

from omicsnet.cohort.data import Genome


@cache
def cytobands(genome: Genome) -> pd.DataFrame:
    """Return `chrom`, `start`, `end` and `band` (such as 3q26.33), in the genome's order."""
    # bioframe's own loader would import matplotlib and SciPy for the sake of one small table.
    path = distribution("bioframe").locate_file(f"bioframe/io/data/{genome}.cytoband.tsv")
    table = pd.read_csv(str(path), sep="\t").dropna(subset="band")
    table["band"] = table["chrom"].str.removeprefix("chr") + table["band"]
    return table[["chrom", "start", "end", "band"]]


def band_means(segments: pd.DataFrame, genome: Genome) -> pd.DataFrame:
    """Return patients by bands: the length-weighted mean, NaN where no segment reaches a band."""
    bands = cytobands(genome)
    codes, patients = pd.factorize(segments["sample"])
    segments = segments.assign(code=codes)
    sums, lengths = np.zeros((2, len(patients), len(bands)))
    for chrom, part in segments.groupby("chrom"):
        start, end, value, code = (
            part[name].to_numpy() for name in ("start", "end", "value", "code")
        )
        for column in np.flatnonzero(bands["chrom"] == chrom):
            low, high = bands["start"].iat[column], bands["end"].iat[column]
            overlap = (np.minimum(end, high) - np.maximum(start - 1, low)).clip(min=0)
            lengths[:, column] = np.bincount(code, overlap, len(patients))
            sums[:, column] = np.bincount(code, overlap * value, len(patients))
    means = sums / np.where(lengths > 0, lengths, np.nan)
    index = pd.Index(patients, name="sample")
    frame = pd.DataFrame(means.astype(np.float32), index, bands["band"].tolist())
    return frame.dropna(axis=1, how="all")
