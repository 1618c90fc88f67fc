import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from expert.kb import copy_kb, load_kb


@pytest.fixture(scope="session")
def kb():
    return load_kb(None)


@pytest.fixture
def kb_with(kb, tmp_path):
    """A copy of the shipped base, in which the given tree files are replaced or added."""

    def make(**trees):
        folder = tmp_path / "kb"
        copy_kb(kb.folder, folder)
        for name, text in trees.items():
            (folder / "trees" / f"{name}.yaml").write_text(text, encoding="utf-8")
        return folder

    return make


@pytest.fixture
def model(tmp_path):
    """An Open-PSA file whose definitions start on line 3, with basic events by probability."""

    def write(definitions, **chances):
        events = "".join(
            f'<define-basic-event name="{name}"><float value="{chance}"/></define-basic-event>\n'
            for name, chance in chances.items()
        )
        path = tmp_path / "model.xml"
        path.write_text(
            f'<opsa-mef>\n<define-fault-tree name="model">\n{definitions}\n{events}'
            "</define-fault-tree>\n</opsa-mef>",
            encoding="utf-8",
        )
        return path

    return write


@pytest.fixture
def scram():
    """SCRAM's report on a file."""
    if not shutil.which("scram"):
        pytest.skip("SCRAM is not installed")

    def run(path):
        command = ["scram", "--probability", "true", "--importance", "true", path]
        return ElementTree.fromstring(subprocess.run(command, capture_output=True).stdout)

    return run
