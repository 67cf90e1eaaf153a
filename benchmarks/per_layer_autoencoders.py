"""Time Takahashi's autoencoders against a plain PyTorch loop, and compare their losses.

usage: python benchmarks/per_layer_autoencoders.py COHORT [EPOCHS] [THREADS]

Both see the same batches. Our time includes all
set-up, so the ratio grows with the epochs; the plain loop's includes none.
"""

import sys
import time
from dataclasses import replace

import numpy as np
import torch

from omicsnet.cohort.read import read_cohort
from omicsnet.cohort.references import References
from omicsnet.encoders.batch import Batch
from omicsnet.encoders.per_layer import LayerAutoencoder
from omicsnet.prepare.patients import eligible_patients
from omicsnet.runs.configure import train_settings
from omicsnet.settings.trainer import TrainerSettings
from omicsnet.training.networks import train_network
from omicsnet.training.prepared import prepare, split_rows
from omicsnet.training.reading import plain_reader
from omicsnet.training.runtime import Runtime


def as_batch(values):
    return Batch({"layer": values}, None, {}, {})


def plain_loop(training, validation, settings):
    """Return the seconds of training at full width, and the last validation loss."""
    x, held = torch.from_numpy(training), torch.from_numpy(validation)
    network = LayerAutoencoder({"layer": x.shape[1]}, settings)
    network.start(as_batch(x))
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
            optimiser.zero_grad()
            sum(network.train().loss(as_batch(batch))).backward()
            optimiser.step()
            schedule.step()
        with torch.no_grad():
            loss = network.eval().loss(as_batch(held)).error.item()
    return time.perf_counter() - start, loss


def main(source, epochs=15, threads=2):
    torch.set_num_threads(int(threads))
    settings, cohort = train_settings(method="takahashi2020"), read_cohort(source)
    own = replace(settings.autoencoder, max_epochs=int(epochs))
    runtime = Runtime(TrainerSettings(accelerator="cpu"))
    patients = eligible_patients(cohort, settings)
    prepared = prepare(cohort, patients, settings.prepare, References(), runtime)

    def fit(name):
        readers, brief = {name: plain_reader(prepared, name)}, replace(settings, autoencoder=own)
        return train_network(prepared, readers, brief, runtime, lambda _: None, name=name)[1]

    fit(next(iter(prepared.inputs)))  # pays for imports
    totals = np.zeros(2)
    print("layer      features  omicsnet s  plain s  omicsnet loss  plain loss")
    for name, values in prepared.inputs.items():
        rows = split_rows(len(values), own.validation_share, seed=0)
        parts = [values.to_numpy()[part] for part in rows]
        start = time.perf_counter()
        history = fit(name)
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
