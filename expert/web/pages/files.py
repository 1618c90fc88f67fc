"""Uploading logger files or a table of symptoms, and what comes of them."""

from concurrent.futures import BrokenExecutor

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.responses import FileResponse, Response

from expert.base.messages import Message
from expert.farm.site import DATE_ORDERS
from expert.web.headers import REPORT_POLICY
from expert.web.pages.meanings import meanings, symptom_meanings
from expert.web.routing import page
from expert.web.upload_jobs import Job, Kind
from expert.web.uploads import MOST_BYTES, MOST_FILES, Upload, Uploads
from expert.web.visit import Denied, Visit

_NO_FILE = Message("page.upload.none", "No file was chosen")
_GONE = Message("page.upload.gone", "These files are no longer kept")
_AGAIN = Message("page.upload.again", "Go back, and choose the files again.")
_TOO_MUCH = Message("page.upload.too_much", "These files are too much for this computer")
_FEWER = Message("page.upload.fewer", "Send fewer or smaller files.")


def upload_form(visit: Visit) -> Response:
    return visit.page("upload.html", megabytes=MOST_BYTES // 10**6)


def upload(visit: Visit) -> Response:
    given = visit.form.getlist("files")
    if not (files := [one for one in given if isinstance(one, UploadFile) and one.filename]):
        raise Denied(400, _NO_FILE, _AGAIN)
    kind: Kind = "symptoms" if visit.posted("kind") == "symptoms" else "logs"
    return visit.redirect(visit.url(f"upload/{_uploads(visit).add(kind, files).id}/"))


async def outcome(visit: Visit) -> Response:
    """What the user says of doubtful columns is in the address, so that it can be changed."""
    upload, kb, query = _upload(visit), visit.service.context.kb, visit.request.query_params
    uses = meanings(kb, with_time=True) if upload.kind == "logs" else symptom_meanings(kb)
    pairs = zip(query.getlist("column"), query.getlist("use"), strict=False)
    job = Job(
        upload.kind,
        upload.files,
        upload.output,
        kb_folder=None if kb.is_builtin else kb.folder,
        site=visit.service.context.site,
        model=visit.service.context.model,
        language=visit.language_code,
        columns={column: use for column, use in pairs if use in uses},
        date_order=visit.asked("dates") if visit.asked("dates") in DATE_ORDERS else None,
    )
    try:
        found = await _uploads(visit).outcome(upload, job)
    except TimeoutError, BrokenExecutor, MemoryError:
        raise Denied(413, _TOO_MUCH, _FEWER) from None
    values = {"job": job, "outcome": found, "uses": uses, "kb": kb}
    return await run_in_threadpool(lambda: visit.page("outcome.html", **values))


def output(visit: Visit) -> Response:
    upload = _upload(visit)
    if not (upload.outcome and upload.outcome.is_written):
        return visit.redirect("./")
    if upload.kind == "symptoms":
        return FileResponse(upload.output, filename=upload.output.name)
    return FileResponse(upload.output, headers={"content-security-policy": REPORT_POLICY})


def _uploads(visit: Visit) -> Uploads:
    uploads: Uploads = visit.request.app.state.uploads
    return uploads


def _upload(visit: Visit) -> Upload:
    if upload := _uploads(visit).get(visit.request.path_params["upload"]):
        return upload
    raise Denied(404, _GONE, _AGAIN)


ROUTES = [
    page("/upload", upload_form, upload, most_bytes=MOST_BYTES, most_files=MOST_FILES),
    page("/upload/{upload}/", outcome),
    page("/upload/{upload}/result", output),
]
