"""`flowhawk-train` as a user runs it."""

import base64
import io
import json
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import sensor
from export import reproduction
from export.cli import main
from export.recipes import RECIPES
from export.settings import Settings, read_settings
from sensor.detect.bundle import load_bundle
from tests.export.samples import kdd_frame

SENSOR = "from sensor.cli import main; main()"
HOSTILE = '=1+<script>"$\\x$"'
LIGHT = (
    "--recipe hho-stack --hawks 3 --hunts 2 --forest-trees 5 --meta-trees 5 --boost-rounds 5 --smote-cap 80 --folds 2"
)


def run(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


def fit(data, out, *options):
    return run("fit", *LIGHT.split(), "--data", data, "--out", out, *options)


def python(code, *arguments, stdin=None):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, text=True)


def metrics_in(folder):
    return json.loads((folder / "metrics.json").read_text())


def assert_one_line(result, cause):
    assert result.exit_code != 0
    errors = [line for line in result.stderr.splitlines() if "labels from" not in line]
    assert len(errors) == 1
    assert cause in errors[0]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "train.csv"
    kdd_frame().replace({"guess_passwd": HOSTILE, "private": HOSTILE}).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def unseen(data):
    """It has an attack and a service that training lacks."""
    frame = kdd_frame(200, seed=1).replace({"guess_passwd": "mscan", "private": "aol"})
    frame.to_csv(data.with_name("test.csv"), index=False)
    return data.with_name("test.csv")


@pytest.fixture(scope="module")
def model(data, unseen):
    out = data.with_name("model")
    assert fit(data, out, "--test", unseen, "--baselines", "--ablation", "--cross-validate").exit_code == 0
    return out


def test_predict_gives_the_accuracy_that_fit_reported(model, unseen):
    predicted = pd.read_csv(io.StringIO(run("predict", "--model", model, unseen).stdout))
    metrics, labels = metrics_in(model), pd.read_csv(unseen)["label"]
    assert predicted.columns.tolist() == ["prediction", "score"]
    assert (predicted["prediction"] == labels).mean() == metrics["accuracy"] > 0.8
    assert ((predicted["score"] >= metrics["threshold"]) == (predicted["prediction"] != "normal")).all()
    assert metrics["classes"]["mscan"]["recall"] == 0
    assert metrics["macro_f1"] == pytest.approx(sum(c["f1"] for c in metrics["classes"].values() if c["rows"]) / 4)


def test_a_class_name_cannot_become_a_formula(model, data):
    assert f"'{HOSTILE}" in set(pd.read_csv(io.StringIO(run("predict", "--model", model, data).stdout))["prediction"])


def test_attacks_are_mapped_to_the_classes_of_alerts(model):
    assert load_bundle(model).description.attack_classes == {"neptune": "dos", "satan": "probe"}


def test_the_studies_are_measured(model):
    metrics = metrics_in(model)
    assert list(metrics["learners"]) == ["xgboost", "svm", "forest"]
    assert list(metrics["baselines"]) == ["XGBoost", "AdaBoost"]
    assert list(metrics["ablation"]) == ["without HHO", "without SMOTE", "without stacking"]
    folds = [metrics["cross_validation"][f"fold {number}"]["accuracy"] for number in range(1, 6)]
    assert metrics["cross_validation"]["mean"]["accuracy"] == pytest.approx(sum(folds) / 5)
    assert min(folds) > 0.9


def test_the_report_has_every_picture_loads_nothing_and_keeps_data_as_text(model):
    page = (model / "report.html").read_text()
    pictures = re.findall(r'<img src="data:image/png;base64,([^"]+)" alt="(\w+)', page)
    assert all(base64.b64decode(content).startswith(b"\x89PNG") for content, _ in pictures)
    shap_plots = ["Summary", "Decision", "Waterfall", "Interaction", "Force"]
    assert [title for _, title in pictures] == ["ROC", "ROC", "Confusion", "Selected", "The", *shap_plots * 2]
    assert page.count("src=") == len(pictures)
    assert "href=" not in page
    assert "<script" not in page
    assert "&lt;script&gt;" in page


