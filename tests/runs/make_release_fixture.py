"""Save small runs for later releases to open: make_release_fixture.py FOLDER

Run it once for a release that changes what a run folder stores, into tests/runs/releases/VERSION.
Never remake the folder of a release.
"""

import shutil
import sys
from contextlib import chdir
from functools import partial
from pathlib import Path

import omicsnet

DISCOVERY = {
    "k": 2,
    "stop_after": "verdict",
    "autoencoder.widths": [8, 4],
    "cluster": {"resamples": 20, "max_k": 3},
    "classifier": {"learners": ["logistic"]},
}
# Each keeps another kind of record.
RUNS = {
    "shared": partial(omicsnet.train, **DISCOVERY),
    "risk": partial(omicsnet.train, outcome="os", stop_after="verdict"),
    "described": partial(omicsnet.describe_subtypes, labels="true_subtype", autoencoder="linear"),
}


def main():
    features = {"mrna": 24, "rppa": 16}
    omicsnet.simulate_cohort(
        out="cohort",
        patients=70,
        subtypes=2,
        features=features,
        informative=0.5,
        separation=3,
        hazard_ratio=8,
    )
    for name, make in RUNS.items():
        run = make("cohort", out=name, threads=1).folder
        if (run / "model").is_dir():
            omicsnet.predict(run, "cohort", layers=["rppa"], out=run / "calls.tsv")
        # Nothing reads these again.
        for folder in ("tables", "figures"):
            shutil.rmtree(run / folder)
        for file in ("curves.csv", "embedding.tsv", "report.html"):
            (run / file).unlink(missing_ok=True)
        config = run / "config.yaml"
        config.write_text(config.read_text().replace(f"{Path.cwd()}/", ""))


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True)
    with chdir(sys.argv[1]):
        main()
