"""Four kinds of page, as a reader uses them: on a phone, a tablet, a laptop and paper."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import omicsnet
from omicsnet.cohort.data import Cohort, Layer, Roles
from omicsnet.report.blocks import Plot, Section, Table
from omicsnet.report.page.html import render_page
from omicsnet.report.sweep import write_sweep_page

WIDTHS = (390, 960, 1280)
PAGES = ("discovery", "supervised", "validation", "compare")
# The longest table of each page, and a word that some of its rows hold.
TABLES = {
    "discovery": ("markers", "C2"),
    "supervised": ("features", "C2"),
    "validation": ("markers", "C2"),
    "compare": ("ranking", "seed3"),
}
LOWERED = [f"LOW{i}" for i in range(40)]
QUICK = {"cluster.resamples": 20, "verdict.refits": 3, "verdict.seeds": 1, "threads": 1}

SMALLEST_LABEL = """() => Math.min(...[...document.querySelectorAll("figure text")].map((text) => {
  const { a, b } = text.getScreenCTM();
  return parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
}))"""
# Columns break by the same rules as pages, and can be measured.
PARTED_TITLES = """(height) => {
  document.querySelectorAll(".table").forEach((table) => (table.open = true));
  document.querySelector("main").style.cssText =
    `width: 690px; height: ${height}px; columns: 690px; column-gap: 2000px; column-fill: auto`;
  const sheet = (element) => Math.floor(element.getClientRects()[0].left / 2690);
  return [...document.querySelectorAll(".table")]
    .filter((table) => table.querySelector("td"))
    .filter((table) => sheet(table.querySelector("summary")) !== sheet(table.querySelector("td")))
    .map((table) => table.id);
}"""


def glioma_like(seed):
    """C2 loses 40 genes and raises 30 a little. C1 and C2 share IDH1; C3 loses 9p21."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(["C1", "C2", "C3"], [60, 45, 30])
    patients = pd.Index([f"P{seed}x{i}" for i in range(len(labels))])
    c1, c2, c3 = (labels == name for name in ("C1", "C2", "C3"))

    def layer(kind, shifts, scale="log", centre=0.0, noise=1.0):
        values = pd.DataFrame(shifts, patients) + rng.normal(centre, noise, (135, len(shifts)))
        return Layer(kind, kind, values.astype(np.float32), scale, scale_declared=True)

    genes = dict.fromkeys(LOWERED, -4 * c2) | {f"UP{i}": 2 * c2 for i in range(30)}
    genes |= dict.fromkeys(["PQLC2", "C2orf40"], 5 * c3) | {f"G{i}": 3 * c3 for i in range(20)}
    probes = {f"cg{i:08}": 0.4 * c3 for i in range(10)}
    bands = {f"1p{band}": -0.8 * c2 for band in ("36.32", "36.13", "35.1", "34.2", "31.1")}
    bands |= {"9p21.3": -0.8 * c3, "17q12": 0 * c1, "19p13.3": 0 * c1}
    rates = {"IDH1": 0.9 * ~c3, "TP53": 0.9 * c1, "CIC": 0.7 * c2, "FUBP1": 0.6 * c2}
    rates |= {"NOTCH1": 0.6 * c2, "TTN": np.full(135, 0.6)}
    mutated = (rng.random((135, 6)) < pd.DataFrame(rates, patients)).astype(np.float32)
    layers = [
        layer("mrna", genes, centre=10),
        layer("methylation", probes, "beta", centre=0.3, noise=0.04),
        layer("rppa", {"HER2": 2 * c3, "HER2_pY1248": c3, "PTEN": 0 * c1, "Syk": -2 * c2}),
        layer("cnv", bands, noise=0.1),
        Layer("mutation", "mutation", mutated, "binary"),
    ]
    site = np.where(c3 & (rng.random(135) < 0.7), "A", rng.choice(list("ABCDEF"), 135))
    days = rng.exponential(np.where(c3, 400, 2500))
    clinical = {"known": labels, "site": site, "os_time": days.clip(1, 3000)}
    clinical["os_event"] = ((days < 3000) & ~c1).astype(float)
    # C1's only death is that of the last patient still followed.
    clinical["os_time"][0], clinical["os_event"][0] = 3100, 1
    return Cohort(
        {one.name: one for one in layers},
        pd.DataFrame(clinical, patients),
        roles=Roles(technical=("site",)),
    )


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    """Each kind of page, made once."""
    folder = tmp_path_factory.mktemp("pages")
    (reference := folder / "reference").mkdir()
    (reference / "genes.tsv").write_text(
        "ensgene\tsymbol\tchr\tstart\tend\nENSG00000141736\tERBB2\t17\t37844167\t37886679\n"
    )
    probes = "".join(f"cg{i:08}\tchr1\tMETH{i}\tTSS200\tIsland\n" for i in range(10))
    header = "probe\tchrom\tgene\tgene_region\trelation_to_island\n"
    (reference / "probes.tsv").write_text(header + probes)
    cohort, shared = replace(glioma_like(0), genome="hg19"), {"reference": reference, "threads": 1}

    run = omicsnet.train(
        cohort, out=folder / "discovery", k=3, describe={"genes": ["ERBB2"]}, **QUICK | shared
    )
    omicsnet.train(cohort, out=folder / "supervised", labels="known", folds=2, **shared)
    omicsnet.describe_subtypes(
        glioma_like(1), model=run.folder, out=folder / "validation", **shared
    )
    for seed in range(9):
        brief = {"layers": ["rppa"], "stop_after": "embed", "seed": seed, "threads": 1}
        omicsnet.train(cohort, out=folder / "sweep" / f"seed{seed}", **brief)
    omicsnet.compare(folder / "sweep")
    return {name: folder / name / "report.html" for name in PAGES[:3]} | {
        "compare": folder / "sweep" / "compare.html"
    }


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page()


