"""Each page's job, from signing in to what is stored, in a real browser the size of a phone."""

import csv
import os
import re
from collections import Counter
from datetime import datetime
from shutil import which

import pytest
from playwright.sync_api import expect, sync_playwright
from waiting import eventually

from expert.views.languages import language_codes, load_language

pytestmark = pytest.mark.skipif(not which("chromium"), reason="chromium is not on the PATH")

ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
SCREEN = {"width": 360, "height": 640}
AXE = os.environ.get("AXE_CORE", "")  # The path of axe.min.js, from the npm package axe-core.
UNFOLD = "document.querySelectorAll('details').forEach((one) => one.open = true);"
# What is smaller than a fingertip, or reaches past the screen's edge. A tick's target is its label.
FLAWS = """() => {
  const targets = "a, button, select, summary, input:not([type=hidden])";
  const small = [...document.querySelectorAll(targets)].filter((one) => {
    const { width, height } = (one.closest(".tick") ?? one).getBoundingClientRect();
    return one.checkVisibility() && Math.min(width, height) < 44;
  });
  const clipped = [...document.querySelectorAll("body *:not(.plot *)")].filter(
    (one) => one.checkVisibility() && one.getBoundingClientRect().right > 360.5);
  return [...small, ...clipped].map((one) => one.outerHTML.slice(0, 120));
}"""
# The height in pixels of the smallest line of words that is shown in an element.
SMALLEST_WORDS = """(within) => Math.min(...[...document.querySelectorAll(`${within} :is(text, p)`)]
  .filter((one) => one.checkVisibility()).map((one) => one.getBoundingClientRect().height))"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=which("chromium"),
            args=["--disable-gpu", "--disable-quic", "--no-proxy-server", ONLY_LOOPBACK],
            chromium_sandbox=os.geteuid() != 0,  # Chromium has none for root.
        )


@pytest.fixture
def open_phone(browser, farm):
    """A fresh phone, by default with no scripts. It may ask for nothing but the service's pages."""
    contexts, asked, complaints = [], [], []

    def open_one(*, scripts=False, name="Sari"):
        context = browser.new_context(
            base_url=farm.url, viewport=SCREEN, has_touch=True, java_script_enabled=scripts
        )
        contexts.append(context)
        context.set_default_timeout(90_000)
        page = context.new_page()
        page.on("request", lambda request: asked.append(request.url))
        page.on("console", lambda said: complaints.append(said.text))
        if name:
            page.goto(farm.access.invitation())
            page.get_by_label("Your name").fill(name)
            tap(page, "Sign in")
        return page

    yield open_one
    for context in contexts:
        context.close()
    assert all(url.startswith(farm.url) for url in asked)
    assert not [text for text in complaints if "Content Security Policy" in text]


def tap(page, words):
    """Tap the button or link that begins so, and wait for its page."""
    target = page.locator("a, button").filter(has_text=re.compile(rf"^\s*{words}", re.I))
    with page.expect_navigation():
        target.first.tap()


def heading(page):
    return page.locator("h1").inner_text()


def test_an_alerts_link_shows_the_first_step_and_takes_one_tap_to_answer(open_phone, farm):
    page, entry = open_phone(name=None), farm.entry("pond-5")
    page.goto(farm.access.link(entry.id))  # The first tap, on the link.
    step = page.locator("#first-step")
    assert step.inner_text() == entry.incident.faults[0].advice[0]
    for shown in (step, page.get_by_role("button")):
        box = shown.bounding_box()
        assert box["y"] + box["height"] <= SCREEN["height"]
    page.get_by_label("Your name").fill("Wei")
    tap(page, "I.m on it")
    assert farm.service.ledger.get(entry.id).taken_by == "Wei"
    assert "Wei is on it" in page.inner_text("main")

    tap(page, "Find the cause")
    assert "pond-5" in page.inner_text("header") and "noticed" not in heading(page)
    while not heading(page).startswith("Try this"):
        tap(page, "I don.t know")
    tap(page, "Yes")
    while not heading(page).startswith("Record"):
        tap(page, "No")
    tap(page, "Yes")
    assert "pond-5" in [case.node for case in farm.service.context.cases.cases()]


