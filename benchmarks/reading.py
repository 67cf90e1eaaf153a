"""Time reading a methylation array and keeping its 2,000 most variable probes, against pandas.

    python benchmarks/reading.py [PROBES=450000] [PATIENTS=500]

Each side runs in a process of its own, which gives its peak memory. The table takes 1.6 GB of the
temporary folder, and pandas needs about 9 GiB of memory.
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from omicsnet.cohort.read import read_cohort
from omicsnet.cohort.references import References
from omicsnet.prepare.features import select_features
from omicsnet.settings.prepare import PrepareSettings

KEPT = 2000


def write_table(path, probes, patients):
    """Write betas with four decimals, as Xena does, with one cell in 1,000 missing."""
    rng = np.random.default_rng(0)
    texts = np.array([b"\t0.%04d" % n for n in range(10_000)] + [b"\tNA"])
    with path.open("wb") as file:
        file.write("\t".join(["probe", *(f"P{n}" for n in range(patients))]).encode() + b"\n")
        for start in range(0, probes, 10_000):
            shape = min(10_000, probes - start), patients
            spread = rng.uniform(100, 2500, (shape[0], 1))
            codes = (5000 + spread * rng.standard_normal(shape)).clip(0, 9999).astype(int)
            codes[rng.random(shape) < 0.001] = 10_000
            for number, row in enumerate(texts[codes], start):
                file.write(b"cg%08d%b\n" % (number, row.tobytes().replace(b"\0", b"")))


def ours(path):
    layer = read_cohort(path).layers["methylation"]
    chosen = select_features(layer, PrepareSettings(top_features=KEPT), References()).features
    return layer.analysed[chosen].columns


def plain(path):
    table = pd.read_csv(path, sep="\t", index_col=0)
    return table.loc[table.std(axis=1).nlargest(KEPT).index].index


def measure(reduce, path):
    start, cpu = time.perf_counter(), time.process_time()
    probes = set(reduce(path))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return time.perf_counter() - start, time.process_time() - cpu, peak, probes


def main(probes=450_000, patients=500):
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "methylation.tsv")
        write_table(path, probes, patients)
        for name, reduce in (("omicsnet", ours), ("pandas", plain)):
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                results[name] = seconds, cpu, peak, _ = pool.submit(measure, reduce, path).result()
            print(f"{name}: {seconds:.1f} s ({cpu:.1f} s of CPU), peak {peak:.2f} GiB")
    shared = len(results["omicsnet"][3] & results["pandas"][3])
    ratio = results["pandas"][0] / results["omicsnet"][0]
    print(f"{probes:,} x {patients:,}: {ratio:.1f}x faster; {shared} of {KEPT} probes in common")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
