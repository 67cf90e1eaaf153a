"""Remake the manual's pictures and the notebook's outputs: `make pictures`.

Usage: make_pictures.py FOLDER, where FOLDER holds a glioma run and the tutorials' tests' output.
"""

import io
import shutil
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

DOCS = Path(__file__).parent
# The height in pixels of the top of each page.
PAGES = {
    "report": ("glioma/report.html", 742),
    "discover-report": ("test_discover*0/subtypes/report.html", 742),
    "sweep-compare": ("test_a_sweep0/sweep/compare.html", 485),
}
FIGURES = {
    "discover-embedding": "test_discover*0/subtypes/figures/embedding.svg",
    "discover-markers": "test_discover*0/validation/figures/validation_markers.svg",
    "discover-survival": "test_discover*0/validation/figures/validation_kaplan_meier_os.svg",
    "risk-scores": "test_a_risk*0/risk/figures/scores.svg",
    "risk-groups": "test_a_risk*0/risk/figures/risk_groups.svg",
    "risk-validation": "test_a_risk*0/risk-validation/figures/risk_groups.svg",
    "network-losses": "test_your_own*0/own/figures/losses.svg",
}


def save(name, screenshot):
    image = Image.open(io.BytesIO(screenshot)).convert("RGB")
    small = image.quantize(256, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
    small.save(DOCS / "pictures" / f"{name}.png", optimize=True)


def main(folder):
    shutil.copyfile(folder / "test_the_notebook0/labels.ipynb", DOCS / "tutorials/labels.ipynb")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(device_scale_factor=1.25)
        for name, (pattern, height) in PAGES.items():
            page.set_viewport_size({"width": 1200, "height": height})
            page.goto(next(folder.glob(pattern)).as_uri())
            save(name, page.screenshot())
        for name, pattern in FIGURES.items():
            page.goto(next(folder.glob(pattern)).as_uri())
            save(name, page.locator("svg").first.screenshot())


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
