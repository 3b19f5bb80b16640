"""The system's Firefox, through WebDriver BiDi. Playwright sends commands that Debian's does not know."""

import json
import subprocess
from contextlib import closing, contextmanager, suppress

from tests.web.serving import PATIENCE, eventually

PREFERENCES = {
    "network.dns.disabled": True,  # so it reaches nothing but the test's server
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
}
ENTER = "\ue007"


@contextmanager
def launch(program, profile, connect):
    """A headless Firefox that saves its downloads in `profile / "saved"`. `connect` opens a WebSocket."""
    (profile / "saved").mkdir()
    preferences = PREFERENCES | {"browser.download.dir": str(profile / "saved")}
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            announced = profile / "WebDriverBiDiServer.json"
            eventually(lambda: announced.exists() and announced.read_text().strip().endswith("}"))
            address = "ws://{ws_host}:{ws_port}/session".format(**json.loads(announced.read_text()))
            with closing(connect(address, timeout=PATIENCE, suppress_origin=True)) as socket:
                yield Firefox(socket, profile / "saved")
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(PATIENCE)
            process.kill()


class Firefox:
    """One tab. `errors` has what its scripts have thrown or logged."""

    def __init__(self, socket, downloads):
        self._socket, self.downloads, self.errors = socket, downloads, []
        self._ask("session.new", capabilities={})
        self._ask("session.subscribe", events=["log.entryAdded"])
        self._tab = self._ask("browsingContext.create", type="tab")["context"]
        self._ask("browsingContext.setViewport", context=self._tab, viewport={"width": 1100, "height": 700})

    def open(self, address):
        self._ask("browsingContext.navigate", context=self._tab, url=address, wait="complete")
        eventually(lambda: self.texts("#limits") != [""])

    def evaluate(self, expression):
        return json.loads(self._remote(f"(async () => JSON.stringify(await ({expression})))()")["value"])

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({selector!r})].map((each) => each.textContent)")

    def expect(self, selector, *texts):
        with suppress(AssertionError):  # for the clearer one below
            eventually(lambda: self.texts(selector) == list(texts))
        assert self.texts(selector) == list(texts)

    def place(self, selector):
        box = self.evaluate(f"document.querySelector({selector!r}).getBoundingClientRect()")
        return box["x"], box["y"], box["width"], box["height"]

    def pick(self, *paths):
        element = {"sharedId": self._remote("document.querySelector('#picker')")["sharedId"]}
        self._ask("input.setFiles", context=self._tab, element=element, files=list(map(str, paths)))

    def click(self, selector, times=1):
        x, y, width, height = self.place(selector)
        self._act("pointer", _move(x + width / 2, y + height / 2), *[_DOWN, _UP] * times)

    def drag(self, start, end):
        self._act("pointer", _move(*start), _DOWN, _move(start[0] + 9, start[1]), _move(*end), _UP)

    def scroll(self, x, y, by):
        self._act("wheel", {"type": "scroll", "x": x, "y": y, "deltaX": 0, "deltaY": by})

    def type(self, keys):
        self._act("key", *({"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")))

    def _act(self, device, *actions):
        source = {"type": device, "id": device, "actions": actions}
        self._ask("input.performActions", context=self._tab, actions=[source])

    def _remote(self, expression):
        target = {"context": self._tab}
        answer = self._ask("script.evaluate", expression=expression, target=target, awaitPromise=True)
        assert answer["type"] == "success", answer
        return answer["result"]

    def _ask(self, method, **parameters):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": parameters}))
        while (answer := json.loads(self._socket.recv()))["type"] == "event":
            self.errors.append(answer["params"]["text"])
        assert answer["type"] == "success", answer
        return answer["result"]


_DOWN, _UP = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))


def _move(x, y):
    return {"type": "pointerMove", "x": round(x), "y": round(y)}
