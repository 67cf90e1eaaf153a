import subprocess
import sys

import hydra
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from omicsnet.cli.main import main
from omicsnet.runs.configure import GROUPS, PACKAGED_CONF, composer, to_yaml, train_settings
from omicsnet.settings.predict import PredictSettings
from omicsnet.settings.train import TrainSettings

OPTIONS = [(group, p.stem) for group in GROUPS for p in sorted((PACKAGED_CONF / group).iterdir())]


def test_the_packaged_configs_agree_with_the_dataclasses():
    assert train_settings() == TrainSettings()
    assert composer("predict", PredictSettings).settings([]) == PredictSettings()


@pytest.mark.parametrize(("group", "option"), OPTIONS)
def test_every_option_composes_and_survives_its_config_file(tmp_path, group, option):
    chosen = train_settings(**{group: option})
    (tmp_path / "config.yaml").write_text(to_yaml(chosen))

    assert train_settings(config=tmp_path / "config.yaml") == chosen


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.text("ab1 =,[](){}&#~'\"é$:*?", min_size=1, max_size=8).filter(lambda t: t != "???"))
def test_any_text_arrives_as_it_was_given(text):
    assert train_settings(report={"title": text}).report.title == text


def test_a_users_file_wins_over_a_packaged_one_of_the_same_name(tmp_path):
    (tmp_path / "cluster").mkdir()
    (tmp_path / "cluster" / "shared.yaml").write_text("resamples: 7")
    assert train_settings(config_dir=tmp_path).cluster.resamples == 7

    (tmp_path / "train.yaml").write_text("seed: 3")
    chosen = train_settings(config_dir=tmp_path, trainer="ddp", k=4)
    assert (chosen.seed, chosen.trainer.devices, chosen.k) == (3, 2, 4)


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("sed=1", "Did you mean seed?"),
        ("+misspelt=1", "misspelt is not a setting"),
        ("++cluster.max_kk=3", "Did you mean cluster.max_k?"),
        ("resamples=3", "Did you mean cluster.resamples?"),
        ("k=0", "k cannot take 0"),
        ("autoencoder.learning_rate=nan", "autoencoder.learning_rate cannot take"),
        ("method=snf", "Choose from: khadirnaikar2023, shared, takahashi2020"),
        ("seed=0,1", "Add -m"),
        ("method=shared,takahashi2020", "Add -m"),
        ("layers=[mrna", "Cannot read layers=[mrna"),
        ("--verbose", "--verbose"),
        ("K=4", "Did you mean k?"),
        ("my data", "key=value: cohort='my data'"),
        ("seed", "key=value: seed=VALUE"),
        ("prepare.follow_up_days=[3650,1]", "prepare.follow_up_days must rise"),
        ("describe.set_size=[500,10]", "describe.set_size must rise"),
    ],
)
def test_a_bad_setting_is_refused(refused, argument, expected):
    assert expected in refused("train", argument)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("train --cohort m2 --out x", "cohort=m2 out=x"),
        ("train -m seed=0,1 --stop-after=embed -k 4 --config-dir .", "stop_after=embed k=4"),
        ("check --cohort m2", "cohort=m2"),
        ("predict run0", "model=run0"),
    ],
)
def test_another_tools_way_of_writing_is_answered_with_ours(refused, line, expected):
    assert refused(*line.split()).endswith(f"key=value: {expected}")


def test_a_misspelt_key_in_a_users_file_is_refused(refused, tmp_path):
    (tmp_path / "mine.yaml").write_text("cluster: {resample: 5}")

    assert "Did you mean cluster.resamples?" in refused("train", f"--config={tmp_path}/mine.yaml")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"\xff\xfe\x00a", "`key: value` lines"),
        (b"5", "`key: value` lines"),
        (b"method: takahashi2020", "Give method=takahashi2020 with the command"),
    ],
)
def test_a_file_that_holds_no_settings_is_refused(refused, tmp_path, content, expected):
    (tmp_path / "mine.yaml").write_bytes(content)

    assert expected in refused("train", f"--config={tmp_path}/mine.yaml")


def test_one_methods_file_never_runs_under_anothers_name(refused, tmp_path):
    paper, file = train_settings(method="takahashi2020"), tmp_path / "config.yaml"
    file.write_text(to_yaml(paper))

    assert "settings of takahashi2020" in refused("train", f"--config={file}", "method=shared")
    assert train_settings(config=file, method="takahashi2020") == paper


