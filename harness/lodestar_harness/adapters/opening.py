"""From the name that a user gives to a running candidate."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from lodestar_harness.adapters.candidate import Candidate, InProcess
from lodestar_harness.adapters.environments import library_and_version
from lodestar_harness.adapters.launching import worker_command
from lodestar_harness.adapters.remote import Remote
from lodestar_harness.adapters.server import Server, names_a_server
from lodestar_harness.errors import CannotRunError

TIMEOUT = Candidate.timeout
_WORKER = Path(__file__).with_name("worker.py")


def open_candidate(
    name: str, *, isolated: bool = False, timeout: float = TIMEOUT, folder: Path | None = None
) -> Candidate:
    """Opens `lodestar`, a library, a Python file, `cmd:PROGRAM` or a URL. Only for names the user typed.

    A file or a program is found from `folder`, and runs there.
    """
    if name == "lodestar":
        if isolated:
            return Remote(name, worker_command(name, _WORKER, name), timeout)
        from lodestar_harness.adapters.drivers.lodestar import Lodestar

        return InProcess(name, Lodestar())
    if names_a_server(name):
        return Server(name, timeout)
    if name.startswith("cmd:"):
        return Remote(name, _command(name), timeout, folder)
    if name.lower().endswith(".py"):
        if not (file := Path(folder or "", name).absolute()).is_file():
            raise CannotRunError(f"The candidate {name} is not a file. Check the path.")
        return Remote(name, worker_command("lodestar", _WORKER, str(file)), timeout, folder)
    return open_library(name, timeout=timeout)


def open_library(name: str, *, timeout: float = TIMEOUT) -> Candidate:
    """Opens a library with a built-in adapter and nothing else, so `name` may come from a stranger's file."""
    library, _ = library_and_version(name)
    return Remote(name, worker_command(name, _WORKER, library), timeout)


def _command(name: str) -> Sequence[str]:
    line = name.removeprefix("cmd:").strip()
    try:
        # Windows starts a program from one line, and reads the quotes itself.
        words = line if os.name == "nt" else shlex.split(line)
    except ValueError as error:
        raise CannotRunError(f"Cannot read the command in {name!r}: {error}.") from None
    if not words:
        raise CannotRunError("cmd: needs a program after it, as in 'cmd:node candidate.mjs'.")
    return words
