"""Throwaway PostgreSQL servers, each in a temporary folder and on a private Unix socket.

`python -m test.cluster COMMAND...` runs a command, such as psql, against one.
"""

import os
import pwd
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import psycopg

from test.installation import Installation

SUPERUSER = "postgres"
PATIENCE_SECONDS = 60
STOP_SIGNALS = {"smart": signal.SIGTERM, "fast": signal.SIGINT, "immediate": signal.SIGQUIT}
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|: runtime error: ")


class Cluster:
    """A server that runs inside a `with` block and leaves nothing behind.

    The extension is created in the databases postgres and template1. Leaving the block fails if
    the server's log holds a sanitizer's report.

    settings: lines for postgresql.conf.
    env: added to the server's environment, and so to the engine's.
    private_installation: run from a copy of PostgreSQL, `self.installation`, that may be altered.
    descriptor_limit: the soft and hard limit on open files, as prlimit takes them.
    standby_of: be a hot standby of that running cluster, made by pg_basebackup.
    """

    port = 5432  # Only names the socket file: nothing listens on TCP.

    def __init__(
        self,
        settings: Mapping[str, object] | None = None,
        *,
        env: Mapping[str, str] | None = None,
        private_installation: bool = False,
        descriptor_limit: str | None = None,
        standby_of: "Cluster | None" = None,
    ) -> None:
        self.root = Path(tempfile.mkdtemp(prefix="pg_kernels-"))
        self.data_dir = self.root / "data"
        self.socket_dir = self.root
        self.log_file = self.root / "server.log"
        self.env = dict(env or {})
        self.installation = Installation()
        if private_installation:
            self.installation = self.installation.copy_to(self.root / "installation")
        self._settings = settings or {}
        self._primary = standby_of
        self._launcher = ["prlimit", f"--nofile={descriptor_limit}"] if descriptor_limit else []
        self._postmaster: subprocess.Popen[bytes] | None = None
        # The server refuses to run as root.
        self._as_owner: dict[str, Any] = {"cwd": self.root}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(self.root, nobody.pw_uid, nobody.pw_gid)
            self._as_owner |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def __enter__(self) -> Self:
        try:
            self._create()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            self.stop()
            log = self.log_text()
        finally:
            shutil.rmtree(self.root)
        if report := SANITIZER_REPORT.search(log):
            first_line = log.rfind("\n", 0, report.start()) + 1
            raise RuntimeError(f"sanitizer report in the server's log:\n{log[first_line:]}")

    def start(self) -> None:
        with self.log_file.open("ab") as log:
            self._postmaster = subprocess.Popen(
                [*self._launcher, self.installation.bindir / "postgres", "-D", self.data_dir],
                env=self.client_env() | self.installation.server_env(self.root) | self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl-C in psql must not reach the server.
                **self._as_owner,
            )
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.run("pg_isready", check=False).returncode != 0:
            if self._postmaster.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"the server did not start:\n{self.log_text()}")
            time.sleep(0.02)

    def stop(self, mode: str = "fast") -> None:
        """Shuts down in one of pg_ctl's modes and waits; reaps a postmaster that was killed."""
        if self._postmaster:
            self._postmaster.send_signal(STOP_SIGNALS[mode])
            self._postmaster.wait(PATIENCE_SECONDS)
            self._postmaster = None

    def configure(self, settings: Mapping[str, object]) -> None:
        """Adds to postgresql.conf; takes effect at the next start or pg_reload_conf()."""
        with (self.data_dir / "postgresql.conf").open("a") as file:
            for name, value in settings.items():
                escaped = str(value).replace("\\", "\\\\").replace("'", "''")
                file.write(f"{name} = '{escaped}'\n")

    def conninfo(self, dbname: str = "postgres", user: str = SUPERUSER) -> str:
        return psycopg.conninfo.make_conninfo(
            host=str(self.socket_dir), port=self.port, dbname=dbname, user=user
        )

    def connect(
        self, dbname: str = "postgres", user: str = SUPERUSER, **options: Any
    ) -> psycopg.Connection[Any]:
        options.setdefault("autocommit", True)
        return psycopg.connect(self.conninfo(dbname, user), **options)

    def client_env(self) -> dict[str, str]:
        """This process's environment, with libpq's variables naming this server and no other."""
        inherited = {k: v for k, v in os.environ.items() if not re.match("PG[A-Z]", k)}
        return inherited | {
            "PGHOST": str(self.socket_dir),
            "PGPORT": str(self.port),
            "PGUSER": SUPERUSER,
            "PGDATABASE": "postgres",
        }

    def run(
        self, program: str, *arguments: str | Path, check: bool = True
    ) -> subprocess.CompletedProcess[str]:
        """Runs one of PostgreSQL's programs against this server, as its owner, in `self.root`."""
        return subprocess.run(
            [self.installation.bindir / program, *arguments],
            env=self.client_env(),
            stdout=subprocess.PIPE,
            text=True,
            check=check,
            **self._as_owner,
        )

    def log_text(self) -> str:
        return self.log_file.read_text(errors="replace") if self.log_file.exists() else ""

    def postmaster_pid(self) -> int:
        assert self._postmaster, "the server is not running"
        return self._postmaster.pid

    def initialize(self) -> None:
        """Makes the data directory, without the extension."""
        if self._primary:
            # Run by the primary's owner, who is ours too, since it knows where to connect.
            self._primary.run("pg_basebackup", "-D", self.data_dir, "-R", "-c", "fast", "--no-sync")
        else:
            options = ["--encoding=UTF8", "--locale=C.UTF-8", "--lc-messages=C", "--data-checksums"]
            self.run("initdb", self.data_dir, "-U", SUPERUSER, "-A", "trust", "--no-sync", *options)
        self.configure(
            {
                "listen_addresses": "",
                "unix_socket_directories": self.socket_dir,
                "port": self.port,
                "fsync": "off",
                "jit": "off",
                **self._settings,
            }
        )

    def _create(self) -> None:
        self.initialize()
        self.start()
        if not self._primary:
            for dbname in ("postgres", "template1"):
                with self.connect(dbname) as db:
                    db.execute("CREATE EXTENSION pg_kernels")


def main(command: list[str]) -> int:
    # Ctrl-C is the command's to handle; other ends still stop the server.
    signal.signal(signal.SIGINT, lambda *_: None)
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    with Cluster() as cluster:
        return subprocess.call(command, env=cluster.client_env())


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
