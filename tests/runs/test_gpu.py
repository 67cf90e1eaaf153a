import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import torch

from omicsnet.cli.main import main
from omicsnet.training.curves import Curves

ROOT = Path(__file__).parents[2]
BF16 = "trainer.precision=bf16-mixed"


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
    options = ["stop_after=classify", BF16]
    assert main(["train", *quick, *options, f"out={tmp_path}"]) == 0

    truth = pd.read_table(cohort_folder / "clinical.tsv", index_col=0)["true_subtype"]
    found = pd.read_table(tmp_path / "subtypes.tsv", index_col=0)["subtype"]
    assert pd.crosstab(found, truth).max().sum() > 0.9 * len(truth)


def test_a_card_that_does_not_work_gives_a_note_or_an_error(
    tmp_path, quick, paper_network, gpus, refused, capsys
):
    gpus(1, broken=[0])
    arguments = ["train", *quick, *paper_network, f"out={tmp_path}"]

    assert "too old" in refused(*arguments, "trainer=gpu")
    assert main(arguments) == 0

    note = json.loads((tmp_path / "summary.json").read_text())["notes"][0]
    assert "too old" in note and "CPU" in note
    assert " ".join(capsys.readouterr().err.split()) == note


def test_gpu_and_auto_have_one_precision(capsys):
    for trainer in ("gpu", "auto"):
        assert main(["train", f"trainer={trainer}", "--cfg", "job"]) == 0
        assert "precision: 32-true" in capsys.readouterr().out


def test_a_run_resumes_under_other_trainer_settings(tmp_path, quick, paper_network, monkeypatch):
    """In bfloat16 the optimiser is torch's Adam, as on a GPU; in 32 bits it is StreamingAdam."""
    arguments = ["train", *quick, *paper_network, f"out={tmp_path}", "autoencoder.patience=9"]
    arguments += ["autoencoder.max_epochs=9", "trainer.checkpoint_seconds=0"]
    log_epoch, losses = Curves.log_epoch, []

    def interrupt(curves, network, epoch, metrics):
        log_epoch(curves, network, epoch, metrics)
        losses[-1].append(metrics["train_loss"])
        if epoch == 3 * len(losses):
            raise KeyboardInterrupt

    monkeypatch.setattr(Curves, "log_epoch", interrupt)
    for trainer, status in [("trainer=cpu", 130), (BF16, 130), ("trainer=auto", 0)]:
        losses.append([])
        assert main([*arguments, trainer]) == status

    first, second, third = losses
    assert first[:3] == second[:3] and second[:6] == third[:6]
    assert first[3] != second[3] and third[-1] < third[0]


def test_the_gpu_benchmark_needs_no_hydra_lifelines_or_wandb():
    script = (
        "import runpy, sys; sys.modules.update(dict.fromkeys(['hydra', 'lifelines', 'wandb']));"
        f"runpy.run_path({str(ROOT / 'benchmarks' / 'gpu.py')!r})"
    )

    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
