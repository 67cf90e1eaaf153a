"""An epoch of each network on the CPU and on a GPU.

    PYTHONPATH=. python benchmarks/gpu.py [--patients 1000] [--features 4500] [--epochs 5]

It needs no data. Without a GPU it times the CPU alone.
"""

import argparse
import time

import torch

from omicsnet.cohort.simulate import simulate_cohort
from omicsnet.settings.autoencoder import AutoencoderSettings
from omicsnet.settings.train import TrainSettings
from omicsnet.settings.trainer import TrainerSettings
from omicsnet.training.discover import embed
from omicsnet.training.runtime import Runtime

PAPER = {"widths": [2000, 1000, 500, 100], "activation": "relu", "learning_rate": 1e-3}
NETWORKS = {
    "default": {},
    "masked, 16 members on all features": {
        "kind": "masked",
        "members": 16,
        "features_per_patient": 1000,
    },
    "khadirnaikar2023": PAPER | {"kind": "concatenated", "batch_size": 24},
}
TRAINERS = {
    "cpu": TrainerSettings("cpu"),
    "gpu": TrainerSettings("gpu"),
    "gpu, bf16": TrainerSettings("gpu", precision="bf16-mixed"),
}


def fit(cohort, network, trainer, epochs):
    """Return the seconds per epoch after the first, and the share of the baseline's loss."""
    own, ends = AutoencoderSettings(**network, max_epochs=epochs + 1, patience=None), []
    runtime = Runtime(trainer, log_epoch=lambda *_: ends.append(time.perf_counter()))
    embedding = embed(cohort, TrainSettings(autoencoder=own), runtime=runtime)
    return (ends[-1] - ends[0]) / epochs, embedding.histories["autoencoder"].loss_share


def main():
    parser = argparse.ArgumentParser()
    for name, default in (("patients", 1000), ("features", 4500), ("epochs", 5)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    features = dict.fromkeys(("mrna", "methylation"), options.features // 2)
    cohort, seconds = simulate_cohort(patients=options.patients, features=features), {}
    print(torch.cuda.get_device_name() if torch.cuda.is_available() else "No GPU.")
    for title, network in NETWORKS.items():
        for name, trainer in TRAINERS.items():
            if name == "cpu" or torch.cuda.is_available():
                seconds[name], share = fit(cohort, network, trainer, options.epochs)
                ratio = seconds["cpu"] / seconds[name]
                print(f"{title}, {name}: {seconds[name]:.3f} s ({ratio:.1f}x), loss {share:.3f}")


if __name__ == "__main__":
    main()
