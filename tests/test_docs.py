"""The manual's links resolve, and its examples run: each page's in order, in an empty folder."""

import doctest
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from shutil import which

import pytest
from click.testing import CliRunner

from expert.cli.main import cli

ROOT = Path(__file__).parents[1]
SHELL = ("sh", "bash", "shell")
NOT_CODE = ("", "text", "yaml", "json", "csv", "xml", "ini")
# The commands that are not run, and why.
PASSED_OVER = {
    r"\bpip install\b|^uv tool\b": "It installs the project, which `.ci/run` tries.",
    r"^(sudo|systemctl)\b": "It changes the computer's services.",
    r"~/farm\b|\bsecrets\.env\b": "It works in the reader's home folder.",
    r"^expert serve\b": "It runs until it is stopped; tests/web starts it.",
    r"^python -m benchmarks\b": "The benchmarks take minutes, and need data and rivals.",
    r"^expert sensor train --simulated\b": "It takes minutes; test_model.py runs it smaller.",
    r"^expert alerts test\b": "It needs a recipient; tests/alerts gives it one.",
    r"^expert train\b": "It needs torch and several seconds; test_network.py runs it.",
}


def blocks(page):
    """The language and the text of each block of code."""
    fenced = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    return [(language, text) for language, text in fenced if language not in NOT_CODE]


def commands(language, text):
    """Each command of a block, and the output that the page shows for it."""
    text = text.replace("\\\n", " ")
    if language == "console":
        return [part.partition("\n")[::2] for part in re.split(r"^\$ ", text, flags=re.M)[1:]]
    assert language in SHELL, f"Nothing here runs a block of {language}."
    return [(line, "") for line in text.splitlines() if line.strip()]


def run_command(command):
    """The exit code and the output. A plain call of ours runs in this process, which is quicker."""
    if command.startswith("expert ") and not re.search(r"[|<>&;$*`]", command):
        words = shlex.split(command, comments=True)
        result = CliRunner().invoke(cli, words[1:], catch_exceptions=False)
        return result.exit_code, result.output
    if not which("bash"):
        pytest.skip("this page's examples need bash")
    script = f'expert() {{ {shlex.quote(sys.executable)} -m expert "$@"; }}\n{command}'
    result = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script],
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        input="",
        capture_output=True,
        text=True,
        timeout=120,
    )
    return result.returncode, result.stdout + result.stderr


def check_command(command, shown):
    code, output = run_command(command)
    assert code in ((0, 1) if "--fail-on" in command else (0,)), f"{command}\n{output}"
    for part in shown.split("..."):
        assert " ".join(part.split()) in " ".join(output.split()), command


def run_python(text, names, page):
    if not text.startswith(">>>"):
        exec(compile(text, page.name, "exec"), names)
        return
    session = doctest.DocTestParser().get_doctest(text, names, page.name, str(page), 0)
    assert not doctest.DocTestRunner().run(session, clear_globs=False).failed
    names |= session.globs


MANUAL = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [page for page in [ROOT / "README.md", *MANUAL] if blocks(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check_command("expert sensor simulate --days 3 -o pond.csv", "")  # The reader's own log.
    names = {}
    for language, text in blocks(page):
        if language in ("python", "pycon"):
            run_python(text, names, page)
            continue
        for command, shown in commands(language, text):
            if not any(re.search(pattern, command) for pattern in PASSED_OVER):
                check_command(command, shown)


@pytest.mark.parametrize("pattern", PASSED_OVER)
def test_what_is_passed_over_is_still_on_a_page(pattern):
    shell = [block for page in PAGES for block in blocks(page) if block[0] in (*SHELL, "console")]
    assert any(re.search(pattern, line) for block in shell for line, _ in commands(*block))


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)


def anchors(page):
    """The anchors that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each link that stays within the project."""
    targets = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in targets]


def test_links_and_their_anchors_resolve():
    pages = [*ROOT.glob("*.md"), *MANUAL, *ROOT.glob("notebooks/*.md"), *ROOT.glob("*/*.ipynb")]
    broken = [
        (page.name, path.name, anchor)
        for page in pages
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    linked = {path for path, _ in links(ROOT / "README.md")}
    assert [page.name for page in MANUAL if page.resolve() not in linked] == []


def test_the_pages_that_comments_name_exist():
    sources = [*ROOT.glob("knowledge/*.yaml"), *ROOT.glob("benchmarks/*.py")]
    sources += ROOT.glob("expert/**/*.py")
    texts = (path.read_text(encoding="utf-8") for path in sources)
    named = {name for text in texts for name in re.findall(r"\bdocs/[\w/-]+\.md", text)}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


@pytest.mark.parametrize("name", ["farm/*.md", "reference/site.md"])
def test_the_site_files_that_are_shown_are_valid(name, tmp_path, expert):
    texts = [page.read_text(encoding="utf-8") for page in ROOT.glob(f"docs/{name}")]
    shown = [block for text in texts for block in re.findall(r"```yaml\n(.*?)```", text, re.S)]
    assert shown
    log, site = tmp_path / "north.csv", tmp_path / "site.yaml"
    log.write_text("time,do\n2026-06-01 04:00,6\n2026-06-01 04:15,6.1\n", encoding="utf-8")
    for block in shown:
        site.write_text(block, encoding="utf-8")
        expert("scan", log, "--site", site, "--now", "latest")
