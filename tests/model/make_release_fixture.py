"""Save small models, and their calls, for later releases to open: make_release_fixture.py FOLDER

Run it once for each new format version, into tests/model/releases/format_N. Never remake the
folder of a format that has been released.
"""

import sys
from pathlib import Path

from omicsnet.cohort.read import read_cohort
from omicsnet.cohort.simulate import simulate_cohort
from omicsnet.cohort.write import write_cohort
from omicsnet.runs.configure import train_settings
from omicsnet.runs.fit import fit_subtypes
from omicsnet.training.assigner import with_panel

NETWORK = {"autoencoder.widths": [8, 4]}
METHODS = {
    "shared": {},
    "khadirnaikar2023": NETWORK
    | {"classifier.forest.trees": 5, "classifier.inputs": ["mrna", "rppa", "bottleneck"]},
    "takahashi2020": NETWORK,
}


def main(folder):
    features = {"mrna": 30, "rppa": 20}
    cohort = simulate_cohort(
        patients=90, subtypes=2, features=features, informative=0.5, separation=3, hazard_ratio=8
    )
    training = cohort.subset(cohort.patients[:80])
    write_cohort(cohort.subset(cohort.patients[80:]), folder / "cohort")
    new = read_cohort(folder / "cohort")
    for method, more in METHODS.items():
        fit = fit_subtypes(training, train_settings(method=method, k=2, **more))
        rppa = training.layers["rppa"]
        model = with_panel(fit.model, rppa, list(rppa.values.columns[:5]), fit.labels)
        model.save(folder / method)
        calls = model.predict(new).filter(regex="^(subtype|p_)")
        calls.to_csv(folder / method / "calls.tsv", sep="\t", float_format="%.8f")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
