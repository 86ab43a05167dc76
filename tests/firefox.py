"""The system's Firefox, driven through Marionette, since Playwright needs a build of its own."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest

from tests.sandbox import eventually

ENTER, ESCAPE = "\ue007", "\ue00c"


@contextmanager
def firefox(profile):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("firefox is not on PATH")
    (profile / "user.js").write_text('user_pref("marionette.port", 0);\n')
    argv = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(argv, env=os.environ | {"HOME": str(profile)}, **quiet) as process:
        try:
            told = profile / "MarionetteActivePort"
            port = int(eventually(lambda: told.exists() and told.read_text(), seconds=120))
            with socket.create_connection(("127.0.0.1", port), timeout=120) as connection:
                yield Firefox(connection.makefile("rwb"))
        finally:
            process.terminate()


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self.send("NewSession")

    def send(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, error["message"]
        return result.get("value") if isinstance(result, dict) else result

    def _receive(self):
        length = b""
        while (digit := self._stream.read(1)).isdigit():
            length += digit
        return json.loads(self._stream.read(int(length)))

    def evaluate(self, expression, *args):
        return self.send("ExecuteScript", script=f"return {expression}", args=args)

    def find(self, selector):
        return eventually(lambda: self.evaluate("document.querySelector(arguments[0])", selector))

    def shows(self, words):
        """Waits for them, and until the page is ready for a ruling."""
        eventually(lambda: words in (self.evaluate("document.body?.innerText") or ""))
        self.find("main:not([aria-busy])")

    def click(self, selector, times=1):
        target = self.find(selector)
        self.evaluate("arguments[0].scrollIntoView({block: 'nearest'})", target)
        move = {"type": "pointerMove", "origin": target, "x": 0, "y": 0}
        click = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._perform("pointer", [move, *click * times])

    def type(self, keys):
        self._perform("key", [{"type": t, "value": k} for k in keys for t in ("keyDown", "keyUp")])

    def _perform(self, device, actions):
        self.send("PerformActions", actions=[{"type": device, "id": device, "actions": actions}])
