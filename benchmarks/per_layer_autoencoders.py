"""Time Takahashi's autoencoders against a plain PyTorch loop, and compare their losses.

usage: python benchmarks/per_layer_autoencoders.py COHORT [EPOCHS] [THREADS]

Both start from the same weights and see the same batches and dropout. Our time includes all
set-up, so the ratio grows with the epochs; the plain loop's includes none.
"""

import sys
import time
from dataclasses import replace

import numpy as np
import torch
from omicsnet.training.per_layer import train_encoder

from omicsnet.cohort.read import read_cohort
from omicsnet.cohort.references import References
from omicsnet.encoders.per_layer import LayerAutoencoder
from omicsnet.prepare.patients import eligible_patients
from omicsnet.runs.configure import train_settings
from omicsnet.settings.trainer import TrainerSettings
from omicsnet.training.prepared import prepare, split_rows
from omicsnet.training.runtime import Runtime


def plain_loop(training, validation, settings):
    """Return the seconds of training at full width, and the last validation loss."""
    x, held = (torch.from_numpy(part - training.mean(axis=0)) for part in (training, validation))
    network = LayerAutoencoder(x.shape[1], settings, seed=0)
    network.start_output(x)
    weights = [p for p in network.parameters() if p.ndim == 2]
    biases = [p for p in network.parameters() if p.ndim == 1]
    groups = [{"params": weights, "weight_decay": 2 * settings.weight_l2}, {"params": biases}]
    optimiser = torch.optim.SGD(groups, lr=settings.learning_rate)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: 1 / (1 + settings.learning_rate_decay * step)
    )
    start = time.perf_counter()
    for epoch in range(settings.max_epochs):
        torch.manual_seed(int(np.random.SeedSequence([0, epoch, 0]).generate_state(1)[0]))
        order = torch.from_numpy(np.random.default_rng([0, epoch]).permutation(len(x)))
        for batch in x[order].split(settings.batch_size):
            rebuilt, activity = network.train()(batch)
            optimiser.zero_grad()
            (
                torch.nn.functional.mse_loss(rebuilt, batch) + settings.activity_l1 * activity
            ).backward()
            optimiser.step()
            schedule.step()
        with torch.no_grad():
            loss = torch.nn.functional.mse_loss(network.eval()(held)[0], held).item()
    return time.perf_counter() - start, loss


def main(source, epochs=15, threads=2):
    torch.set_num_threads(int(threads))
    settings, cohort = train_settings(method="takahashi2020"), read_cohort(source)
    own = replace(settings.autoencoder, max_epochs=int(epochs))
    runtime = Runtime(TrainerSettings(accelerator="cpu"))
    patients = eligible_patients(cohort, settings)
    inputs = prepare(cohort, patients, settings.prepare, References(), runtime).inputs
    # The first fit pays for imports.
    warm_up = np.eye(8, dtype=np.float32)
    train_encoder(warm_up, warm_up, replace(own, max_epochs=1), runtime, name="warm-up", seed=0)

    totals = np.zeros(2)
    print("layer      features  omicsnet s  plain s  omicsnet loss  plain loss")
    for name, values in inputs.items():
        rows = split_rows(len(values), own.validation_share, seed=0)
        parts = [values.to_numpy()[part] for part in rows]
        start = time.perf_counter()
        history = train_encoder(*parts, own, runtime, name=name, seed=0)[1]
        ours, loss = time.perf_counter() - start, history.losses["validation_loss"].iloc[-1]
        theirs, plain_loss = plain_loop(*parts, own)
        totals += ours, theirs
        print(
            f"{name:10} {values.shape[1]:8} {ours:11.1f} {theirs:8.1f}",
            f"{loss:14.6f} {plain_loss:11.6f}",
        )
    print(f"{totals[1] / totals[0]:.1f}x faster over {epochs} epochs")


if __name__ == "__main__":
    main(*sys.argv[1:])