@pytest.fixture
def show(tab, paths):
    """Open a page afresh, and fail on any error of its script."""
    errors = []

    def record(error):
        errors.append(error)

    def show(page, width=1280):
        tab.emulate_media(media="screen")
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto("about:blank")
        tab.goto(paths.get(page, page).as_uri())
        return tab

    tab.on("pageerror", record)
    yield show
    tab.remove_listener("pageerror", record)
    assert errors == []


def filtered(page, name, words):
    table = page.locator(f"#table-{name}")
    table.evaluate("table => (table.open = true)")
    table.get_by_role("searchbox").fill(words)
    return table


def rows_of(table):
    cells = "t => [...t.rows].map(row => [...row.cells].map(cell => cell.textContent))"
    header, *rows = table.locator("table").evaluate(cells)
    return pd.DataFrame(rows, columns=header)


def labels_of(page, figure):
    return page.locator(f"#figure-{figure} text").all_text_contents()


def saved(page, link):
    with page.expect_download() as download:
        link.click()
    return download.value


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("name", PAGES)
class TestEveryPage:
    def test_it_fits_and_can_be_read_and_navigated(self, show, name, width):
        page = show(name, width)
        links = page.locator("nav a")

        links.nth(1).click()
        bar, heading = page.locator("nav").bounding_box(), page.locator("h2").nth(1).bounding_box()

        assert page.locator("nav a:visible").count() == page.locator("section").count()
        assert abs(bar["y"]) < 1
        assert heading["y"] < 800
        assert heading["x"] >= bar["width"] or heading["y"] >= bar["height"]
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(SMALLEST_LABEL) >= 8

    def test_a_filter_says_what_it_did_and_holds_after_back(self, show, name, width):
        page, (key, word) = show(name, width), TABLES[name]

        table = filtered(page, key, "nothing(here")
        assert table.get_by_role("status").inner_text() == "No row matches “nothing(here”."
        assert rows_of(table).empty

        before = rows_of(filtered(page, key, word))
        page.goto("about:blank")
        page.go_back()
        table.get_by_text(f"Filtered by “{word}”: {len(before)} of").wait_for(timeout=5000)

        assert len(before)
        assert (before == word).any(axis=1).all()
        assert table.get_by_role("searchbox").input_value() == word
        assert rows_of(table).equals(before)

        page.emulate_media(media="print")
        assert table.get_by_text(f"Filtered by “{word}”").is_visible()

    def test_a_figures_link_saves_it(self, show, paths, name, width):
        page = show(name, width)
        figure = page.locator("figure").first
        link = figure.get_by_role("link", name="SVG")
        file = paths[name].parent / link.get_attribute("href")

        download = saved(page, link)

        def texts(path):
            return [text.text for text in ElementTree.parse(path).iterfind(".//{*}text")]

        assert page.url == paths[name].as_uri()
        assert download.suggested_filename == file.name
        assert texts(download.path()) == texts(file)


@pytest.mark.parametrize("name", PAGES)
def test_in_print_a_title_stays_with_its_table(show, name):
    page = show(name)
    page.emulate_media(media="print")

    for height in (700, 860, 1015):
        assert page.evaluate(PARTED_TITLES, height) == []


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("name", ["discovery", "validation"])
def test_subtypes_are_described_in_full(show, name, width):
    page = show(name, width)
    card = page.locator(".card", has=page.get_by_role("heading", name="C2")).inner_text()
    markers = rows_of(page.locator("#table-markers"))
    own = markers.query("Subtype == 'C2' and Layer == 'mrna'")

    assert own["Feature"].iloc[0] in LOWERED
    assert set(own["Direction"]) == {"up", "down"}
    assert own["Feature"].iloc[0] in labels_of(page, "markers")
    assert f"mRNA: {own['Feature'].iloc[0]}↓" in card
    assert re.search(r"UP\d+↑", card)
    assert set(LOWERED) <= set(rows_of(filtered(page, "markers", "C2 down"))["Feature"])

    assert re.search(r"IDH1 \d+% \(C3 0%\)", card)
    assert "TTN" not in card

    assert "Median not reliable (1 patient at risk)" in page.locator(".card").first.inner_text()
    assert re.search(r"Median [\d.]+ year", page.locator(".card").last.inner_text())

    probe = markers.query("Layer == 'methylation'").iloc[0]
    assert probe["Gene"] == f"METH{probe['Feature'][-1]}"
    assert f"{probe['Feature']} ({probe['Gene']})" in labels_of(page, "markers")
    assert re.search(r"cg0+\d \(METH\d\)↑", page.locator(".cards").inner_text())

    assert set(rows_of(filtered(page, "markers", "C2"))["Subtype"]) == {"C2"}
    assert set(rows_of(filtered(page, "markers", "pql"))["Feature"]) == {"PQLC2"}
    assert list(rows_of(filtered(page, "copy_number", "9p"))["Region"]) == ["9p21.3"] * 6


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("name", PAGES[:3])
def test_the_verdict_is_plain_with_its_statistics_one_click_below(show, name, width):
    page = show(name, width)
    opening, findings = page.locator("#verdict .lead"), page.locator(".fold dd")

    assert 1 <= opening.count() <= 3
    assert not re.search(r"\b[pq] [=<]|Rand", " ".join(opening.all_inner_texts()))
    assert not findings.first.is_visible()
    page.locator(".fold summary").click()
    assert findings.first.is_visible()
    assert not re.search(r"\b(os|OS|[Dd]ays)\b", page.locator("main").inner_text())