def test_the_questionnaire_survives_a_reload_and_a_lost_connection(open_phone, farm):
    page, book = open_phone(), farm.service.context.cases
    before = len(book.cases())
    tap(page, "Find fault")
    tap(page, "The node is offline")
    question = heading(page)
    page.get_by_text("Why do you ask?").tap()
    assert "could point to" in page.inner_text("details")
    tap(page, "I don.t know")
    tap(page, "Back")
    page.reload()
    assert heading(page) == question

    page.context.set_offline(True)
    with page.expect_event("requestfailed") as lost:
        page.get_by_role("button", name="are down too").tap(no_wait_after=True)
    page.context.set_offline(False)
    page = page.context.new_page()
    page.goto(lost.value.url)  # What the browser's "try again" does.
    while not heading(page).startswith("Try this"):
        tap(page, "I don.t know")
    tap(page, "Yes")
    while not heading(page).startswith("Record"):
        tap(page, "No")
    page.get_by_text("Send this to a specialist").tap()
    assert "offline" in page.inner_text(".copy")
    assert "offline" in page.get_by_role("link", name="SMS").get_attribute("href")
    assert len(book.cases()) == before
    for _ in ("once", "and again, by the browser's back button"):
        tap(page, "Yes")
        assert "The case is recorded" in page.inner_text("main")
        page.go_back()
    assert len(book.cases()) == before + 1


@pytest.mark.parametrize("language", ["es", "id"])  # Their words take the most room.
def test_gasping_fish_are_warned_of_on_every_first_screen(open_phone, farm, language):
    page, kb = open_phone(), farm.service.context.kb
    warning = load_language(language).say(kb.conditions["fish_gasping=yes"].warning_message)
    page.goto(f"/ask?lang={language}")
    for reply in ("2", "yes", "?", "?", "?"):  # The second complaint is the gasping.
        with page.expect_navigation():
            page.locator(f'button[value="{reply}"]').tap()
        box = page.locator(".notice p", has_text=warning).bounding_box()
        assert 0 < box["y"] < page.locator(".tabs").bounding_box()["y"] - box["height"]


def test_the_summary_is_copied_for_a_chat_that_works_in_china(open_phone):
    page = open_phone(scripts=True)
    page.context.grant_permissions(["clipboard-read"])
    page.goto("/ask?lang=zh")
    for words in (".*离线", ".*结果"):
        tap(page, words)
    page.get_by_text("把这个发给技术员").tap()
    page.get_by_role("button", name="复制").tap()
    assert page.evaluate("navigator.clipboard.readText()") == page.inner_text(".copy")
    assert "已复制" in page.inner_text("#copy") and "WhatsApp" not in page.content()


def test_the_lit_tree_can_be_read_on_a_phone(open_phone, farm):
    page = open_phone()
    page.goto(f"/incidents/{farm.entry('pond-3').id}/")
    page.get_by_text("The fault tree").tap()
    shown = page.inner_text("details")
    assert "suspect Solar panel fault" in shown and "yes The panel voltage is low" in shown
    assert "Mains" not in shown and page.evaluate(SMALLEST_WORDS, "details") >= 12
    page.set_viewport_size({"width": 1000, "height": 700})
    assert page.get_by_role("img", name="The power tree").is_visible()


def test_the_report_fits_the_screen_and_a_finger(browser, expert, tmp_path):
    expert("demo", "--lang", "es", "-o", tmp_path / "farm")
    with browser.new_page(viewport=SCREEN) as page:
        page.goto((tmp_path / "farm/report.html").as_uri())
        assert not page.evaluate(f"{UNFOLD} {FLAWS}")
        assert page.evaluate(SMALLEST_WORDS, ".tree") >= 12


