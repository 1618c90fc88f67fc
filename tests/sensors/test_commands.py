import io
import json

import numpy as np
import polars as pl
import pytest

from expert.sensors.simulator import simulate

QUICK = ("--swarm", 8, "--iterations", 6)


def table(result):
    return pl.read_csv(io.StringIO(result.stdout), infer_schema_length=None)


def pond_frame(days=30, seed=1):
    site = simulate(days, seed=seed, upkeep=False, ph_swing=0.3)
    return pl.DataFrame({"time": site.time, **site.channels}).select(
        "time", "do", "temperature", "ph"
    )


@pytest.fixture
def pond(tmp_path):
    pond_frame().write_csv(tmp_path / "pond.csv")
    return tmp_path / "pond.csv"


@pytest.fixture
def faulty(expert, pond):
    path = pond.with_name("faulty.csv")
    expert("sensor", "inject", pond, "--channel", "pH", "--run", 125, "--rate", 0.2, "-o", path)
    return path


def test_simulate_feeds_classify(expert):
    readings = expert("sensor", "simulate", "--days", 3, "--minutes", 30).stdout
    result = expert("sensor", "classify", "-", stdin=readings)
    assert table(result)["label"].to_list() == ["normal"] * 144
    assert "does not judge battery, solar, signal" in result.stderr


def test_inject_keeps_the_files_own_unit_and_its_other_cells(expert, tmp_path):
    lines = [f"2026-03-01 {hour:02}:00;68,0;=1+1;007" for hour in range(20)]
    (tmp_path / "in.csv").write_text("\n".join(["Time;Temp (°F);Note;Batch", *lines]))
    result = expert("sensor", "inject", tmp_path / "in.csv", "--fault", "bias=5", "--rate", 0.25)
    rows = pl.read_csv(io.StringIO(result.stdout), infer_schema=False).drop("Time")
    assert sorted(rows.group_by(pl.all()).len().rows()) == [
        ("68,0", "'=1+1", "007", "normal", None, 15),
        ("77,0", "'=1+1", "007", "bias", "temperature", 5),
    ]


def test_a_second_injection_keeps_the_labels_of_the_first(expert, faulty):
    again = table(expert("sensor", "inject", faulty, "--fault", "mutation", "--channel", "do"))
    first = pl.read_csv(faulty)
    spared = again["label"] != "mutation"
    assert (
        again.filter(spared)
        .select("label", "fault_channel")
        .equals(first.filter(spared).select("label", "fault_channel"))
    )


def test_classify_labels_every_row_with_no_training(expert, faulty):
    truth, given = pl.read_csv(faulty), table(expert("sensor", "classify", faulty))
    assert given.drop("label", "fault_channel").equals(truth.drop("label", "fault_channel"))
    assert (given["label"] == truth["label"]).mean() > 0.97
    assert set(given["fault_channel"]) == {None, "ph"}
    summary = expert("sensor", "classify", faulty, "--format", "table").stdout
    assert truth.filter(label="shock")["time"][0][:16].replace("T", " ") in summary


def test_nodes_in_one_file_are_judged_apart(expert, tmp_path):
    first = pond_frame(5).with_columns(node=pl.lit("a"))
    second = first.with_columns(node=pl.lit("b"), ph=pl.col("ph") + 1)
    second[100, "ph"] = 0
    pl.concat([first, second]).sort("time").write_csv(tmp_path / "two.csv")
    flagged = table(expert("sensor", "classify", tmp_path / "two.csv")).filter(
        pl.col("label") != "normal"
    )
    assert flagged.select("node", "ph", "label").rows() == [("b", 0, "short_circuit")]


def test_a_doubted_oxygen_probe_comes_with_a_warning(expert, pond):
    shorted = expert("sensor", "inject", pond, "--fault", "short-circuit", "--channel", "do").stdout
    assert "hand meter" in expert("sensor", "classify", "-", stdin=shorted).stderr


