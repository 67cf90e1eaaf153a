"""What `k=auto` finds in the real tasks, and how each level agrees with the published labels.

Usage: python benchmarks/levels.py DATA_FOLDER [TASK ...]
"""

import sys
from pathlib import Path

import pandas as pd
from subtypes import agreement

import omicsnet
from omicsnet.evaluate.sentences import on_levels


def main(data, *chosen):
    for task in pd.read_csv(Path(data, "tasks.tsv"), sep="\t").itertuples():
        if chosen and task.task not in chosen:
            continue
        layers = task.layers.split(",")
        run = omicsnet.fit_subtypes(Path(data, task.cohort), layers=layers, stop_after="verdict")
        truth, tree = run.results.cohort.clinical[task.truth].dropna(), run.results.tree
        print(f"{task.task}: {on_levels(tree) if tree else 'no subtypes'}")
        for _, labels in tree.labels.items() if tree else ():
            print(f"  {labels.nunique()} groups: {agreement(labels, truth):.2f}")
        for topic, sentence in run.results.verdict.sentences.items():
            if topic != "prognosis":
                print(f"  {sentence}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
