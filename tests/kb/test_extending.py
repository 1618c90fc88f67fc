"""A base that extends the shipped one."""

import json
import math
import re
import shutil
from datetime import datetime, timedelta
from pathlib import Path

import pytest

import expert as package
from expert import ExpertError, diagnose, load_kb
from expert.checks.catalogue import load_catalogue
from expert.kb import copy_kb, start_kb
from expert.kb.species import load_species
from expert.sensors.probes import load_probes

ROOT = Path(__file__).parents[2]
SHIPPED = load_kb()


@pytest.fixture
def base(tmp_path):
    """Make a base: `faults="..."` writes a layer, and `trees={...}` tree files."""
    folder = tmp_path / "my-farm"
    start_kb(folder)

    def write(trees=None, **layers):
        for name, text in layers.items():
            (folder / "knowledge" / f"{name}.yaml").write_text(f"extends: shipped\n{text}\n")
        for name, text in (trees or {}).items():
            (folder / "trees" / f"{name}.yaml").write_text(text)
        return folder

    return write


def rules(kb):
    return {rule.in_names for rule in kb.rules}


def written_in_the_manual(prefix):
    page = (ROOT / "docs" / "reference" / "trees.md").read_text("utf-8")
    return re.findall(rf"```yaml\n# {prefix}((?:knowledge|trees)/\S+)\n(.*?)```", page, re.S)


def test_a_new_base_equals_the_shipped_one_and_uses_its_weights(expert, tmp_path):
    expert("init", tmp_path / "kb")
    assert expert("check", tmp_path / "kb").stdout == expert("check").stdout
    assert expert("rules", "--kb", tmp_path / "kb").stdout == expert("rules").stdout
    expert("diagnose", "--kb", tmp_path / "kb", "-s", "offline", "--engine", "network")
    layers = {path.name for path in (tmp_path / "kb" / "knowledge").iterdir()}
    assert layers == {path.name for path in (ROOT / "knowledge").glob("*.yaml")}


def test_files_that_hold_nothing_can_be_deleted(base):
    folder = base(faults="faults: {node_hung: {label: Stuck}}")
    shutil.rmtree(folder / "trees")
    for path in set((folder / "knowledge").iterdir()) - {folder / "knowledge" / "faults.yaml"}:
        path.unlink()
    kb = load_kb(folder)
    assert (kb.fault("node_hung").label, rules(kb)) == ("Stuck", rules(SHIPPED))


def test_every_commented_example_works(base, expert, tmp_path):
    folder = base()
    for path in folder.glob("*/*.yaml"):
        notes, examples = path.read_text("utf-8").split("\n\n", 1)
        path.write_text(notes + "\n" + re.sub(r"(?m)^#(?! \S)", "", examples), "utf-8")
    assert "29 symptoms, 22 faults" in expert("check", folder).stdout
    kb = load_kb(folder)
    assert diagnose({"box_wet": True, "offline": True}, kb=kb).faults[0].name == "flooded_box"
    assert diagnose({"battery_voltage": "44 V lead_acid_48v"}, kb=kb).observed == {"X10": "low"}
    assert load_catalogue(kb).checks["silence"].numbers["lasts"] == 7200
    assert load_catalogue(kb).hazards["low_oxygen"].numbers["lasts"] == 1800
    tilapia = load_species(kb)["tilapia"]
    assert (tilapia.oxygen, tilapia.tolerances) == (4, load_species(SHIPPED)["tilapia"].tolerances)
    assert load_probes(kb.knowledge_file("probes.yaml"))["ph"].tolerance == 0.2
    rows = expert("sensor", "simulate", "--days", 1, "--kb", folder).stdout
    assert rows != expert("sensor", "simulate", "--days", 1).stdout
    log = tmp_path / "server.jsonl"
    sent = ({"unit_id": "east", "sent": f"2026-07-01T0{n}:00:00Z"} for n in range(3))
    log.write_text("\n".join(json.dumps(one | {"measured": {"zuurgraad": 7}}) for one in sent))
    told = expert("scan", log, "--kb", folder).stderr
    assert "node east" in told
    assert "zuurgraad as pH" in told


