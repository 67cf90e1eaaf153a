import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import torch

from omicsnet.cli.main import main

ROOT = Path(__file__).parents[2]


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("method", ["shared", "khadirnaikar2023", "takahashi2020"])
def test_a_model_trained_on_a_gpu_predicts_without_one(tmp_path, cohort_folder, method):
    cohort, run, calls = f"cohort={cohort_folder}", tmp_path / "run", tmp_path / "calls.tsv"
    options = ["trainer=gpu", f"method={method}", "k=3", "stop_after=classify"]
    assert main(["train", cohort, f"out={run}", *options]) == 0

    command = [sys.executable, ROOT / "predict.py", f"model={run}", cohort, f"out={calls}"]
    subprocess.run(command, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}, check=True)

    trained = pd.read_table(run / "subtypes.tsv")["subtype"]
    assert (pd.read_table(calls)["subtype"] == trained).mean() > 0.8


def test_bf16_training_finds_the_planted_subtypes(tmp_path, quick, cohort_folder):
    options = ["stop_after=classify", "trainer.precision=bf16-mixed"]
    assert main(["train", *quick, *options, f"out={tmp_path}"]) == 0

    truth = pd.read_table(cohort_folder / "clinical.tsv", index_col=0)["true_subtype"]
    found = pd.read_table(tmp_path / "subtypes.tsv", index_col=0)["subtype"]
    assert pd.crosstab(found, truth).max().sum() > 0.9 * len(truth)


def test_the_gpu_benchmark_needs_no_hydra_lifelines_or_wandb():
    script = (
        "import runpy, sys; sys.modules.update(dict.fromkeys(['hydra', 'lifelines', 'wandb']));"
        f"runpy.run_path({str(ROOT / 'benchmarks' / 'gpu.py')!r})"
    )

    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
