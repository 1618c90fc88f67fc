"""Where a scan's results go, and in what form."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from expert.base.errors import ExpertError
from expert.base.files import refuse_overwriting, write_text
from expert.cli.options import is_for_people
from expert.cli.overwriting import spare_all_but_scans
lazy from expert.checks.catalogue import load_catalogue
lazy from expert.incidents.saved import SCAN_FORMAT
lazy from expert.ingest import Loggers, draft_site
lazy from expert.kb import KnowledgeBase
lazy from expert.kb.species import GENERAL, load_species
lazy from expert.tables import output_format, write_table
lazy from expert.views.account import account_lines
lazy from expert.views.console import note, progress, show
lazy from expert.views.report import report_page
lazy from expert.views.scan import summary_lines
lazy from expert.views.scan_digest import Digest
lazy from expert.views.scan_json import saved_scan
lazy from expert.views.scan_tables import flag_batches, incident_table

_PAGES = (".html", ".htm")


@dataclass(frozen=True)
class Outputs:
    result: Path | None  # None is standard output.
    format_name: str | None
    report: Path | None
    flags: Path | None
    site: Path | None

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.result, self.report, self.flags, self.site) if path]

    @property
    def is_summary(self) -> bool:
        return is_for_people(self.result, self.format_name)

    @property
    def _is_page(self) -> bool:
        return bool(self.result and not self.format_name and self.result.suffix.lower() in _PAGES)

    def check(self) -> None:
        """Refuse before the long work, not after it."""
        places = [path.resolve() for path in self.paths]
        for path in self.paths:
            if path == Path("-"):
                raise ExpertError("Only -o can be standard output.", mend="Name a file.")
            if places.count(path.resolve()) > 1:
                raise ExpertError("Two outputs have this name.", mend="Rename one.", file=path)
        if self.site and self.site.exists():
            mend = "Use it with --site, or choose another name."
            raise ExpertError("This file exists, and is left as it is.", mend=mend, file=self.site)
        if self.report and self.report.suffix.lower() not in _PAGES:
            mend = "End its name with .html. For a PDF, print it from a browser."
            raise ExpertError("The report is a web page.", mend=mend, file=self.report)
        for path in filter(None, (self.result, self.flags)):
            spare_all_but_scans(path)
        output_format(self.flags)
        if not self._is_page:
            output_format(self.result, self.format_name)

    def spare(self, inputs: Sequence[Path | None]) -> None:
        for path in self.paths:
            refuse_overwriting(path, inputs)

    def write(
        self, digest: Digest, loggers: Loggers, *, everything: bool
    ) -> dict[Path, ExpertError]:
        """Write all that can be written, and return what could not. The alarm is told in any case.

        Files come first: a reader of standard output, such as `head`, may end the run early.
        """
        files: list[tuple[Path | None, Callable[[Path], None]]] = [
            (self.site, partial(_write_site, digest.kb, loggers)),
            (self.flags, partial(_write_flags, digest)),
            (self.report, partial(write_report, digest, loggers)),
            (self.result, partial(self._write_result, digest, loggers, everything)),
        ]
        unwritten = {}
        for path, write in ((path, write) for path, write in files if path):
            try:
                write(path)
            except ExpertError as error:
                unwritten[path] = error
            except OSError as error:
                unwritten[path] = ExpertError(f"{error.strerror or error}.", file=path)
        if not self.result:
            self._write_result(digest, loggers, everything, None)
        if self.result or not self.is_summary:
            note("\n".join([*digest.headline, *digest.blind_sentences]))
        return unwritten

    def _write_result(
        self, digest: Digest, loggers: Loggers, everything: bool, path: Path | None
    ) -> None:
        if self.is_summary:
            show(summary_lines(digest, everything=everything), path)
        elif path and self._is_page:
            write_report(digest, loggers, path)
        elif output_format(path, self.format_name) == "json":
            write_scan(digest, path)
        else:
            write_table(incident_table(digest.scan), path, format_name=self.format_name)


def _write_site(kb: KnowledgeBase, loggers: Loggers, path: Path) -> None:
    species = [name for name in load_species(kb) if name != GENERAL]
    write_text(path, draft_site(loggers, batteries=load_catalogue(kb).batteries, species=species))


def write_report(digest: Digest, loggers: Loggers, path: Path) -> None:
    spare_all_but_scans(path)
    write_text(path, report_page(digest, account_lines(loggers, digest.language, digest.kb)))


def write_scan(digest: Digest, path: Path | None) -> None:
    SCAN_FORMAT.write(path, saved_scan(digest.scan))


def _write_flags(digest: Digest, path: Path) -> None:
    with progress("Writing flags") as advance:
        batches = flag_batches(digest.scan, advance, times_as_text=output_format(path) == "csv")
        write_table(batches, path, trusted=["time", "channel"])
