"""Serves one driver over standard input and output: `python worker.py LIBRARY | lodestar | FILE.py`."""

import gc
import json
import os
import sys
import threading
import time
import types
from contextlib import redirect_stdout
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from typing import Any

# Lodestar is not installed in a library's environment, so the harness is mounted under a name of its own.
PACKAGE = "lodestar_worker"
# Offsets and parsed models are many small lists without cycles. At Python's 700, scanning them takes a tenth.
ALLOCATIONS_PER_COLLECTION = 100_000


def driver_named(name: str) -> Any:
    package = types.ModuleType(PACKAGE)
    package.__path__ = [str(Path(__file__).parents[1])]
    sys.modules[PACKAGE] = package
    libraries = import_module(f"{PACKAGE}.adapters.libraries").LIBRARIES
    if name == "lodestar":
        return import_module(f"{PACKAGE}.adapters.drivers.lodestar").Lodestar()
    if name in libraries:
        module, _, maker = libraries[name].driver.partition(".")
        return getattr(import_module(f"{PACKAGE}.adapters.drivers.{module}"), maker)()
    return import_module(f"{PACKAGE}.adapters.drivers.python_file").PythonFile(Path(name))


def _exit_with_parent() -> None:
    parent = os.getppid()
    if sys.platform == "win32":
        import _winapi

        # Here an orphan keeps its parent's id, and the parent may be only an environment's launcher.
        harness = _winapi.OpenProcess(
            _winapi.SYNCHRONIZE, False, int(os.environ.get("LODESTAR_PARENT", parent))
        )
        _winapi.WaitForSingleObject(harness, _winapi.INFINITE)
    else:
        while os.getppid() == parent:
            time.sleep(0.5)
    os._exit(1)


def _reply(message: dict[str, Any]) -> None:
    # The leading line break keeps an unfinished print() from spoiling the reply as well.
    sys.stdout.write(f"\n{json.dumps(message, separators=(',', ':'))}\n")
    sys.stdout.flush()


def serve(name: str) -> None:
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    # What is printed while importing or loading belongs to no input, so it is only a log.
    with redirect_stdout(sys.stderr):
        driver = driver_named(name)
    _reply({"protocol": import_module(f"{PACKAGE}.protocol").VERSION, **asdict(driver.offer)})
    for line in sys.stdin.buffer:
        request = json.loads(line)
        number = request.pop("id")
        if request["op"] == "load":
            with redirect_stdout(sys.stderr):
                outcome = driver.answer(request) or {"offer": asdict(driver.offer)}
        else:
            outcome = driver.answer(request)
        _reply({"id": number, **outcome})


if __name__ == "__main__":
    serve(sys.argv[1])