def test_the_manuals_layer_changes_only_what_it_names(base):
    folder = base()
    for name, text in written_in_the_manual(""):
        (folder / name).write_text(text)
    kb = load_kb(folder)
    own, shipped = kb.fault("Y9"), SHIPPED.fault("Y9")
    assert [step.text for step in own.advice] == [
        *(step.text for step in shipped.advice),
        "Ring the farm's radio supplier.",
    ]
    assert {c.id: often for c, often in own.signs.items()} == {
        **{c.id: often for c, often in shipped.signs.items()},
        "transfer_refused=yes": 0.2,
    }
    assert rules(kb) - rules(SHIPPED) == {"IF data_unchanged AND all_probes THEN node_hung"}
    assert {rule.split()[-1] for rule in rules(SHIPPED) - rules(kb)} == {"sim_card_fault"}
    assert (kb.trees.keys(), kb.gaps) == (SHIPPED.trees.keys(), ())


def test_a_list_replaces_and_keys_match_in_any_case(base):
    kb = load_kb(base(faults="faults: {Node Hung: {Advice: [Kick it.]}}"))
    assert [step.text for step in kb.fault("node_hung").advice] == ["Kick it."]


@pytest.mark.parametrize(
    ("fault", "keeps_weights"), [("gateway_down", True), ("Y1", False), ("Y12", False)]
)
def test_an_added_rule_joins_the_shipped_ones(base, fault, keeps_weights):
    tree = f"fault: {fault}\nand: [do_linear, solar_unstable]"
    kb = load_kb(base(trees={"more": tree}))
    added = f"IF do_linear AND solar_unstable THEN {kb.fault(fault).name}"
    assert rules(kb) == rules(SHIPPED) | {added}
    assert (diagnose({"offline": True}, kb=kb).notice == "") is keeps_weights


def test_a_tree_replaces_or_removes_the_shipped_one_of_its_name(base):
    trees = {"Software": "fault: software_fault\nor: [reading_dash]", "water": "(remove)"}
    kb = load_kb(base(trees=trees))
    assert [rule.in_codes for rule in kb.rules if rule.fault_code == "Y12"] == [
        "IF X7 = 1 THEN Y12"
    ]
    assert ("water" in kb.trees, kb.gaps) == (False, ())


def test_any_symptom_or_fault_can_be_removed_with_just_the_rules_that_need_it(base):
    every = [("symptoms", one) for one in SHIPPED.symptoms]
    for part, gone in every + [("faults", one) for one in SHIPPED.faults]:
        kb = load_kb(
            base(**{"symptoms": "", "faults": "", part: f"{part}: {{{gone.name}: (remove)}}"})
        )
        assert rules(kb) == {rule for rule in rules(SHIPPED) if gone.name not in rule.split()}
        assert not kb.gaps


def test_a_step_goes_with_the_only_symptom_that_brought_it(base, expert):
    folder = base(symptoms="symptoms: {reading_dash: (remove)}")
    assert "push_probe_plug" not in [step.id for step in load_kb(folder).fault("Y12").advice]
    expert("check", folder)


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("faults", "faults:\n  node_hung: {prior: often}", "not a number"),
        ("faults", "faults:\n  node_hang: (remove)", "Did you mean 'node_hung'?"),
        ("faults", "faults:\n  node_hang: {prior: 2}", "has no rule"),
        ("faults", "faults:\n  node_hung: {signs: {ofline: 1}}", "Did you mean 'offline'?"),
        ("faults", "faults:\n  low_oxygen: {leads_to: {aerator_fault: 0.1}}", "leads to itself"),
        ("symptoms", "symptoms:\n  new: {code: X1}", "already stands for"),
        ("symptoms", "efforts:\n  look: (remove)", "'look' cannot go"),
        ("symptoms", "symptoms:\n  low_oxygen: {}", "is a symptom too"),
        ("symptoms", "symptoms:\n  X4: (remove)", "no shipped 'X4'"),
        ("symptoms", "symptoms:\n  do_linear: remove", "Expected 'key: value'"),
        ("scales", "scales:\n  battery_voltage: {kinds: {li_ion_cell: {low: 9}}}", "not rise"),
        ("channels", "channels:\n  mains: (remove)", "'mains' cannot go"),
        ("checks", "checks:\n  silence: {urgency: tody}", "Did you mean 'today'?"),
        ("hazards", "hazards:\n  low_oxygen: {title: (remove)}", "'title' is missing"),
        ("species", "species:\n  carp: {oxygen: 1}", "from 3 to 20"),
        ("messages", "shapes:\n  ChirpStack: {radio: lorra}", "Did you mean 'lora'?"),
        ("probes", "probes:\n  ph: {possible: [9, 2]}", "two limits"),
        ("waters", "waters:\n  pond: {ph: 7}", "two numbers"),
    ],
)
def test_a_mistake_names_the_users_own_line(base, expert, name, text, words):
    folder = base(**{name: text})
    lines = expert("check", folder, code=2).stderr.splitlines()[:-1]
    assert all(line.startswith(f"{folder / 'knowledge' / name}.yaml:3: ") for line in lines), lines
    assert any(words in line for line in lines), lines