def test_a_round_says_at_once_whether_the_probe_agrees(open_phone, farm):
    page = open_phone()
    for pond, error, verdict in (("pond-1", 0, "probe agrees"), ("pond-4", 4, "does not agree")):
        tap(page, "Measure")
        tap(page, pond)
        meter = round(farm.service.state.latest[pond]["do"].value + error, 1)
        page.get_by_label("Oxygen").fill(str(meter).replace(".", ","))
        tap(page, "Save")
        assert verdict in heading(page)
        stored = farm.service.history.rounds()
        assert (pond, {"do": meter}) in [(one.place, one.readings) for one in stored]
    tap(page, "See the pond")
    assert f"Oxygen, mg/L: {meter:g}" in page.inner_text("main")
    tap(page, "Farm")
    assert "Doubtful" in page.locator("a.row", has_text="pond-4").inner_text()


def test_a_pond_shows_its_curves_and_takes_a_harvest(open_phone, farm):
    page = open_phone()
    assert "Low oxygen" in page.locator("main a").first.inner_text()
    tap(page, "pond-6")
    assert page.locator("figure").count() == 3
    tap(page, "Battery")
    assert page.inner_text("figcaption").startswith("Battery")
    tap(page, "Mark cleaning")
    page.get_by_text("Harvest", exact=True).tap()
    page.get_by_text("For the next hour").tap()
    tap(page, "Save")
    [period] = farm.service.site.node("pond-6").periods
    assert period.kind == "harvest" and period.start <= datetime.now() < period.end
    assert "Harvest" in page.inner_text(".list")


def test_the_farm_page_keeps_fresh_and_says_when_it_is_cut_off(open_phone, farm):
    page = open_phone(scripts=True)
    page.clock.install()
    page.reload()
    farm.send({"node": "newcomer", "do": 7.0})
    assert "newcomer" not in page.inner_text("main")
    page.clock.run_for(16_000)
    expect(page.get_by_text("newcomer").first).to_be_visible(timeout=60_000)
    page.context.set_offline(True)
    expect(page.get_by_text("No connection")).to_be_in_viewport(timeout=60_000)
    page.context.set_offline(False)
    expect(page.get_by_text("No connection")).to_be_hidden(timeout=60_000)
    assert not page.locator("form").count()


def test_an_unknown_field_is_named_and_its_readings_appear(open_phone, farm):
    farm.send({"node": "tank", "modbus_chn_1": 6.4, "temp": 26})
    page = open_phone()
    for words in ("More", "Sensor messages", "webhook", "modbus_chn_1"):
        tap(page, words)
    page.get_by_label("It holds").select_option(label="Oxygen, mg/L")
    tap(page, "Save")
    oxygen = eventually(lambda: farm.service.history.window("tank").channels.get("do"))
    assert oxygen.values.tolist() == [6.4]


def test_an_upload_asks_about_a_column_and_gives_the_report(open_phone):
    rows = "".join(f"2026-03-01 {hour:02}:00,{7 - hour / 4},26.{hour}\n" for hour in range(24))
    log = {"name": "north.csv", "mimeType": "text/csv", "buffer": f"time,f1,temp\n{rows}".encode()}
    page = open_phone()
    tap(page, "More")
    tap(page, "Check files")
    assert "Chosen" not in page.inner_text("main")
    with page.expect_file_chooser() as chooser:
        page.locator(".file").first.tap()
    chooser.value.set_files(log)
    assert page.inner_text(".file") == "Chosen. Tap to change."
    tap(page, "Look for problems")
    assert not page.evaluate(FLAWS)
    page.get_by_label("f1").select_option(label="Oxygen, mg/L")
    tap(page, "Read them again")
    assert "Oxygen is low" in page.inner_text("main")
    tap(page, "Open the report")
    assert "Low oxygen at north" in page.inner_text("main")


