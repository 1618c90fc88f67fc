"""The questionnaire, on the conversation that the terminal has.

A screen's address holds the signed state before it and the reply that led to it. So a reload, a
second tap, the browser's back button and a lost connection all lead to the same screen, and the
server keeps nothing until a case is recorded.
"""

from collections.abc import Callable
from dataclasses import dataclass
from time import time

import msgspec
from itsdangerous import BadData, URLSafeSerializer
from starlette.responses import Response

from expert.base.errors import ExpertError
from expert.base.messages import Message, Value
from expert.cases.case import interview_case
from expert.context import Context
from expert.diagnosis import Diagnosis
from expert.diagnosis.conversation import Conversation, Screen, ScreenKind
from expert.diagnosis.conversation.screens import Record, Remark, Tone
from expert.diagnosis.interview import Interview
from expert.diagnosis.saved import Saved, restored, saved
from expert.live.entries import Entry
from expert.views.interview import summary_lines
from expert.web.routing import page
from expert.web.visit import Denied, Visit

_LONGEST_REPLY = 200
_CLOSING = (ScreenKind.RECORD, ScreenKind.END)
_WITH_RESULT = (ScreenKind.REPAIR, ScreenKind.MORE, *_CLOSING)

_SUBJECT = Message("page.ask.subject", "{place}: {title}")
_TAP = Message("page.ask.tap", "Try other words, or tap a button.")
_LOST = Message("page.ask.lost", "These answers can no longer be used")
_LOST_MEND = Message("page.ask.lost.mend", "Start the questions again.")


class _State(msgspec.Struct, array_like=True):
    conversation: Saved
    known: int  # How many answers came from the readings, and are not the worker's to take back.
    heard: frozenset[str] = frozenset()  # The ids of the warnings that typed words brought.


@dataclass
class _Talk:
    """The conversation, once the reply in hand has been taken."""

    conversation: Conversation
    known: int
    screen: Screen
    heard: frozenset[str] = frozenset()
    refusal: tuple[Value, ...] = ()


def show(visit: Visit, entry: Entry | None = None) -> Response:
    talk = _talk(visit, entry, visit.asked)
    screen, interview = talk.screen, talk.conversation.interview
    diagnosis = interview.diagnosis()
    has_result = screen.kind in _WITH_RESULT
    remarks = [note for note in screen.notes if isinstance(note, Remark)]
    # A danger to the stock leads every screen. A lesser caution leads only where it is new.
    news = [one.message for one in remarks if one.tone is Tone.WARNING]
    leading = [*_dangers(diagnosis, talk.heard), *news]
    lines = summary_lines(interview, visit.language) if has_result else ()
    state = _State(
        msgspec.structs.replace(saved(talk.conversation), kb=None), talk.known, talk.heard
    )
    return visit.page(
        "ask.html",
        screen=screen,
        state=_serializer(visit, entry).dumps(msgspec.to_builtins(state)),
        subject=interview.subject,
        refusal=talk.refusal,
        warnings=dict.fromkeys(map(visit.language.say, leading)),
        reminders=[one for one in diagnosis.cautions if one not in leading],
        remarks=[one for one in remarks if one.tone is not Tone.WARNING],
        can_go_back=screen.kind not in _CLOSING and _has_answers(talk),
        is_recorded=isinstance(screen.task, Record) and bool(visit.asked("recorded")),
        diagnosis=diagnosis,
        summary="\n".join(f"{line.lead}{line.text}".strip() for line in lines if line.text),
    )


def record(visit: Visit, entry: Entry | None = None) -> Response:
    """Take a reply to the closing offer. The same case, sent twice, is recorded once."""
    talk = _talk(visit, entry, visit.posted)
    if isinstance(task := talk.screen.task, Record):
        case = interview_case(
            talk.conversation.interview,
            task.faults,
            date=visit.clock.shown(time()).date().isoformat(),
            node=entry.incident.node if entry else "",
        )
        visit.service.context.cases.add_new([case])
    return visit.redirect(
        visit.here(at=visit.posted("at"), reply=visit.posted("reply")[:_LONGEST_REPLY], recorded=1)
    )


def _talk(visit: Visit, entry: Entry | None, field: Callable[[str], str]) -> _Talk:
    kb = Context(visit.service.context.cases.kb).kb  # It has learnt from the newest cases too.
    if not field("at"):
        conversation = Conversation(_begun(Interview(kb), entry, visit))
        return _Talk(conversation, len(conversation.interview.history), conversation.start())
    try:
        state = msgspec.convert(_serializer(visit, entry).loads(field("at")), _State)
        conversation = restored(state.conversation, kb)
    except BadData, ValueError:
        raise Denied(400, _LOST, _LOST_MEND) from None
    reply = field("reply")[:_LONGEST_REPLY]
    try:
        screen = conversation.reply(reply) if reply else conversation.start()
    except ExpertError as error:
        screen = conversation.start()
        # Only a reading has to be typed. Other mends speak of the terminal's numbered menus.
        mend = error.mend_message if screen.kind is ScreenKind.QUESTION else _TAP
        warning, problem = _parted(error.problem_message)
        heard = _with(state.heard, warning)
        return _Talk(conversation, state.known, screen, heard, (problem, mend))
    return _Talk(conversation, state.known, screen, _with(state.heard, screen.warning))


def _with(heard: frozenset[str], warning: Value | None) -> frozenset[str]:
    return heard | {warning.id} if isinstance(warning, Message) else heard


def _dangers(diagnosis: Diagnosis, heard: frozenset[str]) -> list[Message]:
    """What typed words told of is warned of until an answer says that it is not so."""
    told = (one for one in diagnosis.kb.warning_conditions if one.warning_message.id in heard)
    standing = (one.warning_message for one in told if diagnosis.truth(one) is not False)
    return [*standing, *diagnosis.warning_messages]


def _parted(problem: Value) -> tuple[Value | None, Value]:
    """The warning that a refusal may carry, and the rest of it."""
    if isinstance(problem, Message) and "warning" in problem.values:
        return problem.values["warning"], problem.values["problem"]
    return None, problem


def _begun(interview: Interview, entry: Entry | None, visit: Visit) -> Interview:
    """From an incident, it starts with all that the readings have answered."""
    if entry:
        incident = entry.incident
        subject = _SUBJECT(place=visit.ponds_of(incident.nodes), title=incident.title_message)
        interview.subject = visit.language.say(subject)
        interview.given = incident.equipment
        for code, level in {**incident.normal, **incident.symptoms}.items():
            interview.answer(code, level)
    return interview


def _has_answers(talk: _Talk) -> bool:
    place = talk.conversation.place
    has_begun = place.words or place.reading or (place.opened and not talk.known)
    return bool(has_begun) or len(talk.conversation.interview.history) > talk.known


def _serializer(visit: Visit, entry: Entry | None) -> URLSafeSerializer:
    return visit.access.serializer(f"ask {entry.id if entry else ''}")


ROUTES = [page("/ask", show, record)]
