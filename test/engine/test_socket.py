"""Only the server's own OS user reaches the engine, and no message upsets it."""

import itertools
import os
import pwd
import random
import socket
import stat
import struct
from contextlib import contextmanager, suppress

import pytest

from test.engine.calls import CHECKED, SHORT
from test.engine.observe import (
    PATIENCE_SECONDS,
    SOCKET_NAME,
    build_id,
    engine,
    scalar,
    settled_engine,
    wait_until,
)


@contextmanager
def acting_as(uid):
    own = os.geteuid()
    os.seteuid(uid)
    try:
        yield
    finally:
        os.seteuid(own)


@contextmanager
def dial(server, uid=None):
    """Connects to this test's own engine, by default as the user who runs the server."""
    uid = server.data_dir.stat().st_uid if uid is None else uid
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as peer:
        peer.settimeout(PATIENCE_SECONDS)
        with acting_as(uid):
            peer.connect(str(server.data_dir / SOCKET_NAME))
        yield peer


def read_until_dropped(peer):
    with suppress(ConnectionResetError):
        while peer.recv(1 << 16):
            pass


def test_socket_is_private(server, db):
    SHORT.verify(db)
    status = (server.data_dir / SOCKET_NAME).stat()
    assert stat.S_IMODE(status.st_mode) == 0o600
    assert status.st_uid == engine(server).uids().effective


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_another_os_user_is_refused_even_in_an_open_data_directory(server, db):
    SHORT.verify(db)
    stranger = pwd.getpwnam("daemon").pw_uid
    folders = server.root, server.data_dir, (server.data_dir / SOCKET_NAME).parent
    try:
        for folder in folders:
            folder.chmod(0o711)
        with acting_as(stranger):
            assert (server.data_dir / SOCKET_NAME).is_socket()
        with pytest.raises(PermissionError), dial(server, stranger):
            pass
    finally:
        for folder in folders:
            folder.chmod(0o700)


def test_malformed_messages_are_dropped_and_it_serves_on(server, db, start):
    _, bystander = start()
    running = settled_engine(server)
    descriptors = running.num_fds()
    noise = random.Random(3)
    sizes = [1, 7, 8, 24, 64, 1000, 100_000]
    garbage = [b"", *map(noise.randbytes, sizes), *(b"\xff" * size for size in sizes)]
    # A message begins with its kind.
    messages = garbage + [
        struct.pack("N", kind) + rest for kind in range(12) for rest in garbage[1:]
    ]
    build = build_id(server)
    with open(os.devnull) as file:
        for message, greets, files in itertools.product(messages, (False, True), (0, 1, 20)):
            with dial(server) as peer:
                if greets:
                    peer.send(build)
                    assert peer.recv(100).startswith(b"welcome")
                socket.send_fds(peer, [message], [file.fileno()] * files)
                read_until_dropped(peer)
    wait_until(lambda: "engine: dropped a connection" in server.log_text(), "it is logged")
    wait_until(lambda: running.num_fds() <= descriptors, "their descriptors are closed")
    SHORT.verify(db)
    assert engine(server) == running
    assert not bystander.done()


def test_silent_peers_hold_up_nobody(server, db, connect):
    SHORT.verify(db)
    with dial(server), dial(server):
        other = connect()
        other.execute(f"SET statement_timeout = '{PATIENCE_SECONDS}s'")
        SHORT.verify(other)


def test_concurrent_calls_see_only_their_own_data(connect, threads, each_device):
    def own_values_come_back(value):
        db = connect(each_device)
        query = "SELECT dedup_compact(array_fill(%s::int, ARRAY[%s::int]))"
        return all(scalar(db, query, value, size) == [value] for size in (900_000, 300_000) * 3)

    assert all(threads.map(own_values_come_back, range(1, 9)))


def test_reused_buffers_leak_nothing_into_later_results(db):
    for call in [*CHECKED.values(), *reversed(CHECKED.values())]:
        call.verify(db)
