"""Whole commands and Python calls, against the plain implementation and as cohorts grow.

Usage: python benchmarks/whole_job.py SHARED_FOLDER [plain] [growth] [interfaces]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from sklearn.metrics import adjusted_rand_score

from omicsnet.cohort.simulate import simulate_cohort
from omicsnet.cohort.write import write_cohort

OMICSNET = Path(sys.executable).with_name("omicsnet")
FEATURES = {"mrna": 1000, "methylation": 800, "mirna": 300, "rppa": 150}


def timed(*command, stdout=subprocess.DEVNULL):
    """Return a process's seconds and its peak memory in GiB."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=stdout)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 2**20


def train(out, *settings):
    seconds, memory = timed(OMICSNET, "train", f"out={out}", *settings)
    stages = json.loads((out / "summary.json").read_text())["seconds"]
    by_stage = ", ".join(f"{stage} {value:.1f}" for stage, value in stages.items())
    print(f"{out.name}: {seconds:.1f} s, {memory:.1f} GiB ({by_stage})", flush=True)
    return seconds


def plain(shared, folder):
    lung = shared / "data/lung"
    theirs, _ = timed(
        sys.executable, shared / "baselines/plain_pipeline.py", lung, "mrna,mirna,rppa", stdout=None
    )
    print(f"plain implementation: {theirs:.1f} s")
    same = ("k=5", "stop_after=classify")
    jobs = {
        "shared": same,
        "khadirnaikar2023": (*same, "method=khadirnaikar2023", "classifier.inputs=[bottleneck]"),
        "full default run": (f"reference={shared / 'data/reference'}",),
    }
    for name, settings in jobs.items():
        ours = train(folder / name, f"cohort={lung}", "layers=[mrna,mirna,rppa]", *settings)
        print(f"  {theirs / ours:.1f}x faster")


def growth(shared, folder):
    seconds = []
    for patients in (1000, 10_000):
        cohort, run = (
            simulate_cohort(patients=patients, features=FEATURES),
            folder / f"{patients} patients",
        )
        write_cohort(cohort, folder / str(patients))
        seconds.append(train(run, f"cohort={folder / str(patients)}"))
        calls = pd.read_csv(run / "subtypes.tsv", sep="\t", index_col=0)["subtype"].fillna(
            "withheld"
        )
        agreement = adjusted_rand_score(cohort.clinical["true_subtype"][calls.index], calls)
        print(f"  adjusted Rand index with the planted subtypes: {agreement:.3f}")
    print(f"ten times the patients take {seconds[1] / seconds[0]:.1f}x as long")


def interfaces(shared, folder):
    write_cohort(simulate_cohort(patients=100), folder / "small")
    for cohort in (folder / "small", shared / "data/tcga_brca"):
        run, given = folder / f"{cohort.name} run", f"cohort={cohort}"
        call = "import omicsnet, sys; omicsnet.train(sys.argv[1], out=sys.argv[2])"
        train(run, given)
        commands = {
            "train, from Python": (sys.executable, "-c", call, cohort, f"{run} 2"),
            "check": (OMICSNET, "check", given),
            "predict": (OMICSNET, "predict", given, f"model={run}", f"out={run}.tsv"),
            "describe": (OMICSNET, "describe", given, f"labels={run}.tsv", f"out={run} 3"),
        }
        for name, command in commands.items():
            print(f"  {name}: {timed(*command)[0]:.1f} s", flush=True)


def main(shared, *parts):
    with tempfile.TemporaryDirectory() as folder:
        # The first run on a machine compiles the kernels.
        for method in ("shared", "khadirnaikar2023"):
            small = ("stop_after=classify", "autoencoder.widths=[32,8]", "k=3")
            timed(OMICSNET, "train", f"out={folder}/warm {method}", f"method={method}", *small)
        for part in (plain, growth, interfaces):
            if not parts or part.__name__ in parts:
                part(Path(shared).resolve(), Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
