"""A damaged file gives a result or a message, and never a traceback."""

import json
import re

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from expert.cli.main import cli

sharing_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])

WORDS = ["", "0", "-1", "1e999", "nan", "[]", "{a: b}", "*a", "²", "'", '"', ":", ";", "<", "\n"]
VALUES = [None, "", [], {}, -1, True, 10**400, float("nan"), "\ud800", "\x1b[31m", [[1]]]


def damaged_text(text, draw):
    """One word or sign is replaced, by an odd one or by another of the text's own."""
    parts = list(re.finditer(r"[\w.]+|\S", text))
    part = parts[draw(st.integers(0, len(parts) - 1))]
    word = draw(st.sampled_from(WORDS) | st.sampled_from([other[0] for other in parts]))
    return text[: part.start()] + word + text[part.end() :]


def damaged_value(value, draw):
    if not (isinstance(value, dict | list) and value and draw(st.integers(0, 9)) < 9):
        return draw(st.sampled_from(VALUES))
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    value = value.copy()
    value[key] = damaged_value(value[key], draw)
    return value


def ends_plainly(*args):
    result = CliRunner().invoke(cli, list(map(str, args)), catch_exceptions=False)
    return result.exit_code == 0 or (result.exit_code == 2 and bool(result.stderr))


@pytest.fixture
def damage():
    """Returns a function that spoils a file afresh, from its first contents."""
    sound = {}

    def spoil(path, data):
        text = sound.setdefault(path, path.read_text(encoding="utf-8"))
        if path.suffix == ".json":
            path.write_text(json.dumps(damaged_value(json.loads(text), data.draw)))
        else:
            path.write_text(damaged_text(text, data.draw), encoding="utf-8")
        return path

    return spoil


@pytest.fixture
def samples(expert, tmp_path):
    expert("analyze", "power", "-o", tmp_path / "model.xml")
    expert("ask", "-s", "offline", "-s", "X3=low", "--save", tmp_path / "interview.json")
    (tmp_path / "cases.csv").write_text("date,fault,offline,X3\n2024-03-01,Y1;Y2,yes,0.2\n")
    return tmp_path


@pytest.mark.parametrize("name", ["trees/power.yaml", "knowledge/symptoms.yaml"])
@settings(sharing_files, max_examples=25)
@given(data=st.data())
def test_a_knowledge_base(own_kb, damage, name, data):
    damage(own_kb.folder / name, data)
    assert ends_plainly("draw", "overview", "--kb", own_kb.folder)


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("model.xml", ["analyze"]),
        ("cases.csv", ["cases", "import"]),
        ("interview.json", ["cases", "add", "--fault", "Y1", "--interview"]),
    ],
)
@sharing_files
@given(data=st.data())
def test_other_files(samples, damage, name, command, data):
    assert ends_plainly(*command, damage(samples / name, data))


@sharing_files
@given(
    st.sampled_from(["X1", "X3", "X4", "battery_voltage"]),
    st.floats().map(str) | st.text("0123456789.,-e٣", max_size=8),
    st.sampled_from(["", " V", "mV", " dBm", " mg/L", " V lead_acid_12v"]) | st.text(max_size=4),
)
def test_a_reading_with_its_unit(symptom, number, unit):
    assert ends_plainly("diagnose", "-s", f"{symptom}={number}{unit}")


@pytest.mark.parametrize("odd", [{"subject": "\ud800"}, {"answer": 10**400}])
def test_values_that_python_cannot_convert(samples, odd):
    stored = json.loads((path := samples / "interview.json").read_text())
    stored["history"][1] |= odd
    path.write_text(json.dumps(stored | odd))
    assert ends_plainly("cases", "add", "--fault", "Y1", "--interview", path)
    assert ends_plainly("ask", "--resume", path)
