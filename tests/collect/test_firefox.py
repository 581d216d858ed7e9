"""Dragging in Debian's Firefox, which Playwright cannot drive, through its Marionette protocol."""

import json
import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest
from collect.studies import Judge, free_port, listening, ranking_study, serve
from waiting import PATIENCE, until

from rejudge._io.study_answers import read_study_database

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
ESCAPE = "\ue00c"


class Marionette:
    """Each message is its length, a colon, and JSON."""

    def __init__(self, stream):
        self.stream = stream
        self._receive()
        self.send("NewSession", capabilities={})

    def _receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def send(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self._receive()
        assert error is None, error
        return result.get("value") if isinstance(result, dict) else result

    def evaluate(self, expression):
        return self.send("ExecuteScript", script=f"return {expression}", args=[])

    def names(self):
        return self.evaluate("[...document.querySelectorAll('.name')].map(e => e.textContent)")

    def move_to(self, selector):
        box = self.evaluate(f"document.querySelector('{selector}').getBoundingClientRect()")
        x, y = int(box["x"] + box["width"] / 2), int(box["y"] + box["height"] / 2)
        return {"type": "pointerMove", "x": x, "y": y, "duration": 100}

    def mouse(self, *steps):
        actions = [{"type": s, "button": 0} if isinstance(s, str) else s for s in steps]
        self.send("PerformActions", actions=[{"type": "pointer", "id": "m", "actions": actions}])

    def press(self, key):
        actions = [{"type": kind, "value": key} for kind in ("keyDown", "keyUp")]
        self.send("PerformActions", actions=[{"type": "key", "id": "k", "actions": actions}])


@contextmanager
def firefox(profile):
    port = free_port()
    preferences = {
        "marionette.port": port,
        "ui.prefersReducedMotion": 1,
        # Without names it still reaches loopback, but none of its maker's services.
        "network.dns.disabled": True,
        "network.proxy.type": 0,
        "network.captive-portal-service.enabled": False,
        "network.connectivity-service.enabled": False,
        "dom.ipc.processPrelaunch.enabled": False,
    }
    profile.mkdir()
    lines = (
        f"user_pref({json.dumps(key)}, {json.dumps(value)});" for key, value in preferences.items()
    )
    (profile / "user.js").write_text("\n".join(lines))
    command = [FIREFOX, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with (
        listening(command, port, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL),
        socket.create_connection(("127.0.0.1", port), timeout=PATIENCE) as connection,
        connection.makefile("rwb") as stream,
    ):
        yield Marionette(stream)


@pytest.mark.skipif(not FIREFOX, reason="This needs Firefox (Debian: apt-get install firefox-esr).")
def test_items_are_dragged_in_firefox(tmp_path, http):
    def row(place, part=".name"):
        return browser.move_to(f"li:nth-child({place}) {part}")

    with serve(ranking_study(tmp_path)) as server, firefox(tmp_path / "profile") as browser:
        browser.send("Navigate", url=Judge.join(http, server.shared).link)
        a, b, c, d = browser.names()
        browser.mouse(row(1), "pointerDown", row(3), "pointerUp")
        assert browser.names() == [b, c, a, d]
        browser.mouse(row(4, ".handle"), "pointerDown", row(1, ".handle"), "pointerUp")
        assert browser.names() == [d, b, c, a]

        browser.mouse(row(1), "pointerDown", row(4))
        assert browser.evaluate("document.querySelectorAll('.lifted').length") == 1
        browser.press(ESCAPE)
        browser.mouse("pointerUp")
        assert browser.names() == [d, b, c, a]
        assert browser.evaluate("getSelection().toString()") == ""

        browser.mouse(row(1, ".down"), *["pointerDown", "pointerUp"] * 2)
        assert browser.names() == [b, c, d, a]
        browser.mouse(browser.move_to("#send"), "pointerDown", "pointerUp")
        until(lambda: read_study_database(server.database).frame.height)
    assert read_study_database(server.database).frame["item"].to_list() == [b, c, d, a]
