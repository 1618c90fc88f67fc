import csv
import io
import json

import numpy as np
import oracle
import polars as pl
import pytest
import xlsxwriter

CLEAN = "pond,offline,X3,X10\n007,yes,low,\n008,no,,0.15\n009,yes,,\n"
FAULTS = ["mains_breakdown", "battery_failure", "battery_exhausted"]


def first(row):
    return (row["faults"] or "").partition(";")[0]


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def diagnosed(expert, tmp_path, text, code=0, encoding="utf-8"):
    (tmp_path / "cases.csv").write_bytes(text.encode(encoding))
    return expert("diagnose", tmp_path / "cases.csv", code=code)


@pytest.mark.parametrize(
    "words", ["Sí,no,bajo,no sé", "ya,tidak,rendah,tidak tahu", "是,否,低,不知道"]
)
def test_cells_may_be_in_any_language(expert, tmp_path, words):
    table = "pond,offline,data_missing,X3,DO,X10\n1,{0},{1},{2},{2},{3}\n".format
    english = diagnosed(expert, tmp_path, table("yes", "no", "low", "?")).stdout
    assert diagnosed(expert, tmp_path, table(*words.split(","))).stdout == english
    assert "low_oxygen" in english


def test_the_columns_of_the_result(expert):
    result = rows(expert("diagnose", "-", stdin=CLEAN).stdout)
    texts = ["faults", "advice", "unexplained", "check_next", "overruled", "unobserved"]
    assert list(result[0]) == ["pond", *texts, *(f"Y{n}" for n in range(1, 14)), "probabilities"]
    assert [row["pond"] for row in result] == ["007", "008", "009"]
    assert list(map(first, result)) == FAULTS
    assert result[2]["check_next"].startswith("network_energy")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace("0.15", "0,150"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , ").replace("\n", "\r\n"),
        CLEAN.replace("yes", "TRUE").replace("no", "FALSE").replace("low", "Decrease"),
        CLEAN.replace("offline,X3,X10", "OFFLINE,Network Energy,X10 (battery voltage)"),
        "Faults in March,,,\n\n" + CLEAN.replace("\n008", "\n,,,\n\n008"),
        CLEAN.replace("yes,,", "yes,N/A,don't know"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_tables_as_people_save_them(expert, tmp_path, text, encoding):
    clean = expert("diagnose", "-", stdin=CLEAN).stdout
    assert diagnosed(expert, tmp_path, text, encoding=encoding).stdout == clean


@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        ("xlsx", "write_excel"),
        ("json", "write_json"),
        ("jsonl", "write_ndjson"),
        ("parquet", "write_parquet"),
    ],
)
def test_other_formats(expert, tmp_path, suffix, write):
    frame = pl.read_csv(CLEAN.encode(), schema_overrides={"pond": pl.String})
    getattr(frame, write)(tmp_path / f"cases.{suffix}")
    expert("diagnose", tmp_path / f"cases.{suffix}", "-o", tmp_path / "out.json")
    result = json.loads((tmp_path / "out.json").read_text())
    assert list(map(first, result)) == FAULTS
    assert result[0]["pond"] == "007"


@pytest.mark.parametrize("separator", [",", " ", "\t"])
def test_a_bare_table_of_22_numbers(expert, tmp_path, separator):
    x = oracle.random_states(500, seed=5, unknown=0)
    np.savetxt(tmp_path / "bare.txt", x, delimiter=separator)
    result = pl.read_csv(expert("diagnose", tmp_path / "bare.txt").stdout.encode())
    degrees = result.select(f"Y{n}" for n in range(1, 14)).to_numpy()
    assert (oracle.bands(degrees) == oracle.bands(oracle.walk(x))).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("X5,X1\n1,0.5\n\n1,0\n", "cases.csv:4: Column 'X1': 0 is not a membership"),
        ("dissolved_oxygen\nlow\n0.9\n", "cases.csv:3: Column 'dissolved_oxygen': 0.9 under"),
        ("id,X3\n1,low\n2,lwo\n", "cases.csv:3: Column 'X3': network_energy cannot be 'lwo'"),
        ("X5,offline\n1,0\n", "both give offline"),
        ("X5,X5\n1,0\n", "both give offline"),
        ("id,ofline\n1,0\n", "Did you mean 'offline'"),
        ("0.5,0.5,1\n", "needs 22 columns, and it has 3"),
    ],
)
def test_refusals_name_line_and_column(expert, tmp_path, text, message):
    assert message in diagnosed(expert, tmp_path, text, code=2).stderr


