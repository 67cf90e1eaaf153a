"""Time the description and the report against the rest of a default run, and weigh the page.

    python benchmarks/report.py DATA

DATA holds the folders lung and reference. Times are the run's own wall seconds by stage.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

TRAIN = Path(__file__).resolve().parents[1] / "train.py"

if __name__ == "__main__":
    data = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch:
        run = Path(scratch) / "run"
        settings = [f"cohort={data / 'lung'}", f"reference={data / 'reference'}", f"out={run}"]
        subprocess.run([sys.executable, TRAIN, *settings], check=True, stdout=subprocess.DEVNULL)
        seconds = json.loads((run / "summary.json").read_text())["seconds"]
        size = (run / "report.html").stat().st_size
    describe, report = seconds.pop("describe"), seconds.pop("report")
    rest = sum(seconds.values())
    print(f"description {describe:.1f} s, report {report:.1f} s, the rest {rest:.1f} s")
    print(f"ratio {(describe + report) / rest:.2f}; the page is {size / 1e6:.1f} MB")
