"""What the pages say of the farm, and of what people enter."""

import re
from dataclasses import replace
from multiprocessing import active_children
from time import time

import numpy as np
import pytest
from jinja2 import Environment
from waiting import eventually
from web.serving import bearer, hidden, served

from expert.diagnosis.files import SymptomTable
from expert.farm.site import Node
from expert.kb import load_kb
from expert.web import standing, uploads
from expert.web.pages.meanings import symptom_meanings
from expert.web.visit import prepare_pages


def heading(response):
    return re.search("<h1>(.*)</h1>", response.text, re.S)[1]


def post(phone, path, files=None, **fields):
    token = hidden(phone.get("/upload"), "form_token")
    return phone.post(path, data={"form_token": token, **fields}, files=files)


def test_there_is_no_all_clear_for_what_is_not_watched(bare_farm, monkeypatch):
    farm, phone = bare_farm, bare_farm.phone()
    assert heading(phone.get("/")) == "No sensor is watching yet"
    farm.send({"node": "north", "do": 7.0})
    eventually(lambda: heading(phone.get("/")) == "Nothing found at the 1 pond being watched")

    with monkeypatch.context() as patch:
        patch.setattr(standing, "time", lambda: time() + standing.STALE + 60)
        stale = phone.get("/").text
    assert "Nothing has been checked since" in stale
    assert "Nothing found" not in stale and "mg/L" not in stale

    farm.send({"node": "south", "temperature": 26})  # It has no oxygen probe.
    for _ in ("before its first check", "after it"):
        page = phone.get("/")
        assert heading(page) == "1 pond is not being watched"
        assert "Not being watched: south" in page.text
        eventually(lambda: "south" in farm.service.state.latest)


def test_a_pond_is_found_by_its_own_name_or_a_nodes(tmp_path):
    nodes = {"a": Node(pond="North"), "b": Node(pond="North"), "unheard": Node()}
    with served(tmp_path, nodes=nodes) as farm:
        farm.send([{"node": "a", "do": 7.0}, {"node": "b", "do": 5.5}])
        eventually(lambda: len(farm.service.state.latest) == 2)
        phone = farm.phone()
        assert "<b>5.5</b>" in (page := phone.get("/").text) and "<b>7</b>" not in page
        assert "Not being watched: unheard" in page
        assert [heading(phone.get(f"/pond?name={name}")) for name in ("b", "NORTH")] == [
            "North"
        ] * 2
        assert "<b>5.5</b>" in phone.get("/pond?name=b").text
        assert phone.get("/pond?name=west").status_code == 404
        # Nothing says how a phone would reach this service, so no code is shown that cannot work.
        for path in ("/stickers", "/invite"):
            assert "cannot reach" in (page := phone.get(path).text) and "segno" not in page


def test_pages_stay_small_with_a_thousand_nodes(bare_farm):
    farm, phone = bare_farm, bare_farm.phone()
    nodes = [f"a-node-with-a-long-name-{number:04}" for number in range(1000)]
    farm.send([{"node": node, "do": 1.0 if node.endswith("0") else 7.0} for node in nodes])
    eventually(lambda: len(farm.service.ledger.open_entries()) == 100, 120)
    assert heading(phone.get("/")) == "100 problems need someone now"
    for path in ("/", "/ponds", "/round", "/source?source=webhook", f"/pond?name={nodes[0]}"):
        assert len(phone.get(path).content) < 100_000, path
    listed = (
        re.findall("<strong>(a-node.*?)<", phone.get(f"/ponds?page={n}").text) for n in (1, 2)
    )
    assert {node for part in listed for node in part} == set(nodes[::10])
    assert nodes[999] in phone.get("/ponds?find=0999").text


@pytest.mark.parametrize(
    ("site", "chosen", "browser", "expected"),
    [
        (None, None, "th, id;q=0.8, en;q=0.5", "id"),
        (None, "xx", "th", "en"),
        ("zh", None, "es", "zh"),
        ("zh", "es", "id", "es"),
    ],
)
def test_the_language_is_the_phones_the_sites_or_the_browsers(
    farm, monkeypatch, site, chosen, browser, expected
):
    context = farm.service.context
    monkeypatch.setattr(context, "site", replace(context.site, language=site))
    client = farm.client(headers={"accept-language": browser})
    client.get("/sign-in", params={"lang": chosen} if chosen else {})
    assert f'<html lang="{expected}">' in client.get("/sign-in").text


