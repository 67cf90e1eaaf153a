"""Time the Cox screen of 600 features against a loop over lifelines, and compare it with R."""

import shutil
import subprocess
import time
from io import StringIO

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter

from omicsnet.cohort.simulate import simulate_cohort
from omicsnet.settings.survival import ScreenSettings
from omicsnet.training.screen import screen_table

R_SCREEN = """
library(survival)
d <- read.csv(file("stdin"))
fits <- lapply(d[-(1:2)], function(x) summary(coxph(Surv(d$time, d$event) ~ x)))
write.csv(t(sapply(fits, function(f) c(f$coefficients[1], f$sctest["pvalue"]))), row.names = FALSE)
"""


def main():
    cohort = simulate_cohort(patients=500, features={"rppa": 600}, missing_cells=0)
    features = cohort.layers["rppa"].values.astype(float)
    # Whole months give many ties.
    outcome = cohort.endpoints["os"].assign(time=lambda table: table["time"] // 30)

    start = time.perf_counter()
    table = screen_table(features, pd.Series("rppa", features.columns), outcome, ScreenSettings())
    ours = time.perf_counter() - start

    start = time.perf_counter()
    for name in features:
        CoxPHFitter().fit(outcome.join(features[name]), "time", "event")
    theirs = time.perf_counter() - start
    print(f"omicsnet {ours:.3f} s, lifelines {theirs:.1f} s: {theirs / ours:.0f}x faster")

    if shutil.which("Rscript"):
        data = outcome.astype(int).join(features).to_csv(index=False)
        command = ["Rscript", "-e", R_SCREEN]
        done = subprocess.run(command, input=data, text=True, capture_output=True, check=True)
        found = np.column_stack([np.log(table["hazard_ratio"]), table["p"]])
        coefficient, p = np.abs(found - pd.read_csv(StringIO(done.stdout)).to_numpy()).max(axis=0)
        print(f"largest difference from R's coxph: coefficient {coefficient:.1e}, p {p:.1e}")


if __name__ == "__main__":
    main()