def test_a_table_of_symptoms_gives_its_diagnoses(open_phone):
    table = {"name": "c.csv", "mimeType": "text/csv", "buffer": b"pond,offline,X3\n007,yes,low\n"}
    page = open_phone()
    page.goto("/upload")
    page.get_by_label("A table of symptoms").set_input_files(table)
    tap(page, "Find the causes")
    assert "Mains power cut" in page.inner_text("section")
    with page.expect_download() as download:
        page.get_by_text("Download the table").tap()
    [row] = csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines())
    assert row["pond"] == "007" and row["faults"].startswith("mains_breakdown")


def test_a_table_of_symptoms_asks_about_its_columns(open_phone):
    rows = b"pond,ofline,DO\n007,yes,15\n"  # As mg/L, which is the guess, 15 would be plenty.
    page = open_phone()
    page.goto("/upload")
    page.get_by_label("A table of symptoms").set_input_files(
        {"name": "c.csv", "mimeType": "text/csv", "buffer": rows}
    )
    tap(page, "Find the causes")
    assert heading(page) == "Help us read these files" and "aerate" not in page.inner_text("main")
    page.get_by_label("“ofline”").select_option(label="Node offline")
    page.get_by_label("“DO”").select_option(label="Dissolved oxygen, %")
    tap(page, "Read them again")
    assert heading(page) == "What the files show" and "aerate now" in page.inner_text("main")
    assert page.inner_text("section h2").startswith("007")


def test_one_phone_invites_another_and_signs_it_out(open_phone, farm):
    first, second = open_phone(), open_phone(name=None)
    for words in ("More", "Phones", "Add a phone"):
        tap(first, words)
    second.goto(first.inner_text(".copy").removeprefix("https://farm.example"))
    second.get_by_label("Your name").fill("Newest")
    tap(second, "Sign in")
    second.goto("/stickers")
    assert second.locator(".qr svg").count() >= 6
    first.goto("/phones")
    with first.expect_navigation():
        first.locator("li", has_text="Newest").get_by_role("button").tap()
    second.reload()
    assert heading(second) == "This phone is not signed in"


def every_page(page, farm):
    """Each page in turn."""
    incident = f"/incidents/{farm.entry('pond-3').id}/"
    paths = [farm.access.link(farm.entry("pond-2").id), incident, f"{incident}ask", "/", "/nowhere"]
    paths += [f"/{name}?name=pond-2" for name in ("pond", "mark", "round", "measured")]
    paths += ["/source?source=demo", "/field?source=demo&field=do"]
    names = "ask round ponds more upload sources stickers phones invite"
    for path in [*paths, *(f"/{name}" for name in names.split())]:
        assert page.goto(path).ok or path == "/nowhere", path
        yield path


@pytest.mark.parametrize("language", language_codes())
def test_every_page_fits_the_screen_and_a_finger(open_phone, farm, language):
    page = open_phone()
    page.goto(f"/?lang={language}")
    for path in every_page(page, farm):
        assert not page.evaluate(f"{UNFOLD} {FLAWS}"), path
    rows = Counter(link.bounding_box()["y"] for link in page.locator("footer a").all())
    assert min(rows.values()) > 1  # No language is left alone on a line.
    assert page.get_attribute("html", "lang") == language


@pytest.mark.skipif(not AXE, reason="AXE_CORE does not name axe-core's axe.min.js")
def test_axe_finds_nothing_serious(open_phone, farm):
    stranger, page = open_phone(scripts=True, name=None), open_phone(scripts=True)

    def findings(page):
        found = page.evaluate(f"{UNFOLD} axe.run({{ resultTypes: ['violations'] }})")["violations"]
        grave = (one for one in found if one["impact"] in ("serious", "critical"))
        return [(one["id"], one["nodes"][0]["html"]) for one in grave]

    for one in (stranger, page):
        one.add_init_script(path=AXE)
    for path in ("/", "/sign-in", farm.access.link(farm.entry("pond-2").id)):
        stranger.goto(path)
        assert not findings(stranger), path
    for path in every_page(page, farm):
        assert not findings(page), path
    page.evaluate("document.querySelector('main').append(document.createElement('button'))")
    assert findings(page)  # A button with no name shows that the check can fail.
