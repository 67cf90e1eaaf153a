"""Time the description: its growth with patients, and its two kernels against their libraries.

    python benchmarks/description.py DATA

DATA holds the folders lung, tcga_acc and reference. Times are CPU seconds on one thread.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import gseapy
import numpy as np
import pandas as pd
from sklearn.svm import NuSVR
from threadpoolctl import threadpool_limits

from omicsnet.cohort.read import read_cohort
from omicsnet.cohort.references import References
from omicsnet.describe.subtypes import describe_subtypes
from omicsnet.settings.describe import DescribeSettings
from omicsnet.stats.deconvolution import deconvolve
from omicsnet.stats.enrichment import gsea


def seconds(function, *arguments, **keywords):
    start = time.process_time()
    function(*arguments, **keywords)
    return time.process_time() - start


def resampled(cohort, patients):
    """Return a cohort of this many patients, drawn with replacement from the complete ones."""
    drawn = np.random.default_rng(0).choice(cohort.complete_patients, patients)
    names = pd.Index([f"P{i}" for i in range(patients)], name="sample")
    layers = {
        name: replace(layer, values=layer.values.loc[drawn].set_axis(names))
        for name, layer in cohort.layers.items()
    }
    return replace(cohort, layers=layers, clinical=cohort.clinical.loc[drawn].set_axis(names))


def time_lung(data):
    lung, references = read_cohort(data / "lung"), References(data / "reference")
    labels = lung.clinical["immune_subtype"]
    discovery = labels[lung.complete_patients]
    taken = seconds(
        describe_subtypes, lung, discovery, DescribeSettings(), references, assigned=labels
    )
    print(f"lung, {labels.nunique()} subtypes, with assigned patients: {taken:.1f} s")


def time_growth(cohort, references):
    taken = []
    for patients in (1_000, 10_000):
        large = resampled(cohort, patients)
        labels = large.clinical["subtype"]
        taken.append(seconds(describe_subtypes, large, labels, DescribeSettings(), references))
        print(f"genome-wide mRNA, {patients:,} patients: {taken[-1]:.1f} s")
    print(f"  ratio {taken[1] / taken[0]:.1f}")


def time_deconvolution(mrna, references):
    signature = next(iter(references.signatures.values())).matrix
    genes = signature.index.intersection(mrna.columns)
    mixtures, design = np.exp2(mrna[genes].to_numpy(float)), signature.loc[genes].to_numpy(float)

    def libsvm():
        standard = (design - design.mean()) / design.std()
        for row in mixtures:
            for nu in (0.25, 0.5, 0.75):
                NuSVR(kernel="linear", nu=nu).fit(standard, (row - row.mean()) / row.std())

    ours, theirs = seconds(deconvolve, mixtures, design), seconds(libsvm)
    print(f"nu-SVR: {ours:.2f} s, scikit-learn {theirs:.2f} s, ratio {theirs / ours:.1f}")


def time_gsea(mrna, references):
    statistic = mrna.iloc[::2].mean() - mrna.iloc[1::2].mean()
    hallmark = next(sets for sets in references.gene_sets.values() if len(sets) == 50)
    members = [np.flatnonzero(mrna.columns.isin(genes)) for genes in hallmark.values()]
    rng = np.random.default_rng(0)
    ours = seconds(gsea, statistic.to_numpy(float), members, permutations=1000, rng=rng)
    lists = {name: list(genes) for name, genes in hallmark.items()}
    theirs = seconds(gseapy.prerank, statistic, lists, permutation_num=1000, threads=1)
    print(f"GSEA: {ours:.2f} s, gseapy {theirs:.2f} s, ratio {theirs / ours:.1f}")


if __name__ == "__main__":
    data = Path(sys.argv[1])
    with threadpool_limits(1):
        time_lung(data)
        adrenal, references = read_cohort(data / "tcga_acc"), References(data / "reference")
        time_deconvolution(adrenal.layers["mrna"].analysed, references)
        time_gsea(adrenal.layers["mrna"].analysed, references)
        time_growth(adrenal, references)
