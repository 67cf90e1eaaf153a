import csv
import re
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest

from omicsnet.errors import InputError
from omicsnet.report.blocks import Plot, Section
from omicsnet.report.contents import Contents
from omicsnet.report.page.html import render_page
from omicsnet.report.palette import check_appearance
from omicsnet.report.write import write_report
from omicsnet.settings.report import ReportSettings


def page_of(folder):
    return (folder / "report.html").read_text(encoding="utf-8")


def texts_of(figure):
    return [text.text for text in ElementTree.parse(figure).iterfind(".//{*}text")]


def test_the_page_links_exactly_the_files_that_were_written(report_of):
    _, folder = report_of("awkward")

    linked = set(re.findall(r'href="((?:figures|tables)/[^"]+)"', page_of(folder)))

    written = [*folder.glob("figures/*"), *folder.glob("tables/*")]
    assert linked == {path.relative_to(folder).as_posix() for path in written}
    for name in ("losses", "tsne", "kaplan_meier_os", "oncoprint", "gsea", "assays", "roc_rppa"):
        assert f"figures/{name}.svg" in linked


def test_the_page_opens_with_the_verdict_and_ends_with_the_methods(report_of):
    page = page_of(report_of("eight")[1])

    sections = re.findall(r'<section id="([^"]+)"', page)

    assert sections[:4] == ["verdict", "subtypes", "choice-of-k", "embedding"]
    assert sections[-3:] == ["assays", "inputs", "methods"]
    assert "For research use only" in page


def test_no_cell_of_any_table_is_a_formula(report_of):
    _, folder = report_of("awkward")
    cells = set()
    for path in (folder / "tables").iterdir():
        with path.open(encoding="utf-8", newline="") as file:
            cells.update(cell for row in csv.reader(file, delimiter="\t") for cell in row)

    assert {"'=1+1", "$x^$", "<script>alert(1)</script>"} <= cells
    assert [cell for cell in cells if re.match(r"[=+@]|-(?![\d.]|inf$)", cell)] == []


def test_figures_are_valid_and_keep_names_as_text(report_of):
    _, folder = report_of("awkward")

    texts = {path.stem: texts_of(path) for path in (folder / "figures").iterdir()}

    assert {"$x^$ (mrna)", "=1+1", "<script>alert(1)</script>"} <= set(texts["markers"])
    assert not any("<script" in path.read_text("utf-8") for path in folder.glob("figures/*"))


def test_a_chosen_colour_replaces_the_default_everywhere(report_of):
    _, folder = report_of("awkward")

    figures = {path.stem: path.read_text("utf-8") for path in (folder / "figures").iterdir()}

    assert [name for name, svg in figures.items() if "#e69f00" in svg] == []
    for name in ("embedding", "tsne", "kaplan_meier_os", "markers", "replication"):
        assert "#008080" in figures[name]


def test_names_and_order_reach_the_cards_and_the_tables(report_of):
    contents, folder = report_of("eight")

    sizes = pd.read_csv(folder / "tables/subtype_sizes.tsv", sep="\t", index_col="subtype")
    markers = pd.read_csv(folder / "tables/markers.tsv", sep="\t")

    assert list(sizes.index[:2]) == ["C8", "Basal"]
    assert re.findall(r"<h3>(.*)</h3>", page_of(folder))[:8] == list(sizes.index)
    assert sizes.loc["Basal", "patients"] == (contents.labels == "C2").sum()
    assert set(markers["subtype"]) == set(sizes.index)


def test_the_numbers_at_risk_are_those_still_followed(report_of):
    contents, folder = report_of("awkward")
    days = contents.cohort.endpoints["os"]["time"].reindex(contents.labels.index)

    texts = texts_of(folder / "figures/kaplan_meier_os.svg")
    years = np.array(texts[: texts.index("Years")], dtype=float)
    row = texts[texts.index("=1+1") + 1 :][: len(years)]

    assert len(years) > 2
    assert row == [str((days[contents.labels == "C2"] >= 365.25 * y).sum()) for y in years]


