"""One request for a page: who asks, in which language, and the ways to answer."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from time import time
from urllib.parse import urlencode

from jinja2 import Environment
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from expert.base.language import ENGLISH, Language
from expert.base.messages import Message, Some, Value, joined
from expert.farm.clock import Clock
from expert.kb import KnowledgeBase
from expert.live.service import Service
from expert.views.languages import language_names, load_language, match_language
from expert.views.odds import odds
from expert.views.scan_digest import few
from expert.views.templating import templates
from expert.web.access import Access, Phone
from expert.web.credentials import bears

PHONE_COOKIE, LANGUAGE_COOKIE = "expert_phone", "expert_language"
LONGEST_NAME = 60

_COOKIE_LIFE = 400 * 24 * 3600  # Seconds. Browsers keep none for longer.


class Denied(Exception):
    """A request that gets a short page in place of the one that it asked for."""

    def __init__(self, status: int, title: Message, mend: Message) -> None:
        self.status, self.title, self.mend = status, title, mend


def not_found() -> Denied:
    title = Message("page.missing", "There is no such page")
    return Denied(404, title, Message("page.missing.mend", "Check the address, or go back."))


@dataclass
class Visit:
    """Every address in a page is relative, so that a proxy may serve them under any path."""

    request: Request
    service: Service
    access: Access
    form: FormData

    @cached_property
    def phone(self) -> Phone | None:
        return self.access.phone(self.request.cookies.get(PHONE_COOKIE, ""))

    @cached_property
    def has_access_token(self) -> bool:
        return bears(self.request, self.access.access_token)

    @property
    def is_staff(self) -> bool:
        return self.has_access_token or self.phone is not None

    @property
    def form_token(self) -> str:
        """It is bound to the link in the address, or else to the phone."""
        secret = self.request.path_params.get("link") or self.request.cookies.get(PHONE_COOKIE, "")
        return self.access.form_token(secret)

    @cached_property
    def language_code(self) -> str:
        """The phone's own choice, or else the site's language, or else the browser's."""
        request = self.request
        chosen = (self.asked("lang"), request.cookies.get(LANGUAGE_COOKIE, ""))
        browser = request.headers.get("accept-language", "").split(",")[:10]
        tags = [*chosen, self.service.context.site.language or "", *browser]
        return _matched(tuple(tag[:40] for tag in tags), self.service.context.kb)

    @cached_property
    def language(self) -> Language:
        return _loaded(self.language_code, self.service.context.kb)

    @cached_property
    def clock(self) -> Clock:
        return self.service.context.site.clock or Clock.of_computer()

    def when(self, instant: float) -> Value:
        """The time of day, with the date unless that is today's."""
        shown = self.clock.shown(instant)
        return shown.time() if shown.date() == self.clock.shown(time()).date() else shown

    def ponds_of(self, nodes: Iterable[str]) -> Some:
        return Some(tuple(self.service.context.site.ponds(nodes)))

    @property
    def root(self) -> str:
        return "../" * (self.request.scope["path"].count("/") - 1) or "./"

    def url(self, path: str = "", **query: str | int | None) -> str:
        """The address of a page, whose path is given without its first slash."""
        return self.root + path + _query(query.items())

    def here(self, **changes: str | int | None) -> str:
        """This page's address with other values in its query."""
        changes = {"lang": None, **changes}
        kept = (pair for pair in self.request.query_params.multi_items() if pair[0] not in changes)
        return _query([*kept, *changes.items()]) or "?"

    def asked(self, name: str) -> str:
        """A value of the query; empty if there is none."""
        return self.request.query_params.get(name, "").strip()

    def posted(self, name: str) -> str:
        """A text field of the form; empty if there is none."""
        value = self.form.get(name)
        return value.strip() if isinstance(value, str) else ""

    def page(self, template: str, status: int = 200, /, **values: object) -> Response:
        html = (
            _templates(self.language)
            .get_template(template)
            .render(visit=self, languages=_names(self.service.context.kb), **values)
        )
        response = HTMLResponse(html, status)
        if self.asked("lang"):
            self.remember(response, LANGUAGE_COOKIE, self.language_code)
        return response

    def redirect(self, url: str) -> Response:
        """After a form is taken, so that a reload does not send it again."""
        return RedirectResponse(url, 303)

    def remember(self, response: Response, name: str, value: str) -> None:
        is_secure = self.request.scope["scheme"] == "https"
        response.set_cookie(name, value, _COOKIE_LIFE, secure=is_secure, httponly=True)


def one_line(text: str) -> str:
    """A name as it is stored: on one line, and short."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())[:LONGEST_NAME]


def prepare_pages(service: Service) -> None:
    """Compile the templates in the farm's language, so that no visitor has to wait for that."""
    kb = service.context.kb
    _names(kb)
    environment = _templates(_loaded(_matched((service.context.site.language or "",), kb), kb))
    for name in environment.list_templates(["html"]):
        environment.get_template(name)


# The catalogues are looked for on the disk once, and not at every request.
_loaded, _names = cache(load_language), cache(language_names)


@lru_cache(maxsize=256)
def _matched(tags: tuple[str, ...], kb: KnowledgeBase) -> str:
    return match_language(tags, kb) or ENGLISH.code


@cache
def _templates(language: Language) -> Environment:
    environment = templates(language, "expert.web")
    environment.globals.update(few=few, joined=joined, odds=odds)
    return environment


def _query(pairs: Iterable[tuple[str, str | int | None]]) -> str:
    given = [(name, value) for name, value in pairs if value is not None]
    return f"?{urlencode(given)}" if given else ""