def test_a_refusal_leaves_the_old_output_alone(expert, tmp_path):
    (tmp_path / "out.csv").write_text("old")
    expert("diagnose", "-", "-o", tmp_path / "out.csv", stdin="X1\n0\n", code=2)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.csv": "old"}


def test_an_output_never_replaces_the_input(expert, tmp_path):
    (path := tmp_path / "cases.csv").write_text(CLEAN)
    assert "replace an input" in expert("diagnose", path, "-o", path, code=2).stderr
    assert path.read_text() == CLEAN


def test_columns_named_like_results_are_kept(expert, tmp_path):
    (row,) = rows(diagnosed(expert, tmp_path, "X7,faults,Y1\n1,mine,5\n").stdout)
    assert (row["input_faults"], row["input_Y1"], first(row)) == ("mine", "5", "software_fault")


def test_a_misspelt_column_is_pointed_out(expert, tmp_path):
    assert "'battery_voltage'" in diagnosed(expert, tmp_path, "X5,batery_voltage\n1,low\n").stderr


def test_users_text_stays_text(expert):
    table = "node,X7\n=1+1,1\n[red]a\x1b[2J,1\n"
    assert rows(expert("diagnose", "-", stdin=table).stdout)[0]["node"] == "'=1+1"
    assert r"[red]a\x1b[2J" in expert("diagnose", "-", "--format", "table", stdin=table).stdout


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("Oxygen", "low"),
        ("DO (mg/L)", "1.2"),
        ("Dissolved oxygen [ppm]", '"1,2"'),
        ("X1_DO", "0.1"),
    ],
)
def test_low_oxygen_is_read_under_its_everyday_headings(expert, tmp_path, heading, cell):
    result = diagnosed(expert, tmp_path, f"Node offline,{heading}\nyes,{cell}\nyes,{cell}\nno,\n")
    assert [first(row) for row in rows(result.stdout)] == ["low_oxygen", "low_oxygen", ""]
    assert "For 2 rows: Low oxygen kills fish" in result.stderr


def test_a_reading_passes_through_beside_its_symptoms_own_column(expert, tmp_path):
    (row,) = rows(diagnosed(expert, tmp_path, "do,X1\n6.1,normal\n").stdout)
    assert (row["do"], row["faults"]) == ("6.1", "")


def test_json_as_pandas_writes_it(expert):
    table = '{"pond": {"0": "a", "1": "b"}, "X7": {"0": 0, "1": 1}}'
    result = rows(expert("diagnose", "-", stdin=table).stdout)
    assert [(row["pond"], first(row)) for row in result] == [("a", ""), ("b", "software_fault")]


def test_a_sheet_that_explains_the_codes_is_passed_over(expert, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        pl.DataFrame({"code": ["X5", "X3"], "means": ["offline", "power"]}).write_excel(book)
        pl.read_csv(CLEAN.encode()).write_excel(book)
    assert [first(row) for row in rows(expert("diagnose", tmp_path / "book.xlsx").stdout)] == FAULTS


def test_advice_from_a_users_base_stays_text_too(expert, own_kb):
    own_kb.edit("knowledge/faults.yaml", "Wipe the panel, and", "=1+1 and")
    result = expert("diagnose", "-", "--kb", own_kb.folder, stdin="X13\n1\n")
    assert rows(result.stdout)[0]["advice"].startswith("'=1+1")


@pytest.mark.parametrize("most_kept", [0, 12, 1000])
def test_a_table_in_many_batches_gets_the_results_that_it_would_in_one(
    expert, tmp_path, monkeypatch, most_kept
):
    rng = np.random.default_rng(0)
    cells = [["yes", "no", ""], ["low", "high", ""], ["-115 dBm lora", "-115 dBm wifi", "low"]]
    lines = (",".join(map(rng.choice, cells)) for _ in range(80))
    text = "\n".join(["offline,network_energy,signal_strength", *lines])
    whole = diagnosed(expert, tmp_path, text).stdout
    assert len({row["probabilities"] for row in rows(whole)}) > 5
    monkeypatch.setattr("expert.tables.blocks.BLOCK_BYTES", 200)
    monkeypatch.setattr("expert.diagnosis.earlier.MOST_KEPT", most_kept)
    assert diagnosed(expert, tmp_path, text).stdout == whole
