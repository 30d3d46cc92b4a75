"""Child processes that cannot outlive this one."""

import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from harness import background
from harness.waiting import PATIENCE


class Process:
    def __init__(
        self,
        command: Sequence[str | Path],
        log: Path,
        env: Mapping[str, str] | None = None,
        stderr: int | None = None,
    ) -> None:
        """Runs in the log's folder. Output is appended to the log, unless `stderr` names a descriptor."""
        self.log = log
        with log.open("ab") as output:
            # The kernel sends the death signal when the starting *thread* ends, so a lasting thread starts them all.
            # In its own session a child is spared Ctrl-C, and is stopped in order by its owner.
            self._popen = background.call(
                lambda: subprocess.Popen(
                    ["setpriv", "--pdeathsig", "KILL", *command],
                    cwd=log.parent,
                    env=env,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output if stderr is None else stderr,
                    start_new_session=True,
                )
            )
        self.pid = self._popen.pid

    @property
    def running(self) -> bool:
        return self._popen.poll() is None

    def tail(self, lines: int = 30) -> str:
        return "\n".join(self.log.read_text(errors="replace").splitlines()[-lines:])

    def require_running(self) -> None:
        assert self.running, f"{self.log.stem} exited with {self._popen.returncode}:\n{self.tail()}"

    def signal(self, number: int) -> None:
        self._popen.send_signal(number)

    def wait(self, within: float = PATIENCE) -> int:
        """Returns the exit status, negative for a signal. A process that does not end in time is killed."""
        try:
            return self._popen.wait(within)
        except subprocess.TimeoutExpired:
            return self.kill()

    def terminate(self) -> int:
        self.signal(signal.SIGTERM)
        self.signal(signal.SIGCONT)
        return self.wait()

    def kill(self) -> int:
        self._popen.kill()
        return self._popen.wait()
