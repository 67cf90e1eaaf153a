"""A run as it is used in a notebook."""

import io
from xml.etree import ElementTree

import matplotlib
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


def test_a_finished_run_is_redrawn_for_a_journal(finished_run, tmp_path):
    arguments = [f"run={finished_run}", f"out={tmp_path / 'out'}", "report.formats=[pdf,png]"]
    assert main(["describe", *arguments, "threads=1"]) == 0

    figures = tmp_path / "out" / "figures"
    names = [{p.stem for p in figures.glob(f"*.{suffix}")} for suffix in ("svg", "pdf", "png")]
    assert names[0] == names[1] == names[2]
    pdf = (figures / "kaplan_meier_os.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf
    image = Image.open(figures / "kaplan_meier_os.png")
    points = ElementTree.parse(figures / "kaplan_meier_os.svg").getroot().get("width")
    assert image.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    assert image.width == pytest.approx(float(points.removesuffix("pt")) / 72 * 300, abs=1)
