"""Consensus clustering against ConsensusClusterPlus: nine K, 1,000 resamples.

Usage: python benchmarks/consensus.py SHARED_FOLDER RUN/embedding.tsv
"""

import subprocess
import sys
import time
from pathlib import Path

import pandas as pd

from omicsnet.cluster.estimator import ConsensusClustering


def main(shared, embedding):
    codes = pd.read_csv(embedding, sep="\t", index_col=0)
    ConsensusClustering(2, n_resamples=10).fit(codes)  # loads the compiled kernel
    start = time.perf_counter()
    ours = ConsensusClustering().fit(codes)
    seconds = time.perf_counter() - start
    script = Path(shared, "baselines/consensus_cluster_plus.R")
    printed = subprocess.run(
        ["Rscript", script, embedding, "1000"], check=True, capture_output=True, text=True
    )
    *pac, (_, theirs) = (line.split("\t") for line in printed.stdout.splitlines())
    largest = max(abs(ours.pac_[int(k)] - float(value)) for _, k, value in pac)
    print(f"ours {seconds:.2f} s, ConsensusClusterPlus {theirs} s: {float(theirs) / seconds:.0f}x")
    print(f"PAC differs by at most {largest:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
