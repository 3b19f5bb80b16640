"""The HTTP endpoints. An error is a status code and one sentence of plain text."""

import asyncio
import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from dataclasses import asdict
from typing import Any

from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from legibly import __version__
from legibly.errors import LegiblyError
from legibly.files.formats import FORMATS
from legibly.files.lines import text_of
from legibly.files.preview import preview
from legibly.network import Model
from legibly.restore import Progress
from legibly.web.archive import zipped
from legibly.web.arguments import redo_options, upload_arguments, wait_seconds
from legibly.web.guard import Guard
from legibly.web.job import Job
from legibly.web.limits import Limits
from legibly.web.queue import Queue
from legibly.web.text import read_lines

mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which no browser runs


def create_app(model: Model, limits: Limits, token: str | None) -> Starlette:
    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[dict[str, object]]:
        with closing(Queue(model, limits)) as queue:
            yield {"queue": queue, "preview_lock": asyncio.Lock(), "text_lock": asyncio.Lock()}

    routes = [
        Route("/about", about),
        Route("/deblur", deblur, methods=["POST"]),
        Route("/jobs", submit, methods=["POST"]),
        Route("/jobs/{id}", status),
        Route("/jobs/{id}", remove, methods=["DELETE"]),
        Route("/jobs/{id}/redo", redo, methods=["POST"]),
        Route("/jobs/{id}/keep", keep, methods=["POST"]),
        Route("/jobs/{id}/result", result),
        Route("/jobs/{id}/text/{page:int}", text),
        Route("/jobs/{id}/{side}/{page:int}", picture),
        Route("/archive", archive),
        Mount("/", StaticFiles(packages=[("legibly.web", "static")], html=True)),
    ]
    return Starlette(
        routes=routes,
        middleware=[Middleware(Guard, token)],
        exception_handlers={LegiblyError: _bad_request, ClientDisconnect: _bad_request},
        lifespan=lifespan,
    )


async def about(request: Request) -> Response:
    suffixes = [suffix for format in FORMATS for suffix in format.suffixes]
    return JSONResponse({"version": __version__, "suffixes": suffixes, **asdict(request.state.queue.limits)})


async def deblur(request: Request) -> Response:
    """Restore the uploaded file, answer with the result, and delete both."""
    job = await _upload(request)
    await _wait_for_job(request, job, None)

    async def forget() -> None:
        request.state.queue.remove(job)

    if job.state != "done":
        await forget()
        raise HTTPException(422, job.status().get("error"))
    return _download(job, BackgroundTask(forget))


async def submit(request: Request) -> Response:
    return _accepted(await _upload(request))


async def redo(request: Request) -> Response:
    earlier = request.state.queue[request.path_params["id"]]
    return _accepted(await request.state.queue.redo(earlier, redo_options(request, earlier)))


async def keep(request: Request) -> Response:
    """Restart the time until the job's batch is deleted."""
    job = request.state.queue[request.path_params["id"]]
    request.state.queue.restart_expiry(job.batch)
    return JSONResponse(job.status())


async def status(request: Request) -> Response:
    queue, id = request.state.queue, request.path_params["id"]
    await _wait_for_job(request, queue[id], wait_seconds(request))
    return JSONResponse(queue[id].status())


async def remove(request: Request) -> Response:
    queue = request.state.queue
    queue.remove(queue[request.path_params["id"]])
    return Response(status_code=204)


async def result(request: Request) -> Response:
    return _download(_successful_job(request, request.path_params["id"]))


async def picture(request: Request) -> Response:
    """A JPEG preview of one page, before or after."""
    job, number = _successful_job(request, request.path_params["id"]), request.path_params["page"]
    path = {"before": job.input, "after": job.output}.get(request.path_params["side"])
    if not (path and 1 <= number <= job.pages_done):
        raise HTTPException(404, f"{job.name} has no such page.")
    async with request.state.preview_lock:  # one page at a time bounds the memory
        if await request.is_disconnected():  # the user has already turned to another page
            raise ClientDisconnect
        shown = await run_in_threadpool(preview, path, number - 1, job.options.password, job.name)
    size = " ".join(map(str, shown.size))
    return Response(shown.jpeg, media_type="image/jpeg", headers={"Legibly-Page-Size": size})


async def text(request: Request) -> Response:
    """The text of one page. It is read on the first request."""
    job, number = _successful_job(request, request.path_params["id"]), request.path_params["page"]
    if not (job.result and 1 <= number <= job.pages_done):
        raise HTTPException(404, f"{job.name} has no such page.")
    if job.options.searchable:
        raise HTTPException(409, f"The text of {job.name} is in its searchable PDF.")
    if number not in job.lines:
        disconnected = asyncio.create_task(_wait_for_disconnect(request))
        page = job.result.pages[number - 1]
        progress = Progress(cancelled=lambda: disconnected.done() or job.cancelled)
        try:
            async with request.state.text_lock:  # a lock of its own, so that no picture waits for it
                progress.check()
                job.lines[number] = await run_in_threadpool(
                    read_lines, job, page, request.state.queue.model, progress
                )
        finally:
            disconnected.cancel()
    lines = job.lines[number]
    return JSONResponse({"text": text_of(lines), "lines": [asdict(line) for line in lines]})


async def archive(request: Request) -> Response:
    jobs = [_successful_job(request, id) for id in dict.fromkeys(request.query_params.getlist("job"))]
    if not jobs:
        raise HTTPException(400, "Name the jobs, as in /archive?job=ID&job=ID.")
    headers = {"Content-Disposition": 'attachment; filename="legibly.zip"'}
    return StreamingResponse(zipped(jobs), media_type="application/zip", headers=headers)


async def _upload(request: Request) -> Job:
    announced = int(request.headers.get("content-length", 0))
    return await request.state.queue.add(*upload_arguments(request), request.stream(), announced)


async def _wait_for_job(request: Request, job: Job, seconds: float | None) -> None:
    """Wait until the job ends or is cancelled, the time is up, or the client disconnects."""
    disconnected = asyncio.create_task(_wait_for_disconnect(request))
    either: list[asyncio.Future[Any]] = [job.future, disconnected]
    await asyncio.wait(either, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    disconnected.cancel()


async def _wait_for_disconnect(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


def _accepted(job: Job) -> Response:
    return JSONResponse(job.status(), 202, {"Location": f"/jobs/{job.id}"})


def _successful_job(request: Request, id: str) -> Job:
    job: Job = request.state.queue[id]
    if job.state != "done":
        raise HTTPException(409, job.status().get("error", f"{job.name} is not finished yet."))
    return job


def _download(job: Job, afterwards: BackgroundTask | None = None) -> Response:
    headers = {"Legibly-Verdict": job.status()["verdict"]}
    return FileResponse(job.output, headers=headers, filename=job.result_name, background=afterwards)


async def _bad_request(request: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error), 400)
