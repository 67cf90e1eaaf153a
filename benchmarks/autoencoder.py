"""An epoch of the joint autoencoder against the plain implementation's, on the same inputs.

Usage: python benchmarks/autoencoder.py SHARED_FOLDER [SEEDS]
"""

import importlib.util
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch
from torch import nn

from omicsnet.cohort.read import read_cohort
from omicsnet.runs.configure import train_settings
from omicsnet.training.discover import embed
from omicsnet.training.prepared import split_rows

LAYERS = ["mrna", "mirna", "rppa"]


def plain_run(shared, inputs, seed):
    """The baseline's own loop, given our split and a loss that keeps its validation scores."""
    spec = importlib.util.spec_from_file_location(
        "plain", Path(shared, "baselines/plain_pipeline.py")
    )
    plain = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(plain)
    inputs = torch.from_numpy(inputs).contiguous()
    torch.manual_seed(seed)
    widths, scores = [inputs.shape[1], 2000, 1000, 500, 100], []
    network = nn.Sequential(plain.dense(widths), plain.dense(widths[::-1])[:-1])

    def loss(rebuilt, target):
        value = nn.functional.mse_loss(rebuilt, target)
        if not torch.is_grad_enabled():
            scores.append(value.item())
        return value

    order = torch.from_numpy(np.concatenate(split_rows(len(inputs), 0.1, seed)))
    shuffle = torch.randperm
    torch.randperm = lambda size: order if size == len(inputs) else shuffle(size)
    start = time.perf_counter()
    epochs = plain.train(network, loss, inputs, inputs, 1e-3)
    torch.randperm = shuffle
    return (time.perf_counter() - start) / epochs, min(scores)


def main(shared, seeds="3"):
    cohort = read_cohort(Path(shared, "data/lung"), layers=LAYERS)
    values, rows = cohort.subset(cohort.complete_patients).analysed, []
    warm_up = train_settings(
        method="khadirnaikar2023", autoencoder={"widths": [8], "max_epochs": 1}
    )
    embed(cohort, warm_up)  # loads the compiled kernels
    for seed in range(int(seeds)):
        embedding = embed(cohort, train_settings(method="khadirnaikar2023", seed=seed))
        history = embedding.histories["autoencoder"]
        blocks = [t.apply(values[name]) for name, t in embedding.embedder.transforms.items()]
        # In a process of its own, as users run it: its speed depends on the state of the heap.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            theirs = pool.submit(plain_run, shared, np.hstack(blocks), seed).result()
        losses = history.losses["validation_loss"]
        rows.append((history.seconds / len(losses), losses.min(), *theirs))
        print("ours {:.3f} s an epoch, loss {:.5f}; plain {:.3f} s, loss {:.5f}".format(*rows[-1]))
    ours, our_loss, theirs, their_loss = np.mean(rows, axis=0)
    print(
        f"{theirs / ours:.1f}x faster, at {our_loss / their_loss:.3f} of the plain validation loss"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
