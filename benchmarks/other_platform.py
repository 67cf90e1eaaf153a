"""Carry a model of TCGA lung (RNA-seq) to GSE50081 (adenocarcinomas on a microarray).

usage: other_platform.py DATA_FOLDER [K]
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from omicsnet.cohort.read import read_cohort
from omicsnet.runs.configure import train_settings
from omicsnet.runs.fit import fit_subtypes
from omicsnet.settings.predict import MatchSettings, PredictSettings


def main(data, k="auto"):
    lung, new = read_cohort(Path(data) / "lung"), read_cohort(Path(data) / "lung_gse50081")
    k = k if k == "auto" else int(k)
    ways = {
        "as it stands": MatchSettings(),
        "matched to LUAD": MatchSettings(f"{data}/lung", "histology", ["LUAD"]),
        "matched to everyone": MatchSettings(f"{data}/lung", everyone=True),
    }
    with tempfile.TemporaryDirectory() as folder:
        features = Path(folder) / "features.txt"
        features.write_text("\n".join(new.layers["mrna"].values.columns))
        common = {"features": str(features), "features_in": ["mrna"]}
        for name, chosen in [("all features", {}), ("common features", common)]:
            fit = fit_subtypes(lung, train_settings(k=k, **chosen))
            share = (lung.clinical["histology"] == "LUSC").groupby(fit.labels).mean()
            print(f"{name}: squamous share by subtype {share.round(2).to_dict()}")
            for way, match in ways.items():
                calls = fit.model.predict(new, PredictSettings(match=match))
                called, squamous = calls["subtype"].notna(), calls["subtype"].map(share) > 0.5
                print(f"  {way}: {called.sum()} of {len(calls)} called, {squamous.sum()} squamous")
                if not called.all():
                    print("   ", pd.unique(calls.loc[~called, "reason"])[0])


if __name__ == "__main__":
    main(*sys.argv[1:])