@pytest.mark.parametrize(
    ("group", "held", "default"),
    [
        ("autoencoder", "pca", "shared"),
        ("cluster", "gmm", "shared"),
        ("classifier", "takahashi2020", "shared"),
        ("trainer", "gpu", "auto"),
    ],
)
def test_a_group_is_never_ignored_over_a_runs_file(refused, tmp_path, group, held, default):
    file = tmp_path / "config.yaml"
    file.write_text(to_yaml(train_settings(**{group: held})))

    for choice in ([f"{group}={default}"], ["-m", f"{group}={held},{default}"]):
        assert "would change nothing" in refused("train", f"--config={file}", *choice)


def test_a_group_keeps_the_keys_that_a_file_tuned(tmp_path):
    file, tuned = tmp_path / "config.yaml", {"autoencoder.max_epochs": 7, "logger": "wandb"}
    file.write_text(to_yaml(train_settings(**tuned)))

    for option in ("shared", "masked"):
        chosen = train_settings(config=file, autoencoder=option, logger="csv")
        assert (chosen.autoencoder.kind, chosen.autoencoder.max_epochs) == (option, 7)
        assert chosen.logger.kind == "csv"


def test_a_users_train_file_serves_describe_too(tmp_path, capsys):
    (tmp_path / "train.yaml").write_text("seed: 3")

    assert main(["describe", f"--config-dir={tmp_path}", "cohort=a", "labels=b", "--cfg=job"]) == 0
    assert "seed: 3" in capsys.readouterr().out


def test_long_text_and_names_with_punctuation_arrive_whole(tmp_path):
    (tmp_path / "mine.yaml").write_text("report: {colours: {C1: teal}}")
    colours = {"Luminal A": "#0072b2", "HER2 (v1.2), high": "red"}

    style = {"title": "x" * 300, "colours": colours}
    report = train_settings(config=tmp_path / "mine.yaml", report=style).report

    assert (report.title, report.colours) == ("x" * 300, {"C1": "teal"} | colours)


@pytest.mark.parametrize(
    ("extra", "module", "arguments"),
    [
        ("slurm", "hydra_plugins.hydra_submitit_launcher", ["-m", "hydra/launcher=submitit_slurm"]),
        ("optuna", "hydra_plugins.hydra_optuna_sweeper", ["-m", "hydra/sweeper=optuna"]),
        ("umap", "umap", ["report.umap=true"]),
        ("boosting", "xgboost", ["drivers.layers=[mrna]"]),
        ("mudata", "mudata", ["cohort=cohort.h5mu"]),
    ],
)
def test_a_missing_extra_gives_its_install_command_before_training(
    refused, monkeypatch, tmp_path, cohort_folder, extra, module, arguments
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.setattr("omicsnet.runs.stages.analyse", None)
    (tmp_path / "cohort.h5mu").write_bytes(b"\x89HDF")

    line = refused("train", f"cohort={cohort_folder}", "threads=1", *arguments)

    assert "pip install" in line and f"[{extra}]" in line


def test_light_commands_import_no_lightning_and_only_predict_imports_torch(
    finished_run, cohort_folder, tmp_path
):
    commands = [
        ["--help"],
        ["train", "--help"],
        ["train", "sed=1"],
        ["check", f"cohort={cohort_folder}"],
        ["predict", f"model={finished_run}", f"cohort={cohort_folder}", f"out={tmp_path}/c.tsv"],
    ]
    script = (
        "import sys; from omicsnet.cli.main import main\n"
        "heavy = lambda: {'torch', 'pytorch_lightning'} & set(sys.modules)\n"
        f"print([main(c) for c in {commands[:-1]}], heavy(), main({commands[-1]}), heavy())"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)

    assert result.stdout.splitlines()[-1] == "[0, 0, 2, 0] set() 0 {'torch'}"


def test_a_calling_programs_own_hydra_is_left_as_it_was(tmp_path):
    for folder, text in {"theirs": "colour: red", "mine": "seed: 3"}.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "train.yaml").write_text(text)

    with hydra.initialize_config_dir(str(tmp_path / "theirs"), version_base="1.3"):
        assert train_settings(config_dir=tmp_path / "mine").seed == 3
        assert hydra.compose("train") == {"colour": "red"}
    with hydra.initialize_config_dir(str(tmp_path / "theirs"), version_base="1.3"):
        assert hydra.compose("train") == {"colour": "red"}
