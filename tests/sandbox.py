"""A scratch machine for one test: its own HOME and Engram home, and the real commands."""

import http.client
import json
import os
import pty
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from buffer import client, launch
from buffer.home import Home
from buffer.observation import draft
from buffer.save import save
from engram import connection

BIN = Path(sys.executable).parent
REPOSITORY = Path(__file__).parent.parent
WORDS_ONLY = '[embedding]\nmodel = "none"\n'


def shared_data(*parts):
    """A path in the data that lies beside the repository. Skips the test where it is absent."""
    path = REPOSITORY.parent.joinpath("shared", *parts)
    if not path.exists():
        pytest.skip(f"../shared/{'/'.join(parts)} is not here")
    return path


def eventually(condition, seconds=30):
    """The first true value of `condition`. The limit guards against a hang; it times nothing."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.03)
    return value


def texts(answer):
    return [hit["text"] for hit in answer["hits"]]


class Sandbox:
    def __init__(self, folder, config=WORDS_ONLY):
        self.folder = folder
        self.path = folder / "engram"
        self.home = Home(self.path)
        self.env = {"ENGRAM_HOME": str(self.path)}
        self.path.mkdir(mode=0o700, parents=True)
        self.configure(config)

    def configure(self, config):
        (self.path / "config.toml").write_text(config)

    def run(self, *argv, code=0, stdin="", cwd=None, env=None):
        """Run a command with pipes, and check its exit code unless `code` is None."""
        done = subprocess.run(
            [str(word) for word in argv],
            input=stdin if isinstance(stdin, bytes) else stdin.encode(),
            capture_output=True,
            cwd=cwd or self.folder,
            env=os.environ | self.env | (env or {}),
            timeout=240,
        )
        done.stdout, done.stderr = (b.decode(errors="replace") for b in (done.stdout, done.stderr))
        assert code in (None, done.returncode), (
            f"exit {done.returncode}: {done.stderr}{done.stdout}"
        )
        return done

    def engram(self, *argv, **options):
        return self.run("engram", *argv, **options)

    def json(self, *argv, **options):
        return json.loads(self.engram(*argv, "--json", **options).stdout)

    def emit(self, *argv, **options):
        return json.loads(self.run("emit", "--json", *argv, **options).stdout)

    def search(self, query, *argv, **options):
        return json.loads(self.engram("search", "--json", *argv, "--", query, **options).stdout)

    def call(self, operation, *, person=False, **params):
        """An operation over the socket, without the cost of a process."""
        return connection.call(self.home, operation, params, person=person, timeout=240)

    def save(self, *memories, **writer):
        """Save texts, or dicts of fields, through the safe save."""
        fields = [{"text": each} if isinstance(each, str) else each for each in memories]
        return save(self.home, [draft(each, self.home, source="test", **writer) for each in fields])

    def at_terminal(self, *argv, keys=(), cwd=None, env=None):
        """Run a command as a person would. `keys` are pairs: what to wait for, what to type."""
        ours, theirs = pty.openpty()
        process = subprocess.Popen(
            [str(word) for word in argv],
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            cwd=cwd or self.folder,
            env=os.environ | self.env | (env or {}),
        )
        os.close(theirs)
        shown, answered, keys = b"", 0, list(keys)
        try:
            while select.select([ours], [], [], 60)[0]:
                shown += os.read(ours, 65536)
                if keys and keys[0][0].encode() in shown[answered:]:
                    answered = len(shown)
                    os.write(ours, keys.pop(0)[1].encode())
            process.kill()
        except OSError:  # the terminal closed
            pass
        finally:
            os.close(ours)
        return subprocess.CompletedProcess(argv, process.wait(), shown.decode())

    def emit_as_person(self, *argv, **options):
        return json.loads(self.at_terminal("emit", "--json", *argv, **options).stdout)

    def start(self):
        launch.start(self.home)
        return client.call(self.home, "ping")["pid"]

    def clock_off_by(self, offset):
        """Variables for programs whose clock is wrong. A later call moves the running ones too."""
        library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
        if not library:
            pytest.skip("libfaketime is not installed")
        (self.folder / "offset.new").write_text(offset)
        (self.folder / "offset.new").replace(self.folder / "offset")
        return {
            "LD_PRELOAD": str(library),
            "FAKETIME_TIMESTAMP_FILE": str(self.folder / "offset"),
            "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "FAKETIME_FORCE_MONOTONIC_FIX": "0",  # or timed waits spin
        }

    def restart(self, env=None):
        self.engram("stop")
        if env:  # `start` sleeps, which libfaketime breaks
            options = {"env": env, "code": None}
            threading.Thread(target=self.engram, args=["serve"], kwargs=options).start()
            eventually(self._answers)
        else:
            self.start()

    def _answers(self):
        try:
            return client.call(self.home, "ping")
        except client.NotRunning:
            return False

    def waiting(self):
        """The id of each item in review, by its reason and text."""
        self.call("drain")
        items = self.call("review", limit=100, similar=False)["items"]
        return {(item["reason"], item["memory"]["text"]): item["id"] for item in items}

    def kill(self):
        """SIGKILL the daemon, if there is one."""
        while (pid := launch.daemon_pid(self.home)) is not None:
            if pid:
                try:
                    os.kill(pid, signal.SIGKILL)
                except ProcessLookupError:
                    pass
            time.sleep(0.01)

    def close(self):
        if self.path.is_dir() and os.access(self.path, os.W_OK):
            Path(self.home.stopped).touch()  # for a daemon that is only now starting
        self.kill()

    @contextmanager
    def hung_daemon(self):
        """Something on the daemon's address that accepts and never answers."""
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(self.home.socket_address())
            listener.listen(64)
            yield
        os.unlink(self.home.socket)

    def http(self, method, path, body=None):
        """The status and body of a plain request over the daemon's socket."""
        with closing(http.client.HTTPConnection("engram")) as link:
            link.sock = socket.socket(socket.AF_UNIX)
            link.sock.connect(self.home.socket_address())
            link.request(method, path, json.dumps(body) if isinstance(body, dict) else body)
            reply = link.getresponse()
            return reply.status, reply.read().decode()

    def events(self):
        return [json.loads(line) for line in self.engram("export").stdout.splitlines()]

    def files_holding(self, text):
        files = (path for path in self.path.rglob("*") if path.is_file())
        return [path.name for path in files if text.lower().encode() in path.read_bytes().lower()]

    def repository(self, name, remote=None):
        path = self.folder / name
        path.mkdir(parents=True)
        self.run("git", "init", "-q", "-b", "main", cwd=path)
        if remote:
            self.run("git", "remote", "add", "origin", remote, cwd=path)
        return path
