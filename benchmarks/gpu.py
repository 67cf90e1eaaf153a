"""The first paper's autoencoder on the CPU and on a GPU, then the consensus of its codes.

    PYTHONPATH=. python benchmarks/gpu.py [--patients 1000] [--features 4500] [--epochs 5]

It needs torch, Lightning, numba, pandas, scikit-learn, rich and annotated-types, and no data.
Without a GPU it times the CPU alone.
"""

import argparse
import time

import torch
from omicsnet.encoders.autoencoders import DenseAutoencoder

from omicsnet.cluster.estimator import ConsensusClustering
from omicsnet.encoders.dense import freeze
from omicsnet.settings.autoencoder import AutoencoderSettings
from omicsnet.settings.trainer import TrainerSettings
from omicsnet.training.autoencoders import ConcatenatedModule
from omicsnet.training.data import TensorData
from omicsnet.training.runner import train
from omicsnet.training.runtime import Runtime

NETWORK = AutoencoderSettings(
    kind="concatenated", widths=[2000, 1000, 500, 100], activation="relu", batch_size=24
)
TRAINERS = {
    "cpu": TrainerSettings("cpu"),
    "gpu": TrainerSettings("gpu"),
    "gpu, bf16": TrainerSettings("gpu", precision="bf16-mixed"),
}


def planted(patients, features):
    torch.manual_seed(0)
    centres = torch.randn(5, features)
    return 0.1 * (centres[torch.arange(patients) % 5] + torch.randn(patients, features))


def fit(inputs, trainer, epochs):
    """Return the encoder, the seconds per epoch after the first, and the validation loss."""
    torch.manual_seed(0)
    network, held, ends = DenseAutoencoder(inputs.shape[1], NETWORK), len(inputs) // 10, []
    data = TensorData((inputs[held:],), (inputs[:held],), batch_size=NETWORK.batch_size)
    runtime = Runtime(trainer, log_epoch=lambda *_: ends.append(time.perf_counter()))
    module = ConcatenatedModule(network, NETWORK)
    history = train(module, data, runtime, name="benchmark", max_epochs=epochs + 1, patience=None)
    loss = history.losses["validation_loss"].iloc[-1]
    return freeze(network.encoder), (ends[-1] - ends[0]) / epochs, loss


def main():
    parser = argparse.ArgumentParser()
    for name, default in (("patients", 1000), ("features", 4500), ("epochs", 5)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    inputs, seconds = planted(options.patients, options.features), {}
    print(torch.cuda.get_device_name() if torch.cuda.is_available() else "No GPU.")
    for name, trainer in TRAINERS.items():
        if name == "cpu" or torch.cuda.is_available():
            encoder, seconds[name], loss = fit(inputs, trainer, options.epochs)
            ratio = seconds["cpu"] / seconds[name]
            print(f"{name}: {seconds[name]:.3f} s an epoch ({ratio:.1f}x), loss {loss:.5f}")
    start = time.perf_counter()
    labels = ConsensusClustering().fit_predict(encoder(inputs.numpy()))
    print(f"consensus on the CPU: {time.perf_counter() - start:.1f} s, K = {len(set(labels))}")


if __name__ == "__main__":
    main()
