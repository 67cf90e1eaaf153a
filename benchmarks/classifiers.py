"""Time the bottleneck classifiers against the plain pipeline's, and predict against an import.

usage: classifiers.py DATA_FOLDER PLAIN_PIPELINE_PY
"""

import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from omicsnet.cohort.read import read_cohort
from omicsnet.cohort.write import write_cohort
from omicsnet.runs.configure import train_settings
from omicsnet.runs.fit import classify, fit_subtypes
from omicsnet.stats.categories import encode
from omicsnet.training.discover import discover


def seconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def whole_process(*command):
    return seconds(lambda: subprocess.run(command, check=True, capture_output=True))


def time_predict(cohort, model, name):
    with tempfile.TemporaryDirectory() as folder:
        model.save(f"{folder}/model")
        write_cohort(cohort.subset(cohort.complete_patients[:100]), Path(folder, "new"))
        script = Path(__file__).parents[1] / "predict.py"
        command = [sys.executable, script, f"model={folder}", f"cohort={folder}/new"]
        ours = min(whole_process(*command, f"out={folder}/{i}.tsv") for i in range(3))
    imports = min(whole_process(sys.executable, "-c", "import torch, pandas") for _ in range(3))
    print(f"predict, {name}: {ours:.2f} s, importing {imports:.2f} s: {ours / imports:.2f}x")


def main(data, plain_pipeline):
    cohort = read_cohort(Path(data) / "lung", layers=["mrna", "mirna", "rppa"])
    settings = train_settings(
        method="khadirnaikar2023",
        k=5,
        cluster={"resamples": 100},
        classifier={"inputs": ["bottleneck"]},
    )
    discovery = discover(cohort, settings)
    ours = seconds(classify, discovery, settings)
    codes = discovery.embedding.coordinates
    labels = encode(discovery.clustering.labels[codes.index])[0]
    theirs = seconds(runpy.run_path(plain_pipeline)["classify"], codes.to_numpy("float32"), labels)
    print(f"classify: {ours:.1f} s, plain pipeline {theirs:.1f} s: {theirs / ours:.1f}x faster")
    time_predict(cohort, fit_subtypes(cohort, train_settings(k=5)).model, "shared")
    time_predict(cohort, classify(discovery, settings).model, "khadirnaikar2023")


if __name__ == "__main__":
    main(*sys.argv[1:])
