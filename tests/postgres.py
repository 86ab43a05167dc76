"""A real PostgreSQL of our own, on loopback, for tests and benchmarks."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from itertools import count
from pathlib import Path

import psycopg

USER, PASSWORD = "owner", "Tr0ub4dor-quince"
_ON_PATH = shutil.which("initdb")
_DEBIAN = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
PROGRAMS = Path(_ON_PATH).resolve().parent if _ON_PATH else _DEBIAN[-1] if _DEBIAN else None


class Postgres:
    def __init__(self, *, durable=False, certified_as=None):
        """With `certified_as`, it offers TLS under those names, such as "DNS:db.test"."""
        self.folder = Path(tempfile.mkdtemp(prefix="engram-postgres-"))
        self._durable = durable
        self._numbers = count(1)
        self._process = None
        self._as = {}
        (self.folder / "password").write_text(PASSWORD)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            self._as = {"user": "nobody", "extra_groups": []}
            for path in (self.folder, self.folder / "password"):
                shutil.chown(path, "nobody")
        options = f"-D data -U {USER} --pwfile password -A scram-sha-256 -E UTF8 --no-locale -N"
        subprocess.run(
            [PROGRAMS / "initdb", *options.split()],
            cwd=self.folder,
            check=True,
            capture_output=True,
            **self._as,
        )
        self.certificate = self.folder / "data" / "server.crt"
        if certified_as:
            certify(self.certificate, certified_as, **self._as)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        if self._process:
            return
        options = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", self.folder]
        if self.certificate.exists():
            options.append("-l")
        with open(self.folder / "server.log", "ab") as log:
            self._process = subprocess.Popen(
                [PROGRAMS / "postgres", *options, *([] if self._durable else ["-F"])],
                cwd=self.folder,
                stdout=log,
                stderr=log,
                **self._as,
            )
        pid_file = self.folder / "data" / "postmaster.pid"
        while not (pid_file.exists() and "ready" in pid_file.read_text()):
            assert self._process.poll() is None, (self.folder / "server.log").read_text()
            time.sleep(0.02)

    def stop(self):
        """At once, cutting off every client."""
        if self._process:
            self._process.send_signal(signal.SIGQUIT)
            self._process.wait()
        self._process = None

    def url(self, database="postgres"):
        return f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self, options=""):
        name = f"replica{next(self._numbers)}"
        sql(self.url(), f"CREATE DATABASE {name} {options}")
        return self.url(name)


def certify(path, names, **as_user):
    """Write a certificate that is its own issuer, with its key beside it."""
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=replica"
    files = ["-out", path, "-keyout", path.with_suffix(".key")]
    command = ["openssl", *request.split(), "-addext", f"subjectAltName={names}", *files]
    subprocess.run(command, check=True, capture_output=True, **as_user)


def sql(url, statement, *bindings):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, bindings or None)
        return cursor.fetchall() if cursor.description else None