@pytest.mark.parametrize(("options", "method"), [([], "exact"), (["--each-feature"], "sampled")])
def test_the_reasons_for_a_row_add_up_to_its_score(unseen, options, method):
    row = int((pd.read_csv(unseen)["label"] == "neptune").idxmax()) + 1
    told = json.loads(run("explain", "--model", "nsl-kdd", unseen, "--row", row, "--json", *options).stdout)
    prediction, score = run("predict", "--model", "nsl-kdd", unseen).stdout.splitlines()[row].split(",")
    assert (told["prediction"], told["method"].split(",")[0]) == (prediction, method)
    assert told["base"] + sum(reason["shap"] for reason in told["reasons"]) == pytest.approx(float(score), abs=1e-4)
    text = run("explain", "--model", "nsl-kdd", unseen, "--row", row, *options).stdout
    assert re.search(r"flag +S0 +SF", text)


def test_options_override_the_file_which_overrides_the_recipe(data, tmp_path):
    (tmp_path / "settings.yaml").write_text("target: binary\nsvm-c: 2\nseed: 4\nlearners: [svm]\n")
    options = ["--config", tmp_path / "settings.yaml", "--seed", 5, "--exclude", "duration,land", "--no-stacking"]
    assert fit(data, tmp_path, "--as-published", "--no-report", *options).exit_code == 0
    expected = {"target": "binary", "svm_c": 2, "seed": 5, "exclude": ["duration", "land"], "stacking": False}
    assert metrics_in(tmp_path)["settings"].items() >= {**expected, "smote": "full"}.items()
    assert load_bundle(tmp_path).description.classes == ["normal", "attack"]


@pytest.mark.parametrize("recipe", RECIPES)
def test_printed_settings_read_back_the_same(recipe, tmp_path):
    (tmp_path / "settings.yaml").write_text(run("settings", "--recipe", recipe).stdout)
    assert read_settings(tmp_path / "settings.yaml", Settings(seed=9)) == RECIPES[recipe].defaults


def test_a_binary_target_has_defaults_of_its_own():
    printed = run("settings", "--recipe", "hho-stack", "--target", "binary").stdout
    assert {"target: binary", "boost_rounds: 300"} <= set(printed.splitlines())


def test_the_sensor_runs_a_stack_trained_on_its_own_flows(tmp_path):
    capture = str(Path(sensor.__file__).with_name("demo.pcap.xz"))
    flows = pd.read_csv(io.StringIO(python(SENSOR, "flows", capture).stdout))
    is_scan = flows["ports_dead"] > 20
    flows.assign(label=is_scan.map({True: "probe", False: "normal"})).to_csv(tmp_path / "flows.csv", index=False)
    assert fit(tmp_path / "flows.csv", tmp_path, "--no-report", "--svm-rows", 500).exit_code == 0
    alerts = [json.loads(line) for line in python(SENSOR, "replay", capture, "--model", tmp_path).stdout.splitlines()]
    assert {alert["flowhawk"]["class"] for alert in alerts} == {"probe"}
    assert set(flows["src_ip"][is_scan]) <= {alert.get("source", {}).get("ip") for alert in alerts}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--epochs", "0"], "--epochs 0"),
        (["--layers", "64,wide"], "--layers 64,wide"),
        (["--svm-c", "nan"], "--svm-c nan"),
        (["--exclude", "colour"], "`colour` is not a feature"),
        (["--name", "a/b"], "--name a/b"),
        (["--test", "absent.csv"], "absent.csv: No such file"),
        (["--config", "absent.yaml"], "absent.yaml: No such file"),
        (["--label", "kind"], "no label column `kind`"),
        (["--normal-label", "fine", "--label", "label", "--target", "category"], "no category"),
        (["--dask", "nonsense://"], "--dask nonsense://"),
    ],
)
def test_bad_options_get_one_line_and_leave_no_folder(data, tmp_path, options, cause):
    assert_one_line(fit(data, tmp_path / "out", *options), cause)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("text", "cause"), [("epocs: 3", "`epocs`"), ("epochs: [", "line"), ("- 1", "expected")])
def test_a_bad_settings_file_gets_one_line(data, tmp_path, text, cause):
    (tmp_path / "settings.yaml").write_text(text)
    assert_one_line(fit(data, tmp_path, "--config", tmp_path / "settings.yaml"), cause)


def test_a_late_failure_leaves_an_earlier_model_as_it_was(data, tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("export.report.page.render_report", full_disk)
    (tmp_path / "model.onnx").write_text("earlier")
    assert_one_line(fit(data, tmp_path), "No space left")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"model.onnx": "earlier"}


def test_predict_and_explain_name_what_is_missing(unseen, tmp_path):
    pd.read_csv(unseen).drop(columns="count").to_csv(tmp_path / "rows.csv")
    assert_one_line(run("predict", "--model", "nsl-kdd", tmp_path / "rows.csv"), "needed columns count")
    assert_one_line(run("explain", "--model", "nsl-kdd", unseen, "--row", 201), "has 200 rows")


