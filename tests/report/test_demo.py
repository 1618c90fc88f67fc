import json
import re
import shlex
from pathlib import Path


def test_the_demo_finds_what_was_planted_and_nothing_else(expert):
    assert "Warning" not in expert("demo").stdout
    incidents = json.loads(Path("pond-demo/scan.json").read_text())["incidents"]
    assert {i["node"] for i in incidents if i["kind"] == "water"} == {"pond-2"}
    equipment = sorted((i for i in incidents if i["kind"] == "equipment"), key=lambda i: i["node"])
    causes = [(i["node"], [fault["name"] for fault in i["faults"]]) for i in equipment]
    planted = [
        ("pond-3", "solar_panel_fault"),
        ("pond-4", "other_sensor_fault"),
        ("pond-5", "sim_card_fault"),
        ("pond-6", "software_fault"),
    ]
    for (node, found), (pond, fault) in zip(causes, planted, strict=True):
        assert node == pond
        assert fault in found[:2]
    assert "<svg" in Path("pond-demo/report.html").read_text(encoding="utf-8")


def test_what_it_suggests_runs(expert):
    ideas = re.findall(r"^ +expert (.*my farm.*)", expert("demo", "-o", "my farm").stderr, re.M)
    assert [idea.split()[0] for idea in ideas] == ["scan", "ask"]
    for idea in ideas:
        assert "pond-5" in expert(*shlex.split(idea), stdin="?\n" * 40).output


def test_the_demo_replaces_nothing(expert):
    mine = Path("pond-demo/report.html")
    mine.parent.mkdir()
    mine.write_text("mine")
    assert "exists already" in expert("demo", "-o", "pond-demo", code=2).stderr
    expert("demo")
    assert Path("pond-demo-2/report.html").exists()
    assert list(mine.parent.iterdir()) == [mine]
    assert mine.read_text() == "mine"
