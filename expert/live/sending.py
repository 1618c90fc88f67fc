"""Hands alerts to Apprise, each in its recipient's language. No URL reaches a log or an error."""

import logging
import os
from collections.abc import Sequence

lazy import apprise
lazy import requests

from expert.base.errors import ExpertError
from expert.farm.alerting import Address, Recipient
from expert.farm.site import Site
from expert.kb import KnowledgeBase
from expert.views.alerts import Alert, Letter, Link, brief, letter
from expert.views.languages import choose_language

PATIENCE = 10  # Seconds for a heartbeat's answer.

# These libraries' logs may quote a URL's path, or a service's reply, and with them a token.
for _library in ("apprise", "urllib3"):
    logging.getLogger(_library).setLevel(logging.CRITICAL + 1)


class Messenger:
    """The way to one recipient."""

    def __init__(self, recipient: Recipient, site: Site, kb: KnowledgeBase) -> None:
        self._language = choose_language(recipient.language, site.language, kb)
        self._services = apprise.Apprise()
        if not self._services.add(_url(recipient.address)):
            raise _mistake(
                recipient.address,
                "Apprise does not know this alert's URL.",
                "Write it as Apprise's documents do, such as tgram://TOKEN/CHAT.",
            )
        self.name = ", ".join(str(service.service_name) for service in self._services)
        self._room = min(service.body_maxlen or 1_000_000 for service in self._services)

    def fits(self, alerts: Sequence[Alert], link: Link) -> bool:
        """Whether the service has room for the whole of these in one message."""
        return self._has_room_for(letter(alerts, self._language, link))

    def _has_room_for(self, whole: Letter) -> bool:
        return len(str(whole)) < self._room

    def send(self, alerts: Sequence[Alert], link: Link) -> bool:
        """Send these as one message, and return whether the service took it."""
        title, body = whole = letter(alerts, self._language, link)
        if not self._has_room_for(whole):
            title, body = "", brief(alerts, self._language, link, self._room)
        kinds = apprise.NotifyType
        is_over = all(alert.event == "ended" for alert in alerts)
        kind = kinds.SUCCESS if is_over else kinds.INFO
        return bool(
            self._services.notify(
                body or title,
                title,
                kinds.FAILURE if any(alert.is_urgent for alert in alerts) else kind,
                body_format=apprise.NotifyFormat.TEXT,
            )
        )


class Heartbeat:
    """A URL that is fetched while all is well, so that its watcher can tell when it is not."""

    def __init__(self, address: Address) -> None:
        self._url = _url(address)
        if not self._url.startswith(("http://", "https://")):
            mend = "Write it like https://watcher.example/ping."
            raise _mistake(address, "The heartbeat is not a web address.", mend)

    def beat(self) -> bool:
        try:
            with requests.get(self._url, timeout=PATIENCE, stream=True) as answer:
                return answer.ok
        except requests.RequestException, ValueError:
            return False


def _url(address: Address) -> str:
    if url := address.url or os.environ.get(address.variable, "").strip():
        return url
    # Someone may have put the URL itself where its variable's name belongs.
    name = f" {address.variable}" if address.variable.isidentifier() else " that is named here"
    raise _mistake(address, f"The variable{name} is not set.", "Set it to the URL.")


def _mistake(address: Address, problem: str, mend: str) -> ExpertError:
    return ExpertError(problem, mend=mend, file=address.file, line=address.line)
