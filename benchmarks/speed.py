"""Time every command and stage, by command line and by Python, beside the baselines and peers.

Usage: python benchmarks/speed.py SHARED_FOLDER [--cohorts small,real,large] [--limit SECONDS]

`real` is lung, with mRNA, miRNA and RPPA. `small` and `large` are simulated, with 100 and 10,000
patients. A yardstick that is still running at the limit is stopped; `large` is beyond most of them.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import yardsticks
from sklearn.metrics import adjusted_rand_score

import omicsnet

OMICSNET = Path(sys.executable).with_name("omicsnet")
REAL_LAYERS = ["mrna", "mirna", "rppa"]
FEATURES = {"mrna": 1000, "methylation": 800, "mirna": 300, "rppa": 150}
PATIENTS = {"small": 100, "large": 10_000}
SHORT = {"k": 5, "stop_after": "classify"}
PAPER = SHORT | {"method": "khadirnaikar2023", "classifier.inputs": ["bottleneck"]}
CALLS = {
    "check": omicsnet.check_cohort,
    "train": omicsnet.train,
    "predict": omicsnet.predict,
    "describe": omicsnet.describe_subtypes,
    "train -m": lambda seed, **settings: omicsnet.sweep(over={"seed": range(3)}, **settings),
    "compare": omicsnet.compare,
}


def process(*command):
    """Return a command's seconds, and the peak GiB of all its processes together."""
    start, peak = time.perf_counter(), 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as running, ThreadPoolExecutor(1) as pool:
        ended = pool.submit(lambda: (running.wait(), time.perf_counter()))
        while not wait([ended], timeout=1).done:
            with suppress(psutil.Error):
                # Each worker counts its share of the memory that it has in common with others.
                family = running, *running.children(recursive=True)
                peak = max(peak, sum(each.memory_full_info().pss for each in family))
    status, end = ended.result()
    assert status == 0, command
    return end - start, peak / 2**30


def by_command_line(command, settings):
    words = [f"{key}={value}" for key, value in settings.items() if value is not None]
    return process(OMICSNET, *command.split(), *words)


def by_python(command, settings):
    """As in a notebook: the libraries are loaded, so start-up is left out."""
    start = time.perf_counter()
    CALLS[command](**settings)
    return time.perf_counter() - start, float("nan")


def jobs(given, reference, folder):
    """By name: the command and its settings. Later ones read what earlier ones wrote."""
    cohort, run, sweep = {"cohort": given["cohort"]}, folder / "full", folder / "sweep"
    seeds = {"seed": "range(3)", "stop_after": "cluster", "out": sweep}
    labels = {"labels": run / "subtypes.tsv", "out": folder / "labels"}
    return {
        "check": ("check", cohort),
        "train": ("train", given | {"reference": reference, "out": run}),
        "train, to classify": ("train", given | SHORT | {"out": folder / "short"}),
        "khadirnaikar2023": ("train", given | PAPER | {"out": folder / "paper"}),
        "train outcome=os": ("train", given | {"outcome": "os", "out": folder / "risk"}),
        "predict": ("predict", cohort | {"model": folder / "short", "out": folder / "calls.tsv"}),
        "describe labels=": ("describe", cohort | labels),
        "describe model=": ("describe", cohort | {"model": folder / "short", "out": folder / "in"}),
        "sweep of three": ("train -m", given | seeds),
        "compare": ("compare", {"sweep": sweep}),
    }


def commands(given, reference, folder):
    """Return a table of jobs by interface: whole seconds, peak memory and seconds by stage."""
    rows = {}
    for interface in (by_command_line, by_python):
        place = folder / interface.__name__
        place.mkdir()
        for name, (command, settings) in jobs(given, reference, place).items():
            seconds, memory = interface(command, settings)
            summary = settings.get("out", place) / "summary.json"
            stages = json.loads(summary.read_text())["seconds"] if summary.exists() else {}
            rows[name, interface.__name__] = {"seconds": seconds, "GiB": memory, **stages}
    return pd.DataFrame.from_dict(rows, "index")


def simulated(patients, folder):
    cohort = omicsnet.simulate_cohort(patients=patients, features=FEATURES, out=folder)
    # The plain implementation reads nothing but compressed tables.
    subprocess.run(["gzip", "--fast", *folder.glob("*.tsv")], check=True)
    return {"cohort": folder}, cohort.clinical["true_subtype"]


def say_if_found(truth, run):
    calls = pd.read_csv(run / "subtypes.tsv", sep="\t", index_col=0)["subtype"].fillna("withheld")
    agreement = adjusted_rand_score(truth[calls.index], calls)
    print(f"adjusted Rand index with the planted subtypes: {agreement:.3f}")


def measure(size, shared, folder, limit):
    if size == "real":
        given = {"cohort": shared / "data/lung", "layers": REAL_LAYERS}
    else:
        given, truth = simulated(PATIENTS[size], folder / "cohort")
    table = commands(given, shared / "data/reference" if size == "real" else None, folder)
    print(f"\n{size}\n{table.to_string(float_format='%.2f', na_rep='')}", flush=True)
    ours, runs = table["seconds"].xs("by_command_line", level=1), folder / "by_command_line"
    if size != "real":
        say_if_found(truth, runs / "full")
    if size == "large":
        return
    survival = {"method": "takahashi2020", "out": folder / "takahashi2020"}
    ours["takahashi2020"] = by_command_line("train", given | survival)[0]
    cohort = omicsnet.read_cohort(given["cohort"], layers=given.get("layers"))
    compared = ours.filter(["train, to classify", "khadirnaikar2023", "train", "takahashi2020"])
    yardsticks.plain_implementation(shared, given["cohort"], cohort.layers, compared, limit)
    yardsticks.consensus_cluster_plus(shared, runs / "paper/embedding.tsv", limit)
    yardsticks.peers(cohort, SHORT["k"], limit)


def start_up(folder):
    for name, command in {
        "import hydra": (sys.executable, "-c", "import hydra"),
        "omicsnet --help": (OMICSNET, "--help"),
    }.items():
        print(f"{name}: {statistics.median(process(*command)[0] for _ in range(5)):.2f} s")
    print(f"omicsnet simulate: {process(OMICSNET, 'simulate', f'out={folder}/warm')[0]:.2f} s")
    # This loads the libraries here, and compiles the kernels if no earlier run has.
    for method in ("shared", "khadirnaikar2023"):
        tiny = {"k": 3, "autoencoder": {"widths": [32, 8]}, "method": method}
        omicsnet.train(folder / "warm", out=folder / method, **tiny)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--cohorts", default="small,real,large")
    parser.add_argument("--limit", type=float, default=300)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        start_up(Path(scratch))
        for size in options.cohorts.split(","):
            Path(scratch, size).mkdir()
            measure(size, options.shared.resolve(), Path(scratch, size), options.limit)


if __name__ == "__main__":
    main()
