from pathlib import Path

import pandas as pd
import pytest

import omicsnet
from omicsnet.report.sweep import write_sweep_page

COLLISIONS = (Path(__file__).parent / "collisions.js").read_text()


def opened(browser, path):
    """Return the page, and a list of every request, console message, error and dialog."""
    page, events = browser.new_page(viewport={"width": 1400, "height": 900}), []
    page.on("request", lambda r: r.url == path.as_uri() or events.append(r.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(str(error)))
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    page.goto(path.as_uri())
    return page, events


def column(table, position):
    return table.locator(f"tbody tr:visible td:nth-child({position})").all_inner_texts()


@pytest.mark.parametrize(
    "case", ["awkward", "eight", "none", "no_clinical", "screened", "validation"]
)
def test_the_page_is_offline_and_its_labels_are_clear(browser, report_of, case):
    page, events = opened(browser, report_of(case)[1] / "report.html")

    assert events == []
    assert page.locator("figure svg text").count() > 50
    assert page.evaluate(COLLISIONS) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 1400


@pytest.mark.parametrize(
    "target", [{"labels": "true_subtype"}, {"outcome": "os"}, {"outcome": "age"}], ids=str
)
def test_so_is_the_page_of_a_target(browser, target, tmp_path):
    cohort = omicsnet.simulate_cohort(patients=90, features={"mrna": 40, "methylation": 30})
    omicsnet.train(cohort, out=tmp_path, folds=2, **target)

    page, events = opened(browser, tmp_path / "report.html")

    assert events == []
    assert page.locator("#predictions figure svg text").count() > 8
    assert page.evaluate(COLLISIONS) == []


def test_the_check_of_labels_sees_one_that_is_moved(browser, report_of):
    page, _ = opened(browser, report_of("none")[1] / "report.html")
    label = page.locator("figure text").first
    label.evaluate("text => text.after(text.cloneNode(true))")
    page.locator("figure text").last.evaluate("t => t.setAttribute('transform', 'translate(-999)')")

    overlap, clipped = page.evaluate(COLLISIONS)

    assert "overlaps" in overlap
    assert "clipped" in clipped


def test_tables_sort_by_value_and_filter_by_words(browser, report_of):
    page, events = opened(browser, report_of("eight")[1] / "report.html")
    table = page.locator("#table-markers")
    q = table.get_by_role("button", name="q", exact=True)

    table.get_by_role("searchbox").fill("basal RPPA")
    q.click()
    rising = [float(text) for text in column(table, 7)]
    q.click()
    falling = [float(text) for text in column(table, 7)]

    assert len(set(rising)) > 20
    assert rising == sorted(rising)
    assert falling == rising[::-1]
    assert set(zip(column(table, 1), column(table, 2), strict=True)) == {("Basal", "rppa")}
    assert events == []


def test_awkward_names_are_shown_as_they_are(browser, report_of):
    page, _ = opened(browser, report_of("awkward")[1] / "report.html")

    assert page.locator("script").count() == 1
    assert page.locator("main b").count() == 0
    assert page.locator(".card h3").all_inner_texts() == ["<script>alert(1)</script>", "=1+1"]
    assert page.locator("h1").inner_text() == "Subtypes of <script>alert(1)</script>"
    assert "$x^$ (mrna)" in page.locator("#figure-markers text").all_text_contents()


def test_the_page_of_a_sweep(browser, tmp_path):
    runs = [str(run) for run in range(20)]
    table = pd.DataFrame({"run": runs, "autoencoder.widths": [f"[{r},<i>]" for r in runs]})
    table["replication"] = [None, *(1 / rank for rank in range(1, 20))]
    agreement = pd.DataFrame(0.5, index=runs, columns=runs)

    write_sweep_page(
        table,
        agreement,
        tmp_path / "compare.html",
        varied=["autoencoder.widths"],
        notes=["A note."],
    )
    page, events = opened(browser, tmp_path / "compare.html")

    assert events == []
    assert page.evaluate(COLLISIONS) == []
    assert column(page.locator("#table-ranking"), 2) == list(table["autoencoder.widths"])
    links = page.locator("main a").evaluate_all("all => all.map(a => a.getAttribute('href'))")
    assert len(links) == 4
    assert all((tmp_path / link).is_file() for link in links)
