"""An interview as a file. Answers are kept as typed, so they outlive edits to the base."""

import json
from pathlib import Path

from expert.diagnosis.interview import Answer, Attempt, Interview, Repair
from expert.errors import ExpertError
from expert.files import read_versioned_json, write_text
from expert.kb import KnowledgeBase

FORMAT = "pond-expert interview"
FORMAT_VERSION = 1
MAX_BYTES = 1_000_000


def save_interview(interview: Interview, path: Path) -> None:
    """Write the interview. Only another interview is ever replaced."""
    if path.is_file() and path.stat().st_size:
        try:
            read_versioned_json(path, FORMAT, FORMAT_VERSION, max_bytes=MAX_BYTES)
        except ExpertError:
            problem = "This file exists, and is not an interview."
            raise ExpertError(problem, mend="Choose another name.", file=path) from None
    stored = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "subject": interview.subject,
        "history": [_record(event) for event in interview.history],
    }
    write_text(path, json.dumps(stored, indent=1, ensure_ascii=False) + "\n")


def load_interview(path: Path, kb: KnowledgeBase | None = None) -> Interview:
    stored = read_versioned_json(path, FORMAT, FORMAT_VERSION, max_bytes=MAX_BYTES)
    interview = Interview(kb)
    try:
        interview.subject = str(stored["subject"])
        for event in stored["history"]:
            if "symptom" in event:
                interview.answer(interview.kb.symptom(event["symptom"]).code, event["answer"])
            else:
                repair = Repair(interview.kb.fault(event["fault"]), str(event["step"]))
                interview.report(repair, {True: True, False: False, None: None}[event["helped"]])
    except ExpertError as error:
        mend = "Use --kb with the knowledge base that it was made with."
        raise ExpertError(error.problem, mend=mend, file=path) from None
    except (KeyError, TypeError, AttributeError):
        raise ExpertError("The interview is damaged.", mend="Start a new one.", file=path) from None
    return interview


def _record(event: Answer | Attempt) -> dict[str, object]:
    if isinstance(event, Answer):
        return {"symptom": event.symptom.name, "answer": event.typed or None}
    return {"fault": event.repair.fault.name, "step": event.repair.step, "helped": event.helped}