@pytest.mark.parametrize("typed", [{}, {"do": "85"}, {"do": "4.2.1"}, {"do": "4", "ph": "nan"}])
def test_a_slip_in_a_round_is_pointed_out_and_not_stored(farm, typed):
    refusal = post(farm.phone(), "/round?name=Slips", **typed)
    assert refusal.status_code == 400 and "Nothing is saved yet" in refusal.text
    assert all(f'value="{text}"' in refusal.text for text in typed.values())
    assert "Slips" not in [one.place for one in farm.service.history.rounds()]


def test_a_round_of_deadly_ph_warns_at_once_and_its_pages_open(bare_farm):
    phone = bare_farm.phone()
    assert "Stop feeding, liming" in post(phone, "/round?name=Back pond", do="8", ph="10,4").text
    [entry] = bare_farm.service.ledger.open_entries()
    assert entry.told.alarm_since
    for path in ("/", f"/incidents/{entry.id}/", "/pond?name=Back pond"):
        assert "High pH" in phone.get(path).text


def test_a_low_round_is_an_alert_with_no_sensor_at_all(bare_farm):
    phone = bare_farm.phone()
    answer = post(phone, "/round?name=Back pond", do="1,8")
    assert "Aerate now" in answer.text
    assert bare_farm.entry("Back pond").is_urgent
    assert heading(phone.get("/")) == "1 problem needs someone now"
    incident = f"/incidents/{bare_farm.entry('Back pond').id}/"
    for path in (incident, incident + "ask", "/pond?name=back pond"):
        assert "Back pond" in phone.get(path).text


def test_answers_cannot_be_altered_or_moved_to_another_incident(farm):
    phone = farm.phone()
    own, other = (f"/incidents/{farm.entry(pond).id}/ask" for pond in ("pond-5", "pond-3"))
    state = hidden(phone.get(own), "at")
    assert phone.get(own, params={"at": state}).status_code == 200
    assert phone.get(other, params={"at": state}).status_code == 400
    assert phone.get(own, params={"at": state[:9] + state[10:]}).status_code == 400


def test_gasping_fish_are_warned_of_before_any_question(farm):
    phone = farm.phone()
    asked = {"at": hidden(phone.get("/ask"), "at"), "reply": "the fish are dying"}
    page = phone.get("/ask", params=asked).text
    assert "erate" in page[page.index('class="notice now"') : page.index("<form")]


def test_typed_words_of_gasping_are_warned_of_until_an_answer_denies_them(farm):
    phone = farm.phone()
    page, counts = phone.get("/ask"), []
    for reply in ("offline", "1", "low", "the fish are gasping", "?", "fish_gasping=no"):
        page = phone.get("/ask", params={"at": hidden(page, "at"), "reply": reply})
        counts.append(page.text.partition("<form")[0].count("Low oxygen kills fish"))
    assert counts == [0, 0, 0, 1, 1, 0]


def test_technical_english_is_set_apart_for_the_installer(bare_farm):
    farm, phone = bare_farm, bare_farm.phone()
    farm.client().post("/api/readings", content=b"{oops", headers=bearer(farm.access.intake_token))
    farm.send({"node": "a", "do": 7.0})
    source = phone.get("/source?source=webhook&lang=zh")
    table = post(phone, "/upload", {"files": ("c.csv", "X1\n0\n")}, kind="symptoms")
    for page, detail in ((source, "not valid JSON"), (table, "not a membership")):
        shown, _, folded = page.text.partition("<details><summary>给安装人员")
        assert "安装传感器的人" in shown and detail not in shown and detail in folded


def test_a_table_with_no_known_heading_is_asked_about(farm):
    phone = farm.phone()
    asked = post(phone, "/upload", {"files": ("c.csv", "kolam,aki\nA,11.2\n")}, kind="symptoms")
    assert re.findall('name="column" value="(.*?)"', asked.text) == ["kolam", "aki"]
    said = {"column": "aki", "use": "battery_voltage (V lead_acid_12v)"}
    assert "Battery failing" in phone.get(asked.url, params=said).text