def test_analyses_without_their_input_say_what_they_need(report_of):
    page = page_of(report_of("no_clinical")[1])

    for section in ("survival", "mutations", "copy-number", "microenvironment", "clinical"):
        body = re.search(rf'<section id="{section}">(.*?)</section>', page, re.DOTALL)[1]
        assert 'class="missing"' in body
        assert "<figure" not in body


def test_the_methods_tell_what_ran_and_cite_only_that(report_of):
    def methods(case):
        return page_of(report_of(case)[1]).partition('<section id="methods">')[2]

    assert "30 subsamples" in methods("eight")
    assert "fixed at 8" in methods("eight")
    assert "Cox DR" in methods("eight")
    assert "Cox" not in methods("no_clinical")
    assert "Subramanian" in methods("awkward")
    assert "Subramanian" not in methods("eight")
    assert "no subtypes" in methods("none")


def test_a_p_value_that_survival_helped_to_choose_is_called_optimistic(report_of):
    contents, folder = report_of("screened")
    survival = contents.verdict.prognosis.endpoints["os"]

    texts = texts_of(folder / "figures/kaplan_meier_os.svg")

    valid, plain = f"p = {survival.p:.2g}", f"p = {survival.optimistic_p:.2g}"
    assert f"Selection-corrected {valid} (optimistic {plain})" in texts


def test_a_validation_shows_both_cohorts(report_of):
    _, folder = report_of("validation")

    table = pd.read_csv(folder / "tables/validation_survival_os.tsv", sep="\t")

    assert table.groupby("cohort")["patients"].sum().to_dict() == {
        cohort: report_of(case)[0].verdict.prognosis.endpoints["os"].patients
        for cohort, case in (("Discovery", "screened"), ("This cohort", "validation"))
    }
    for figure in ("shares", "in_group", "markers", "kaplan_meier_os"):
        texts = texts_of(folder / f"figures/validation_{figure}.svg")
        assert {"Discovery", "This cohort"} <= set(texts)


def test_a_run_that_stops_early_gets_files_and_no_page(report_of, tmp_path):
    full, folder = report_of("no_clinical")
    settings = replace(full.settings, stop_after="cluster")
    contents = Contents(full.cohort, settings, full.labels, discovery=full.discovery)

    with matplotlib.rc_context({"font.size": 30, "text.usetex": True}):
        write_report(contents, tmp_path)

    assert not (tmp_path / "report.html").exists()
    assert (tmp_path / "tables/choice_of_k.tsv").exists()
    # The same bytes: neither the time nor the user's own style gets into a figure.
    for name in ("consensus_cdf", "consensus_heatmap"):
        figure = f"figures/{name}.svg"
        assert (tmp_path / figure).read_bytes() == (folder / figure).read_bytes()


def test_a_page_that_would_be_too_large_links_its_heaviest_figures():
    sizes = {"small": 10, "large": 4_000_000, "largest": 7_000_000}
    figures = {name: f"<svg><text>{'x' * size}</text></svg>" for name, size in sizes.items()}
    section = Section("a", "A", [Plot(name, name, "", print) for name in sizes])

    page = render_page([section], figures, title="", facts=[], colours={})

    assert 4_000_000 < len(page) < 5_000_000
    assert page.count("<svg>") == 2
    assert 'href="figures/largest.svg"' in page


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (ReportSettings(colours={"C1": "bleu"}), "bleu"),
        (ReportSettings(names={"C1": "Basal", "C2": "Basal"}), "name of its own"),
        (ReportSettings(names={"C1": " "}), "name of its own"),
    ],
)
def test_settings_that_cannot_be_drawn_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        check_appearance(settings)


def test_a_name_that_another_subtype_has_is_told_apart():
    shown = ReportSettings(names={"C1": "C2"}).shown_names(["C1", "C2", "C3"])

    assert shown == {"C1": "C2 (C1)", "C2": "C2", "C3": "C3"}
