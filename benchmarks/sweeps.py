"""Twelve full jobs as one sweep against twelve commands, timed as whole processes.

    python benchmarks/sweeps.py [key=value ...]

The jobs have four values of `k` and three seeds. The settings go to every job; without a cohort
among them, it is the simulated one.
"""

import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

OMICSNET = Path(sys.executable).with_name("omicsnet")
KS, SEEDS = "2345", "012"
COMPARED = ("subtypes.tsv", "embedding.tsv", "tables/replication.tsv", "tables/assays.tsv")


def seconds(*command):
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def results(run):
    return [(run / name).read_bytes() for name in COMPARED]


def sweeps(settings, folder):
    train, jobs = (OMICSNET, "train", *settings), list(product(KS, SEEDS))
    separate = sum(
        seconds(*train, f"k={k}", f"seed={seed}", f"out={folder}/{number}")
        for number, (k, seed) in enumerate(jobs)
    )
    print(f"{len(jobs)} separate commands {separate:.0f} s", flush=True)
    for launcher in ("basic", "joblib"):
        swept, out = (f"k={','.join(KS)}", f"seed={','.join(SEEDS)}"), folder / launcher
        together = seconds(*train, "-m", *swept, f"hydra/launcher={launcher}", f"out={out}")
        same = sum(results(out / str(n)) == results(folder / str(n)) for n in range(len(jobs)))
        ratio = separate / together
        print(f"{launcher} launcher {together:.0f} s, {ratio:.1f}x; {same} jobs are identical")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sweeps(sys.argv[1:], Path(scratch))