def test_a_wide_table_is_asked_about_in_turns_that_keep_their_answers(farm):
    phone, names = farm.phone(), [f"c{number}" for number in range(20)]
    table = ",".join(["offline", *names]) + "\nyes" + ",word" * len(names)
    first = post(phone, "/upload", {"files": ("c.csv", table)}, kind="symptoms")
    asked = re.findall('name="column" value="(.*?)"', first.text)
    second = phone.get(first.url, params={"column": asked, "use": ["ignore"] * len(asked)})
    assert len(asked) < len(names) and len(first.content) < 100_000
    assert set(re.findall('name="column" value="(.*?)"', second.text)) == set(names)


def test_every_meaning_that_a_table_is_offered_can_be_read(tmp_path):
    kb, path, symptoms = load_kb(), tmp_path / "c.csv", set()
    for use in symptom_meanings(kb).keys() - {"ignore"}:
        symptom = kb.symptom(use.partition(" ")[0])
        scale = next((s for s in symptom.scales if use.endswith(f" {s.name})")), None)
        cell = scale.low if scale else 2 if symptom.scales else next(iter(symptom.levels))
        path.write_text(f"pond,mine\nA,{cell}\n")
        [(_, memberships, _)] = SymptomTable(path, kb, {"mine": use}).batches()
        assert np.flatnonzero(~np.isnan(memberships)).tolist() == [kb.symptoms.index(symptom)], use
        symptoms.add(symptom)
    assert symptoms == set(kb.symptoms)


def test_an_upload_chooses_no_path_and_its_mistakes_name_none(bare_farm):
    phone, data = bare_farm.phone(), bare_farm.service.data_dir
    names = ["../../../escape.csv", "/escape.csv", "C:\\escape.csv"]
    page = post(phone, "/upload", [("files", (name, b"\0\1\2")) for name in names])
    assert heading(page) == "The files could not be read"
    assert "escape.csv" in page.text and str(data) not in page.text
    stored = list(data.parent.glob("**/*escape.csv"))
    assert len(stored) == 3 and {path.parents[2] for path in stored} == {data / "uploads"}
    assert post(phone, "/upload").status_code == 400
    many = [("files", ("a.csv", b"1"))] * (uploads.MOST_FILES + 1)
    assert post(phone, "/upload", many).status_code == 400


def test_work_on_an_upload_is_stopped_at_its_limit(farm, monkeypatch):
    monkeypatch.setattr(uploads, "LONGEST_WORK", 0.01)
    refusal = post(farm.phone(), "/upload", {"files": ("a.csv", b"time,do\n2026-01-01 00:00,5\n")})
    assert refusal.status_code == 413 and "too much" in refusal.text
    eventually(lambda: not active_children())


def test_an_upload_says_nothing_of_the_nodes_that_it_leaves_out(tmp_path):
    rows = "".join(f"2026-03-01 {hour:02}:00,{6 + hour / 10}\n" for hour in range(24))
    with served(tmp_path, nodes={"north": Node(), "south": Node()}) as farm:
        page = post(farm.phone(), "/upload", {"files": ("North.csv", f"time,do\n{rows}")})
    assert heading(page) == "What the files show" and "not being watched" not in page.text


def test_the_least_oxygen_that_nobody_is_on_comes_first(bare_farm, expert):
    farm, phone = bare_farm, bare_farm.phone(name="")
    farm.send([{"node": node, "do": do} for node, do in (("a", 2.5), ("b", 1.0), ("c", 1.5))])
    ids = {node: farm.entry(node).id for node in "abc"}
    post(phone, f"/incidents/{ids['b']}/")
    assert re.findall(r"incidents/(\w+)/", phone.get("/").text) == [ids[node] for node in "cab"]
    listed = expert("alerts", "list", "--data", farm.service.data_dir).stdout
    assert "b: Low oxygen (someone is on it)" in listed


def test_no_visitor_waits_for_a_template_to_be_compiled(tmp_path, monkeypatch):
    with served(tmp_path, language="id") as farm:
        prepare_pages(farm.service)
        monkeypatch.delattr(Environment, "compile")
        farm.send({"node": "a", "do": 1.0, "ph": 7.0})
        phone = farm.phone()
        for path in ("/", "/ask", "/pond?name=a", f"/incidents/{farm.entry('a').id}/"):
            assert phone.get(path).status_code == 200


def test_a_unit_that_is_the_channels_name_is_not_said_twice(bare_farm):
    bare_farm.send({"node": "a", "do": 7.0, "ph": 7.0})
    page = bare_farm.phone().get("/source?source=webhook").text
    assert "Oxygen mg/L" in page and "pH pH" not in page
