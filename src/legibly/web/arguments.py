"""What a request asks for."""

import re
from urllib.parse import unquote

from starlette.requests import Request

from legibly.errors import InputError
from legibly.jobs import Options
from legibly.restore import Settings
from legibly.web.names import shown_name

_PARAMETERS = ("name", "clean", "guess", "pages", "void_signatures", "token")
_SWITCH = {"": True, "1": True, "true": True, "0": False, "false": False}


def upload_arguments(request: Request) -> tuple[str, Options]:
    """The file's name, and the options of `legibly deblur`."""
    query = request.query_params
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise InputError("Send the file itself as the body, not a form. With curl: --data-binary @FILE.")
    if unknown := [key for key in query if key not in _PARAMETERS]:
        raise InputError(f"{unknown[0]!r} is none of: {', '.join(_PARAMETERS)}.")

    def switch(key: str) -> bool:
        if (value := query.get(key, "0").lower()) not in _SWITCH:
            raise InputError(f"{key} is 1 or 0, not {value!r}.")
        return _SWITCH[value]

    return shown_name(query.get("name", "")), Options(
        Settings(clean=switch("clean"), guess=switch("guess")),
        pages=query.get("pages"),
        # Not in the address, which proxies log. Starlette decodes a header's bytes as Latin-1.
        password=unquote(request.headers.get("legibly-password", "").encode("latin-1")),
        void_signatures=switch("void_signatures"),
    )


def wait_seconds(request: Request) -> float:
    text = request.query_params.get("wait", "0")
    if not re.fullmatch(r"[0-9]{1,6}(\.[0-9]+)?", text):
        raise InputError(f"wait is a number of seconds, not {text!r}.")
    return float(text)
