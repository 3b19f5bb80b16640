"""Parsing and checking the parameters of a request."""

import re
import secrets
from dataclasses import replace
from urllib.parse import unquote

from starlette.requests import Request

from legibly.errors import InputError
from legibly.jobs import Options
from legibly.jobs.options import parse_region
from legibly.restore import RestoreSettings
from legibly.web.job import Job
from legibly.web.names import shown_name

_OPTIONS = ("clean", "guess", "region", "pages", "searchable", "void_signatures", "token")
_FLAG_VALUES = {"": True, "1": True, "true": True, "0": False, "false": False}


def upload_arguments(request: Request) -> tuple[str, Options, str]:
    """The file's name, the options of `legibly deblur`, and the batch."""
    query = request.query_params
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise InputError("Send the file itself as the body, not a form. With curl: --data-binary @FILE.")
    options = _options(request, ("name", "batch", *_OPTIONS))
    batch = query.get("batch", secrets.token_hex(16))
    # A batch is a group of jobs that expire together.
    # Its name is long, so that two callers do not keep each other's files alive by choosing the same word.
    if not re.fullmatch(r"[0-9A-Za-z-]{16,64}", batch):
        raise InputError("batch is 16 to 64 random letters, digits and hyphens.")
    return shown_name(query.get("name", "")), options, batch


def redo_options(request: Request, earlier: Job) -> Options:
    """Only the password carries over, so that a browser need not store it."""
    options = _options(request, _OPTIONS)
    return replace(options, password=options.password or earlier.options.password)


def _options(request: Request, parameters: tuple[str, ...]) -> Options:
    query = request.query_params
    if unknown := [key for key in query if key not in parameters]:
        raise InputError(f"{unknown[0]!r} is none of: {', '.join(parameters)}.")

    def flag(key: str) -> bool:
        if (value := query.get(key, "0").lower()) not in _FLAG_VALUES:
            raise InputError(f"{key} is 1 or 0, not {value!r}.")
        return _FLAG_VALUES[value]

    regions = tuple(map(parse_region, query.getlist("region")))
    return Options(
        RestoreSettings(clean=flag("clean"), guess=flag("guess"), regions=regions),
        pages=query.get("pages"),
        # Not in the address, which proxies log. Starlette decodes a header's bytes as Latin-1.
        password=unquote(request.headers.get("legibly-password", "").encode("latin-1")),
        void_signatures=flag("void_signatures"),
        searchable=flag("searchable"),
    )


def wait_seconds(request: Request) -> float:
    text = request.query_params.get("wait", "0")
    if not re.fullmatch(r"[0-9]{1,6}(\.[0-9]+)?", text):
        raise InputError(f"wait is a number of seconds, not {text!r}.")
    return float(text)
