"""Who may talk to the server, and what a browser may do with its answers."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOCAL_HOSTS = ("127.0.0.1", "localhost", "::1")

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",  # or a result would outlive its expiry in the browser's cache
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Without a token, only this machine's own names are answered. With one, any name is, given the token.

    Either check defeats DNS rebinding, in which a web site points its own name at this machine. Checking the
    Origin header stops requests from all other sites.
    """

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request = Request(scope)
        refusal = self._refusal(request)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if self._is_token(request.query_params.get("token", "")):
                    headers["Set-Cookie"] = (
                        f"{_cookie_name(scope)}={self.token}; Path=/; HttpOnly; SameSite=Lax"
                    )
            await send(message)

        await (refusal or self.app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        if origin is not None and origin not in (f"http://{host}", f"https://{host}"):
            return PlainTextResponse("Legibly answers only its own page.", 403)
        if self.token is None:
            name, _, port = host.rpartition(":")
            if (name if port.isdigit() else host).strip("[]") in LOCAL_HOSTS:
                return None
            return PlainTextResponse("Open Legibly as 127.0.0.1 or localhost.", 403)
        offered = (
            request.query_params.get("token", ""),
            request.cookies.get(_cookie_name(request.scope), ""),
            request.headers.get("authorization", "").removeprefix("Bearer "),
        )
        if any(map(self._is_token, offered)):
            return None
        message = "Open the address that Legibly printed when it started, with its token."
        return PlainTextResponse(message, 401, {"WWW-Authenticate": "Bearer"})

    def _is_token(self, offered: str) -> bool:
        return self.token is not None and secrets.compare_digest(offered.encode(), self.token.encode())


def _cookie_name(scope: Scope) -> str:
    """Browsers share cookies between ports, so two servers on one machine need a name each."""
    return f"legibly-{scope['server'][1]}"