def test_the_verdict_is_printed_whole(show):
    page = show("supervised")
    fold = page.locator(".fold")
    fold.evaluate("fold => addEventListener('beforeprint', () => (window.printed = fold.open))")

    page.pdf(page_ranges="1")

    assert page.evaluate("window.printed") is True
    assert fold.get_attribute("open") is None


@pytest.mark.parametrize("width", WIDTHS)
def test_an_association_has_one_cramers_v(show, width):
    page = show("discovery", width)

    values = [
        rows_of(page.locator(f"#table-{name}")).query("Variable == 'site'")["Effect"].iloc[0]
        for name in ("confounding", "table_one", "clinical_tests")
    ]

    assert len(set(values)) == 1
    assert f"Cramér's V {float(values[0]):.2f}" in page.locator(".fold").text_content()


def test_a_sweep_spells_out_its_endpoints(show, tmp_path):
    table = pd.DataFrame({"run": ["0"], "pac": 0.1, "pfi_p": 0.2})
    write_sweep_page(table, pd.DataFrame(), tmp_path / "compare.html")

    rows = rows_of(show(tmp_path / "compare.html").locator("#table-ranking"))

    assert list(rows) == ["Run", "PAC", "Progression-free interval p"]


@pytest.mark.parametrize(
    ("name", "figure"), [("discovery", "loadings"), ("supervised", "features")]
)
def test_a_models_probes_carry_their_genes(show, name, figure):
    probes = [label for label in labels_of(show(name), figure) if label.startswith("cg")]

    assert probes
    assert all(re.match(r"cg0+(\d) \(METH\1\)", probe) for probe in probes)


def test_a_named_gene_is_shown_by_its_protein_and_its_band(show):
    page = show("discovery")

    assert [label for label in labels_of(page, "markers") if "ERBB2" in label] == [
        "ERBB2: HER2 (rppa)",
        "ERBB2: HER2_pY1248 (rppa)",
        "ERBB2: 17q12 (cnv)",
    ]
    assert "describe.genes" not in page.locator("#markers").inner_text()


def page_with(block, folder, figures=None):
    path = folder / "page.html"
    sections = [Section("a", "A", [block])]
    page = render_page(sections, figures or {}, title="", facts=[], colours={}, copies=folder)
    path.write_text(page, encoding="utf-8")
    return path


def test_the_filter_and_the_sorting_reach_rows_that_are_not_shown(show, tmp_path):
    rows = pd.DataFrame({"region": "19p21", "p": np.arange(16_000.0)})
    rows.loc[[900, 901, 15_500], "region"] = ["9p21.3", "</template><b>\tx", "9p21.1"]
    page = show(page_with(Table("long", "Long", rows, show="open"), tmp_path))
    table = page.locator("#table-long")

    assert len(rows_of(table)) == 200
    assert rows_of(filtered(page, "long", "9p21")).to_numpy().tolist() == [["9p21.3", "900"]]
    assert "Only the leading 15,000 were searched" in table.get_by_role("status").inner_text()
    assert list(rows_of(filtered(page, "long", "template"))["Region"]) == ["</template><b> x"]

    filtered(page, "long", "").get_by_role("button", name="p").dblclick()
    assert list(rows_of(table)["p"][:2]) == ["14,999", "14,998"]


def test_a_figures_pdf_and_png_are_saved_as_they_were_written(show, tmp_path):
    files = [tmp_path / "plot.pdf", tmp_path / "plot.png"]
    for seed, file in enumerate(files):
        file.write_bytes(np.random.default_rng(seed).bytes(999))
    page = show(page_with(Plot("plot", "Plot", "", print), tmp_path, {"plot": "<svg></svg>"}))

    for file in files:
        download = saved(page, page.get_by_role("link", name=file.suffix[1:]))

        assert download.suggested_filename == file.name
        assert download.path().read_bytes() == file.read_bytes()
