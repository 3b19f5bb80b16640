"""A real server on a thread, and a client for it."""

import http.client
import io
import json
import threading
import time
from contextlib import closing
from dataclasses import dataclass
from urllib.parse import urlencode, urlsplit

import numpy as np
from PIL import Image

from legibly.files.lines import Word
from tests.files.samples import text_page

SAMPLE_TEXT = "Invoice 4711\n<b>Total</b> due"  # as `read_sample` finds it
PATIENCE = 30  # seconds; only a failing test waits this long


def encoded(*pages, format="PNG", **options):
    first, *rest = pages or [text_page()]
    first.save(buffer := io.BytesIO(), format, save_all=bool(rest), append_images=rest, **options)
    return buffer.getvalue()


def pixels(data):
    return np.asarray(Image.open(io.BytesIO(data)))


def read_sample(*_):
    def word(text, left, top, right, bottom):
        return Word(text, ((left, top), (right, top), (right, bottom), (left, bottom)))

    return [
        [word("Invoice", 4, 24, 50, 37), word("4711", 54, 24, 86, 37)],
        [word("<b>Total</b>", 4, 42, 36, 55), word("due", 40, 42, 64, 55)],
    ]


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        assert self.status < 300, self.text
        return json.loads(self.body)


class Client:
    def __init__(self, address, stop=None):
        self.address, self.host, self.port = address, urlsplit(address).netloc, urlsplit(address).port
        self.stop = stop  # stops the server

    def connect(self):
        return closing(http.client.HTTPConnection(self.host, timeout=PATIENCE))

    def ask(self, method, path, body=None, headers=(), **query):
        with self.connect() as connection:
            connection.request(method, f"{path}?{urlencode(query, doseq=True)}", body, dict(headers))
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())

    def get(self, path, **query):
        return self.ask("GET", path, **query)

    def submit(self, body, **query):
        """The job's address."""
        return "/jobs/" + self.ask("POST", "/jobs", body, **query).json["id"]

    def finish(self, body, **query):
        """The job's address, and its last status."""
        job = self.submit(body, **query)
        return job, self.get(job, wait=PATIENCE).json


class Gate:
    """Holds each page in the network until it is let through."""

    def __init__(self, restore):
        self.restore, self.arrived, self._passes = restore, 0, threading.Semaphore(0)

    def __call__(self, *arguments):
        self.arrived += 1
        assert self._passes.acquire(timeout=PATIENCE)
        return self.restore(*arguments)

    def let_through(self, pages=1000):
        self._passes.release(pages)
