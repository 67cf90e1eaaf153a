"""Save small runs for later releases to open: make_release_fixture.py FOLDER

Run it once for a release that changes what a run folder stores, into tests/runs/releases/VERSION.
Never remake the folder of a release.
"""

import shutil
import sys
from contextlib import chdir
from pathlib import Path

import omicsnet

SMALL = {
    "k": 2,
    "threads": 1,
    "stop_after": "verdict",
    "cluster": {"resamples": 20, "max_k": 3},
    "classifier": {"learners": ["logistic"]},
}
# Between them, these fill every part of a record.
METHODS = {
    "shared": {"autoencoder.widths": [8, 4]},
    "khadirnaikar2023": {"autoencoder.widths": [8, 4]},
    "takahashi2020": {"autoencoder.widths": [8, 4], "drivers.layers": None, "panel.sizes": [5]},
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
    for method, more in METHODS.items():
        run = omicsnet.train("cohort", out=method, method=method, **SMALL, **more).folder
        omicsnet.predict(run, "cohort", layers=["rppa"], out=run / "calls.tsv")
        # Nothing reads these again.
        for name in ("tables", "figures"):
            shutil.rmtree(run / name)
        for name in ("curves.csv", "embedding.tsv"):
            (run / name).unlink()
        config = run / "config.yaml"
        config.write_text(config.read_text().replace(f"{Path.cwd()}/", ""))


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True)
    with chdir(sys.argv[1]):
        main()