def test_a_mistake_in_an_added_rule_names_its_own_tree(base, expert):
    folder = base(trees={"more": "fault: Y7\nand:\n  - ofline"})
    assert expert("check", folder, code=2).stderr.startswith(f"{folder / 'trees/more.yaml'}:3: ")


def test_a_misnamed_file_is_pointed_out(base, expert):
    assert "Did you mean 'faults.yaml'?" in expert("check", base(fault=""), code=2).stderr


def test_a_whole_copy_is_told_how_to_gain_and_gains(own_kb, expert):
    assert "extends: shipped" in expert("check", own_kb.folder).stdout
    (own_kb.folder / "trees" / "water.yaml").unlink()
    assert "water" not in load_kb(own_kb.folder).trees
    for path in (own_kb.folder / "knowledge").glob("*.yaml"):
        path.write_text("extends: shipped\n" + path.read_text("utf-8"), "utf-8")
    assert expert("check", own_kb.folder).stdout == expert("check").stdout


def test_a_fault_may_have_signs_and_no_tree(base, expert):
    fault = "faults: {bird: {prior: 90, signs: {clock_wrong: 0.9}, advice: [Shoo it.]}}"
    expert("check", base(faults=fault))
    assert diagnose({"clock_wrong": True}, kb=load_kb(base())).faults[0].name == "bird"


def test_check_tells_when_too_many_faults_are_tangled(base, expert):
    lines = (f"  f{n}: {{signs: {{clock_wrong: 0.5}}, advice: [Look.]}}" for n in range(20))
    told = expert("check", base(faults="faults:\n" + "\n".join(lines))).stdout
    assert "Over 20 faults" in told
    assert "clock_wrong (21 faults)" in told


def test_a_wrong_base_to_extend_is_refused(base):
    (base() / "knowledge" / "faults.yaml").write_text("extends: other")
    with pytest.raises(ExpertError, match="Only the shipped"):
        load_kb(base())


@pytest.mark.parametrize(("before", "cause"), [(9, "Aerator jammed"), (4, "Aerator fault")])
def test_the_manuals_aerator_goes_from_column_to_cause(base, expert, tmp_path, before, cause):
    folder, log = base(), tmp_path / "pond.csv"
    for name, text in written_in_the_manual("my-farm/"):
        (folder / name).write_text(text)
    rows = [
        f"{datetime(2026, 7, 1) + n * timedelta(minutes=15)},"
        f"{7 + 2 * math.sin(n * math.tau / 96) + 0.03 * math.sin(7 * n):.2f},"
        f"{amps * (1 + 0.02 * math.sin(n)):.2f}"
        for n, amps in enumerate([4] * 274 + [before] * 6 + [0] * 8)
    ]
    log.write_text("\n".join(["time,DO (mg/L),Aerator current (A)", *rows]))
    assert "network" not in expert("check", folder).stdout
    shown = " ".join(expert("scan", log, "--kb", folder, "--now", "latest").stdout.split())
    assert re.search(r"Aerator (jammed|fault)", shown)[0] == cause
    assert "spare" in shown
    (incident,) = package.scan(log, kb=folder, now="latest").incidents
    assert incident.faults[0].label == cause
    assert not package.scan(log, now="latest").incidents


def test_a_copy_from_the_first_release_ranks_and_can_start_to_extend(shared_data, tmp_path, expert):
    copy_kb(shared_data.parent / "released" / "0.1.0" / "kb", tmp_path)

    def first(**symptoms):
        return diagnose(symptoms, kb=load_kb(tmp_path)).faults[0].name

    assert first(offline=True, X3="low") == "mains_breakdown"
    assert first(offline=True, box_wet=True) == "flooded_box"
    assert "faults.yaml" in expert("check", tmp_path).stdout
    for path in (tmp_path / "knowledge").glob("*.yaml"):
        path.write_text("extends: shipped\n" + path.read_text("utf-8"), "utf-8")
    expert("check", tmp_path)
    assert first(fish_gasping=True) == "low_oxygen"
    assert first(offline=True, box_wet=True) == "flooded_box"
