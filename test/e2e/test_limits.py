"""The report port has no authentication, so nothing that arrives there may cost much or crowd others out."""

import base64
import contextlib
import os
import resource
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from harness import vitals
from harness.kpad import REPORT_PORT
from harness.objects import scaling
from harness.waiting import PATIENCE, eventually
from harness.wire import Report, Stat, batch

HEADROOM_KIB = 32 * 1024
HANDSHAKE = (
    b"GET / HTTP/1.1\r\nHost: autoscaler\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: " + base64.b64encode(bytes(16)) + b"\r\n\r\n"
)


@pytest.fixture
def kpad(cluster):
    """Under a memory cap, which a sanitizer's shadow memory would not fit."""
    replica = cluster.start_kpad()
    if not vitals.is_sanitized(replica):
        cap = (vitals.heap_kib(replica) + HEADROOM_KIB) * 1024
        resource.prlimit(replica.process.pid, resource.RLIMIT_DATA, (cap, cap))
    return replica


@pytest.fixture
def connect(kpad):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with contextlib.ExitStack() as sockets:

        def connected(first_bytes=b""):
            peer = sockets.enter_context(socket.create_connection((kpad.ip, REPORT_PORT), PATIENCE))
            with contextlib.suppress(ConnectionError):
                peer.sendall(first_bytes)
            return peer

        yield connected


def frame_header(length):
    return b"\x82\xff" + length.to_bytes(8, "big") + bytes(4)


def is_hung_up(peer):
    with contextlib.suppress(ConnectionError):
        while peer.recv(65536):
            pass
    return True


def still_works(kpad, shop):
    assert kpad.is_ready()
    app = shop.deploy_asleep(scaling(target=1))
    app.load(2)
    app.reaches(2)


def test_slow_clients_do_not_starve_the_probes_or_the_activator(cluster, kpad, shop, connect):
    slow = [connect(b"GET / HTTP/1.1\r\nX: " + b"x" * 8000) for _ in range(1500)]
    assert len(vitals.descriptors(kpad)) < 400
    cluster.activator.link.redial(kpad.report_url)
    still_works(kpad, shop)
    assert is_hung_up(slow[-1])


def test_idle_websockets_do_not_crowd_out_the_activator(cluster, kpad, shop, connect):
    for _ in range(1500):
        connect(HANDSHAKE).recv(1024)
    assert len(vitals.descriptors(kpad)) < 1100
    cluster.activator.link.redial(kpad.report_url)
    still_works(kpad, shop)


def test_oversized_requests_and_messages_are_refused(kpad, shop, connect):
    assert b" 431 " in connect(b"GET / HTTP/1.1\r\nX: " + b"x" * (16 * 1024)).recv(1024)
    assert is_hung_up(connect(HANDSHAKE + frame_header(1 << 40)))
    still_works(kpad, shop)


def test_reports_for_unknown_revisions_take_no_memory(kpad, shop, connect):
    peer, before = connect(HANDSHAKE), vitals.heap_kib(kpad)
    for round_ in range(20):
        message = batch(Report("default", f"ghost-{round_}-{n}", Stat("x", concurrency=1)) for n in range(5000))
        peer.sendall(frame_header(len(message)) + message)
    eventually(lambda: kpad.metric("kpad_reports_dropped_total", reason="unknown_revision") == 100_000, "the drops")
    assert vitals.is_sanitized(kpad) or vitals.heap_kib(kpad) - before < 1024
    still_works(kpad, shop)


def test_a_fatal_signal_leaves_a_report(kpad):
    if vitals.is_sanitized(kpad):
        pytest.skip("the sanitizer reports instead")
    kpad.signal(signal.SIGABRT)
    line = kpad.logs("fatal signal SIGABRT", severity="CRITICAL")
    assert len(line["build_id"]) == 40 and line["backtrace"].count("0x") > 2 and "knative.dev/key" in line
    assert kpad.await_exit() == -signal.SIGABRT


def test_a_fatal_signal_ends_the_first_process_of_a_container(cluster):
    container = ["unshare", "--map-root-user", "--pid", "--kill-child"]
    if subprocess.run([*container, "true"], capture_output=True).returncode != 0:
        pytest.skip("this machine allows no user namespaces")
    kpad = cluster.add_kpad()
    kpad.command = [*container, *kpad.command]
    outside = kpad.start().process.pid
    first = int(Path(f"/proc/{outside}/task/{outside}/children").read_text())
    if "libasan" in Path(f"/proc/{first}/maps").read_text():
        kpad.kill()
        pytest.skip("the sanitizer reports instead")
    os.kill(first, signal.SIGABRT)
    assert kpad.await_exit() == 128 + signal.SIGABRT
    assert len(kpad.log("fatal signal")) == 1
