"""A timeline of load, pods and kpad's reasons. It only appends, so it reads the same in a terminal and in a log."""

import math
import os
import shutil
import sys
import textwrap
import threading
import time

from harness.handles import Revision
from harness.kpad import Kpad
from harness.pod_states import Failure

BOLD, DIM, RED, GREEN, YELLOW, BLUE, CYAN = 1, 2, 31, 32, 33, 34, 36
BAR_WIDTH = 20
REQUESTS_A_BLOCK = 2
REFRESH = 0.1
INDENT = " " * 6


def paint(text: str, colour: int) -> str:
    return f"\033[{colour}m{text}\033[0m" if text and sys.stdout.isatty() and not os.environ.get("NO_COLOR") else text


def row(revision: Revision) -> str:
    workload = revision.workload
    load, wanted = workload.load.concurrency, revision.replicas or 0
    ready = min(wanted, len(workload.ready_pods))
    bar = "█" * min(BAR_WIDTH, math.ceil(load / REQUESTS_A_BLOCK))
    starting = workload.failure in (None, Failure.STARTING)
    unready = paint("○" * (wanted - ready), YELLOW) if starting else paint("✕" * (wanted - ready), RED)
    pods = paint("●" * ready, GREEN) + unready or paint("asleep", DIM)
    return f"{revision.name}  load {load:>2g} {paint(bar.ljust(BAR_WIDTH), BLUE)}  pods {wanted:>2} {pods}"


class Screen:
    """Inside a `with`, it prints a row whenever a watched revision changes, and what kpad logs about revisions."""

    def __init__(self, kpad: Kpad, title: str) -> None:
        self.kpad = kpad
        self._title = title
        self._rows: dict[Revision, str] = {}
        self._lines_read = len(kpad.log())
        self._began = time.monotonic()
        self._lock = threading.RLock()
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._follow, daemon=True)

    def __enter__(self) -> "Screen":
        print("\n" + paint(self._title, BOLD))
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def watch(self, revision: Revision) -> Revision:
        with self._lock:
            self._rows[revision] = ""
        return revision

    def say(self, text: str) -> None:
        """Narrates, once the screen has caught up with what went before."""
        time.sleep(3 * REFRESH)
        self._print(["", *self._wrap(text, "", BOLD)])

    def quote(self, source: str, text: str) -> None:
        """Shows what a command prints."""
        time.sleep(3 * REFRESH)
        lines = [wrapped for line in text.splitlines() for wrapped in self._wrap(line, INDENT + "  ", 0)]
        self._print([INDENT + paint(f"$ {source}", DIM), *lines])

    def _wrap(self, text: str, indent: str, colour: int) -> list[str]:
        width = min(120, shutil.get_terminal_size((100, 24)).columns - 1)
        lines = textwrap.wrap(text, width, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False)
        return [paint(line, colour) for line in lines]

    def _print(self, lines: list[str]) -> None:
        with self._lock:
            print("\n".join(lines), flush=True)

    def _follow(self) -> None:
        while not self._done.wait(REFRESH):
            self._refresh()
        self._refresh()

    def _refresh(self) -> None:
        with self._lock:
            entries = self.kpad.log()[self._lines_read :]
            self._lines_read += len(entries)
            for entry in entries:
                about = entry.get("knative.dev/key", "").partition("/")[2]
                text = f"kpad: {about and about + ' '}{entry['message']}"
                self._print(self._wrap(text, INDENT, CYAN if entry["severity"] == "INFO" else YELLOW))
            for revision, shown in self._rows.items():
                if (current := row(revision)) != shown:
                    self._rows[revision] = current
                    self._print([paint(f"{time.monotonic() - self._began:3.0f}s  ", DIM) + current])
