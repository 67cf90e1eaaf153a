"""A run as it is used in a notebook."""

import io
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

import omicsnet
from omicsnet import InputError
from omicsnet.cli.main import main


@pytest.fixture(scope="module")
def run(finished_run):
    return omicsnet.describe_subtypes(run=finished_run, threads=1)


def saved(figure, suffix):
    figure.savefig(file := io.BytesIO(), format=suffix)
    return file.getvalue()


def texts(svg):
    return sorted(e.text for e in ElementTree.fromstring(svg).iter() if e.tag.endswith("}text"))


def test_plot_draws_each_of_the_reports_figures(run, finished_run):
    files = {path.stem: path for path in (finished_run / "figures").iterdir()}

    assert set(run.plots) == set(files)
    for name in ("kaplan_meier_os", "markers", "embedding"):
        figure = run.plot(name)
        assert isinstance(figure, Figure)
        assert texts(saved(figure, "svg")) == texts(files[name].read_bytes())


def test_a_figure_shows_in_a_notebook_and_ignores_the_users_style(run):
    plain = run.plot("embedding")._repr_png_()
    with matplotlib.rc_context({"font.sans-serif": ["DejaVu Serif"], "axes.grid": True}):
        assert run.plot("embedding")._repr_png_() == plain
    assert Image.open(io.BytesIO(plain)).format == "PNG"


@pytest.mark.parametrize("name", ["kaplan", "kaplan_meir_os"])
def test_an_unknown_figure_is_refused_with_the_close_names(run, name):
    with pytest.raises(InputError, match=r"Did you mean .*kaplan_meier_os"):
        run.plot(name)


