"""Large and lopsided inputs get an answer or a refusal, in proportion to their size."""

import xlsxwriter

from expert.kb import load_kb

SOFTWARE = "trees/software.yaml"


def with_gates(own_kb, gates):
    (own_kb.folder / SOFTWARE).write_text("fault: software_fault\nor:\n" + "".join(gates))


def test_every_one_of_many_unknown_names_is_reported(expert, own_kb):
    with_gates(own_kb, (f"  - id: gate_{n}\n    or: [gat_{n}]\n" for n in range(800)))
    message = expert("check", own_kb.folder, code=2).stderr
    assert message.count("Unknown name") == 800
    assert "Unknown name 'gat_17'. Did you mean 'gate_17'?" in message


def test_a_long_chain_of_gates_is_compiled(own_kb):
    link = "  - id: g{}\n    and: [{}, X3: low, or: [X4: low, X4: high]]\n"
    with_gates(own_kb, (link.format(n, f"g{n - 1}" if n else "offline") for n in range(1500)))
    assert sum(rule.fault == "software_fault" for rule in load_kb(own_kb.folder).rules) == 2


def test_a_vote_too_large_to_solve_is_refused(expert, tmp_path):
    inputs = "".join(f'<event name="e{n}"/>' for n in range(3000))
    (path := tmp_path / "vote.xml").write_text(
        f'<opsa-mef><define-gate name="top"><atleast min="1500">{inputs}</atleast></define-gate>'
        f"{inputs.replace('<event', '<define-basic-event')}</opsa-mef>"
    )
    assert "limit of 2,000,000 nodes" in expert("analyze", path, code=2).stderr


def test_a_stray_cell_far_down_a_sheet_is_refused(expert, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "stray.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["offline", "yes"])
        sheet.write("AU1048576", "x")
    assert "stray cells" in expert("diagnose", tmp_path / "stray.xlsx", code=2).stderr


def test_a_fault_in_no_tree_does_not_stop_the_overview(expert, own_kb):
    own_kb.append("knowledge/faults.yaml", "  new_fault:\n    code: Y99\n")
    assert "Any fault" in expert("draw", "overview", "--kb", own_kb.folder).stdout
