"""What a worker is shown in Chinese, where any English that is left stands out."""

import html
import json
import re

import pytest
from click.testing import CliRunner
from rich.cells import cell_len

from expert.cli.main import cli

# Units, names that are the same in Chinese, and what must be typed as it stands.
KEPT = re.compile(
    r"`[^`]*`|--[a-z-]+( [\w./]+)?|-o \S+|expert .*|pond-(\d|expert)|\[\w{6}\]|\S*[/_.]\w+\S*"
    r"|\((offline)\)|\b(dBm|SIM|LiFePO4|LoRa|LiPo|AGM|RSSI|CSQ|RMS|UPS|NAN|Wi-Fi|FILE|CSV)\b",
    re.ASCII,
)


def english_in(text, *allowed):
    return set(re.findall(r"[A-Za-z]{3,}", KEPT.sub("", text))) - set(allowed)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "60")


def test_the_demo_its_summary_and_its_report(expert, tmp_path):
    result = expert("demo", "--lang", "zh", "-o", "farm")
    assert "溶氧低" in result.stdout
    assert english_in(result.stdout + result.stderr) == set()
    lines = result.stdout.splitlines()
    assert max(map(cell_len, lines)) <= 60
    assert not any(line.lstrip()[:1] in "，。；：）" for line in lines if line.strip())

    page = (tmp_path / "farm/report.html").read_text(encoding="utf-8")
    page = re.sub(r"<(style|code)>.*?</\1>", "", page, flags=re.DOTALL)
    labels = re.findall(r'(?:aria|data)-label="([^"]*)"', page)
    text = html.unescape(" ".join([re.sub(r"<[^>]*>", " ", page), *labels]))
    columns = re.findall(r"[A-Za-z]+", (tmp_path / "farm/logs/pond-1.csv").read_text()[:200])
    assert '<html lang="zh">' in page and english_in(text, *columns) == set()
    saved = json.loads((tmp_path / "farm/scan.json").read_text(encoding="utf-8"))
    assert "Low oxygen" in json.dumps(saved)


def test_what_was_read_names_channels_in_words(expert, tmp_path):
    rows = "".join(f"2026-06-01 {hour:02}:00,7.{hour},26.{hour},1\n" for hour in range(24))
    (tmp_path / "1.csv").write_text(f"时间,DO,T1 (°C),电池 (mg/L)\n{rows}", encoding="utf-8")
    told = expert("scan", "1.csv", "--now", "latest", "--lang", "zh").stderr
    assert "溶氧" in told and "mg/L" in told and english_in(told) == set()


def test_a_whole_questionnaire(expert):
    replies = "鱼浮头，设备离线\n1，2\n帮助\n为什么\n为什么不是SIM卡\n结果\n" + "否\n" * 40
    result = expert("ask", "--lang", "zh", stdin=replies)
    assert "缺氧会死鱼" in result.stdout and "发给技术员的摘要" in result.stdout
    assert english_in(result.stdout + result.stderr, "sim") == set()


@pytest.mark.parametrize(
    "command",
    [
        "diagnose -s offline -s X10=low -s aerator_off",
        "diagnose -s offline -s X3=low --engine rules",
        "diagnose cases.csv --format table",
        "draw -s offline -s X3=low",
    ],
)
def test_diagnoses_and_trees(expert, tmp_path, command):
    (tmp_path / "cases.csv").write_text("X1,offline,X3\nlow,yes,low\n,yes,\n", encoding="utf-8")
    result = expert(*command.split(), "--lang", "zh")
    assert "溶氧" in result.stdout and english_in(result.stdout + result.stderr) == set()


def test_a_picture(expert):
    svg = expert("draw", "water", "-s", "fish_gasping", "--format", "svg", "--lang", "zh").stdout
    text = html.unescape(" ".join(re.findall(r"<text[^>]*>([^<]*)", svg)))
    assert "缺氧" in text and english_in(text) == set()


@pytest.mark.parametrize(
    "content",
    [b"<html><body>1</body></html>", b"time,do\n", b"time,do\n5.6,7\n", b"\0\1" * 200, b"PK\3\4"],
)
def test_the_mistakes_of_an_uploaded_file(expert, tmp_path, content):
    (tmp_path / "1.csv").write_bytes(content)
    told = CliRunner().invoke(cli, ["scan", "1.csv", "--lang", "zh"]).stderr
    assert "1.csv" in told and english_in(told, "time") == set()


def test_the_site_file_sets_the_language_and_tables_stay_in_english(expert, tmp_path):
    rows = "".join(f"2026-06-01 {hour:02}:00,{7 - hour / 4}\n" for hour in range(24))
    (tmp_path / "pond.csv").write_text(f"time,do\n{rows}", encoding="utf-8")
    (tmp_path / "site.yaml").write_text("version: 1\nlanguage: es\n", encoding="utf-8")
    scan = ("scan", "pond.csv", "--now", "latest")
    assert "OXÍGENO BAJO AHORA" in expert(*scan, "--site", "site.yaml").stdout
    assert expert(*scan, "--format", "csv", "--lang", "id").stdout == (
        expert(*scan, "--format", "csv").stdout
    )