def test_a_finished_run_is_redrawn_for_a_journal(tmp_path):
    release = Path(__file__).with_name("releases") / "0.3.0"
    inputs = [f"run={release / 'risk'}", f"cohort={release / 'cohort'}", "threads=1"]
    assert main(["describe", *inputs, f"out={tmp_path / 'out'}", "report.formats=[pdf,png]"]) == 0

    figures = tmp_path / "out" / "figures"
    names = [{p.stem for p in figures.glob(f"*.{suffix}")} for suffix in ("svg", "pdf", "png")]
    assert names[0] == names[1] == names[2]
    assert "figures/risk_groups.pdf" in (tmp_path / "out" / "report.html").read_text()
    pdf = (figures / "risk_groups.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf
    image = Image.open(figures / "risk_groups.png")
    points = ElementTree.parse(figures / "risk_groups.svg").getroot().get("width")
    assert image.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    assert image.width == pytest.approx(float(points.removesuffix("pt")) / 72 * 300, abs=1)


def assert_same_tables(opened, run):
    for name in ("subtypes", "levels", "embedding", "held_out", "predictions"):
        if (expected := getattr(run, name)) is None:
            assert getattr(opened, name) is None
        else:
            pd.testing.assert_frame_equal(getattr(opened, name), expected, check_dtype=False)


def assert_same_figures(opened, folder, name):
    assert set(opened.plots) == {path.stem for path in (folder / "figures").iterdir()}
    written = (folder / "figures" / f"{name}.svg").read_bytes()
    assert texts(saved(opened.plot(name), "svg")) == texts(written)


def test_a_saved_run_opens_whole(run, finished_run):
    opened = omicsnet.load_run(finished_run)

    assert isinstance(opened, omicsnet.Run)
    assert_same_tables(opened, run)
    assert_same_figures(opened, finished_run, "loadings")
    assert opened.summary["sizes"] == run.summary["sizes"]
    assert opened.model.subtypes == run.model.subtypes
    written = pd.read_table(finished_run / "tables" / "loadings.tsv", index_col=[0, 1])
    pd.testing.assert_frame_equal(
        opened.loadings["rppa"][written.columns], written.loc["rppa"], atol=1e-6
    )


@pytest.fixture(scope="module")
def awkward(make_cohort):
    """Tables in memory, with names that a table's reader could take for something else."""
    cohort = make_cohort(missing_layers=0)
    names = dict(zip(cohort.patients, ["=1+1", "007", "'=2", 'a"b'], strict=False))
    tables = {"rppa": cohort.layers["rppa"].values, "clinical": cohort.clinical}
    return {name: table.rename(index=names) for name, table in tables.items()}


@pytest.fixture(scope="module")
def risk_run(awkward, tmp_path_factory):
    out = tmp_path_factory.mktemp("risk") / "run"
    return omicsnet.train(awkward, outcome="os", head={"network": False}, out=out, threads=1)


def test_a_run_with_a_target_opens_and_asks_for_its_cohort_only_to_draw(risk_run, awkward):
    opened = omicsnet.load_run(risk_run.folder)

    assert_same_tables(opened, risk_run)
    assert "Opened from" in repr(opened) and opened.model.head.kind == "risk"
    with pytest.raises(InputError, match="Name it with cohort="):
        opened.plot("scores")
    with pytest.raises(InputError, match="is not the data"):
        omicsnet.load_run(risk_run.folder, awkward | {"rppa": awkward["rppa"] + 1}).plot("scores")
    assert_same_figures(omicsnet.load_run(risk_run.folder, awkward), risk_run.folder, "risk_groups")


def test_given_labels_open_without_being_given_again(awkward, tmp_path):
    labels = awkward["clinical"]["true_subtype"].str[1].to_dict()
    made = omicsnet.describe_subtypes(
        awkward, labels, autoencoder="linear", out=tmp_path / "run", threads=1
    )

    opened = omicsnet.load_run(made.folder, awkward)

    assert_same_tables(opened, made)
    assert_same_figures(opened, made.folder, "structure")


def test_a_run_in_memory_is_validated_and_a_validation_opens(run, finished_run, awkward, tmp_path):
    made = omicsnet.describe_subtypes(awkward, model=finished_run, out=tmp_path / "a", threads=1)
    held = omicsnet.describe_subtypes(awkward, model=run, threads=1)

    assert run.folder is None and held.summary["verdict"] == made.summary["verdict"]
    opened = omicsnet.load_run(made.folder, awkward)
    assert_same_tables(opened, made)
    assert_same_figures(opened, made.folder, "kaplan_meier_os")
    assert opened.loadings is None


def test_to_mudata_carries_the_labels_and_the_embedding(run, cohort_folder, tmp_path):
    mudata = pytest.importorskip("mudata")
    cohort = omicsnet.read_cohort(cohort_folder)

    omicsnet.to_mudata(cohort, results=run).write(tmp_path / "all.h5mu")
    one = omicsnet.to_anndata(cohort, "rppa", results=run)

    for data in (mudata.read_h5mu(tmp_path / "all.h5mu"), one):
        assert list(data.obs["subtype"]) == list(run.subtypes["subtype"][data.obs_names])
        np.testing.assert_array_equal(
            data.obsm["X_omicsnet"], run.embedding.reindex(data.obs_names)
        )


def test_a_list_of_features_is_the_same_as_its_file(make_cohort, tmp_path):
    cohort = make_cohort()
    names = cohort.layers["mrna"].values.columns[:50]
    (tmp_path / "genes.txt").write_text("\n".join(names))
    options = {"autoencoder": "linear", "stop_after": "embed", "threads": 1}

    listed = omicsnet.fit_subtypes(cohort, features=names, **options)
    filed = omicsnet.fit_subtypes(cohort, features=tmp_path / "genes.txt", **options)

    assert set(listed.loadings["mrna"].index) == set(names)
    pd.testing.assert_frame_equal(listed.embedding, filed.embedding)


def test_match_takes_a_cohort_and_patients_in_memory(run, cohort_folder, tmp_path):
    cohort = omicsnet.read_cohort(cohort_folder)
    (tmp_path / "some.txt").write_text("\n".join(some := cohort.patients[:40]))
    filed = {"cohort": cohort_folder, "patients": tmp_path / "some.txt"}

    calls = omicsnet.predict(run, cohort, match={"cohort": cohort, "patients": some})

    pd.testing.assert_frame_equal(calls, omicsnet.predict(run, cohort, match=filed))
    assert calls["standardised_to"].str.contains("training patients listed").all()


def test_gene_sets_and_fractions_are_taken_from_memory(run, tmp_path):
    genes, patients = run.loadings["mrna"].index, run.subtypes.index
    fractions = pd.DataFrame(np.random.default_rng(0).random((len(patients), 2)), patients)
    describe = {"fractions": fractions.set_axis(["B cells", "T cells"], axis=1)}
    given = {"reference": {"first genes": genes[:20]}, "describe": describe}

    again = omicsnet.describe_subtypes(run=run, out=tmp_path / "run", threads=1, **given)

    page = (again.folder / "report.html").read_text()
    assert "first genes" in page and "T cells" in page
    assert "omicsnet-" not in (again.folder / "config.yaml").read_text().replace(str(tmp_path), "")
    with pytest.raises(InputError, match="given in Python, and is not kept"):
        omicsnet.load_run(again.folder).plot("markers")
    with pytest.raises(InputError, match=r"^describe.fractions \(given in Python\) has negative"):
        omicsnet.describe_subtypes(run=run, describe={"fractions": -fractions})


def test_finer_subtypes_are_sought_within_a_run_in_memory(run):
    within = {"run": run, "subtype": "C1"}

    finer = omicsnet.fit_subtypes(None, within=within, autoencoder="linear", stop_after="embed")

    assert set(finer.embedding.index) <= set(run.subtypes.query("subtype == 'C1'").index)