@pytest.mark.parametrize(
    ("options", "least"), [((), 0.98), (("--features", "raw", "--tuner", "iabc"), 0.9)]
)
def test_train_fills_in_the_rows_that_had_no_label(expert, pond, options, least):
    rows = table(expert("sensor", "inject", pond, "--rate", 0.2)).drop("fault_channel")
    hidden = pl.Series(np.random.default_rng(0).random(rows.height) < 0.2)
    rows.with_columns(label=pl.when(~hidden).then("label")).write_csv(pond)
    model = pond.with_name("model.json")
    expert("sensor", "train", pond, "-o", model, *QUICK, *options)
    given = table(expert("sensor", "classify", pond, "--model", model))
    assert (given["label"] == rows["label"]).filter(hidden).mean() > least


def test_labels_may_have_any_names_and_files_need_no_times(expert, tmp_path):
    pond_frame().select("ph").write_csv(path := tmp_path / "ph.csv")
    options = "--fault", "constant_output=8,periodic", "--run", 40, "--rate", 0.3
    rows = table(expert("sensor", "inject", path, *options))
    names = {"normal": "OK", "constant_output": "[red]Stuck", "periodic": "Mains hum"}
    labels = rows["label"].replace_strict(names)
    labels[-1] = "ok"
    rows.select("ph", Label=labels).write_csv(path)
    trained = expert("sensor", "train", path, "-o", tmp_path / "m", *QUICK)
    assert "Mains hum, OK, [red]Stuck; 'OK' means no fault" in trained.stderr
    assert "has no times" in trained.stderr
    given = table(expert("sensor", "classify", path, "--model", tmp_path / "m"))
    assert (given["Label"] == labels).mean() > 0.97


def test_evaluate_reports_each_class_and_draws(expert, faulty):
    plot = faulty.with_name("plot.png")
    report = json.loads(
        expert("sensor", "evaluate", faulty, "--format", "json", "--plot", plot).stdout
    )
    truth, given = (
        pl.read_csv(faulty)["label"],
        table(expert("sensor", "classify", faulty))["label"],
    )
    assert report["accuracy"] == pytest.approx((truth == given).mean())
    assert {c["label"]: c["rows"] for c in report["classes"]} == dict(truth.value_counts().rows())
    assert np.sum(report["confusion"]) == len(truth)
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert f"Accuracy {report['accuracy']:.2%}" in expert("sensor", "evaluate", faulty).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train {pond} -o {pond}.json", "no column called 'label'"),
        ("train -o {pond}.json", "either a labelled FILE or --simulated"),
        ("classify {pond} -o {pond}", "would replace an input"),
        ("classify {pond} --model {pond}", "not a pond-expert sensor model"),
        ("inject {pond} --fault drfit", "Did you mean 'drift'?"),
        ("inject {pond} --fault bias=big", "not a valid float"),
        ("inject {pond} --channel orp", "No column holds 'orp'"),
        ("simulate --days 1e9", "Cannot simulate"),
    ],
)
def test_a_mistake_gets_a_clear_message(expert, pond, arguments, message):
    words = [word.format(pond=pond) for word in arguments.split()]
    assert message in expert("sensor", *words, code=2).stderr


def test_one_label_is_not_enough_to_learn_from(expert, pond):
    pond_frame().with_columns(label=pl.lit("normal")).write_csv(pond)
    assert "found 1" in expert("sensor", "train", pond, "-o", f"{pond}.json", code=2).stderr


def test_cuda_without_a_gpu_is_a_clear_error(expert, pond):
    if pytest.importorskip("torch").cuda.is_available():
        pytest.skip("this machine has a GPU")
    assert "no CUDA GPU" in expert("sensor", "classify", pond, "--device", "cuda", code=2).stderr


def test_no_label_that_the_model_knows_is_no_score(expert, pond):
    pond_frame().with_columns(label=0).write_csv(pond)
    assert "label that the model knows" in expert("sensor", "evaluate", pond, code=2).stderr


@pytest.mark.parametrize("dropped", [[], ["time"]])
def test_low_oxygen_gets_a_warning_though_the_probe_is_sound(expert, pond, dropped):
    fading = pl.col("do") * (1 - (pl.int_range(pl.len()) - 900).clip(0) / 62)
    pond_frame(10).with_columns(do=fading).drop(dropped).write_csv(pond)
    result = expert("sensor", "classify", pond)
    assert table(result)["label"][-1] == "normal"
    assert "Oxygen read under 3 mg/L" in result.stderr