def test_without_the_extra_it_says_what_to_install(data):
    code = "import sys; sys.modules['pandas'] = None; from export.cli import main; main()"
    result = python(code, "predict", "--model", "nsl-kdd", data)
    assert (result.returncode, result.stderr) == (
        1,
        "Error: pandas is not installed; run: pip install 'flowhawk[train]'\n",
    )


def test_predict_reads_a_pipe_and_needs_no_training_library(unseen):
    code = "import sys; sys.modules.update(sklearn=None, tensorflow=None); from export.cli import main; main()"
    assert len(python(code, "predict", "--model", "nsl-kdd", "-", stdin=unseen.read_text()).stdout.splitlines()) == 201


def test_tensorflow_says_nothing(data, tmp_path):
    options = ["--recipe", "ann-svm-rf", "--epochs", 2, "--folds", 4, "--no-report", "--data", data, "--out", tmp_path]
    result = python("from export.cli import main; main()", "fit", *options)
    assert result.returncode == 0
    assert result.stderr == f"{data}: NSL-KDD, 600 rows, 41 features, labels from `label`\n"


def test_a_dask_cluster_does_the_work_and_gives_the_same_model(data, model, unseen, tmp_path):
    from distributed import LocalCluster

    with LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster:
        assert fit(data, tmp_path, "--test", unseen, "--no-report", "--dask", cluster.scheduler_address).exit_code == 0
        assert cluster.scheduler.n_tasks > 9
    assert load_bundle(tmp_path).id == load_bundle(model).id


def test_reproduce_tabulates_real_runs_and_repeats_none(data, tmp_path, monkeypatch):
    case = reproduction.Case("toy", "Toy", "hho-stack", "attack", "99 / 88", data.name)
    monkeypatch.setattr(reproduction, "CASES", [case])
    command = ["reproduce", "--data", data.parent, "--out", tmp_path, "--only", "reference-1"]
    first, again = run(*command), run(*command)
    metrics = metrics_in(tmp_path / "toy/reference-1")
    figure = f"{metrics['accuracy'] * 100:.2f} / {metrics['macro_f1'] * 100:.1f} (1 of 3 seeds)"
    assert f"| Toy | hho-stack | 99 / 88 | not run |  | not run | {figure} |" in first.stdout
    assert (again.stdout, again.stderr) == (first.stdout, "")
    assert_one_line(run("reproduce", "--data", tmp_path, "--out", tmp_path), "has no train.csv")
    assert_one_line(run(*command[:-1], "nothing"), "matches no run")


def test_the_baselines_tell_several_classes_from_normal(data, tmp_path):
    (tmp_path / "mine.yaml").write_text("baselines: true\nexclude: land, urgent\nboost_rounds: 30\n")
    options = ("--config", tmp_path / "mine.yaml", "--selection", "none", "--target", "attack", "--no-report")
    assert run("fit", "--recipe", "hho-stack", "--data", data, "--out", tmp_path, *options).exit_code == 0
    metrics = metrics_in(tmp_path)
    assert metrics["settings"]["exclude"] == ["land", "urgent"]
    assert all(figures["false_alarm_rate"] < 0.2 for figures in metrics["baselines"].values())
    assert len(metrics["baselines"]) == 2


def test_a_report_is_made_though_no_test_row_has_anything_to_explain(data, tmp_path):
    frame = kdd_frame()
    frame[frame["label"] == "normal"].to_csv(tmp_path / "normal.csv", index=False)
    options = ("--test", tmp_path / "normal.csv", "--target", "binary", "--learners", "forest", "--selection", "none")
    assert fit(data, tmp_path, *options).exit_code == 0
    assert "Waterfall" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("option", ["--data", "--test"])
def test_named_and_unnamed_attacks_are_not_mixed(data, tmp_path, option):
    frame = kdd_frame()
    frame["label"] = frame["label"].where(frame["label"] == "normal", "anomaly")
    frame.to_csv(tmp_path / "plain.csv", index=False)
    assert_one_line(fit(data, tmp_path, option, tmp_path / "plain.csv"), "use --target binary")


def test_a_file_that_ends_inside_a_label_is_refused(tmp_path):
    (tmp_path / "cut.csv").write_text(kdd_frame().to_csv(index=False).rpartition("normal")[0] + "nor")
    assert_one_line(fit(tmp_path / "cut.csv", tmp_path), "cut off inside the label 'nor'")
