"""Downloads a package with its registry's own client, and reads files out of it. Nothing is installed."""

import io
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from uv import find_uv_bin

_PIP = [find_uv_bin(), "tool", "run", "--quiet", "--python", sys.executable, "pip"]
_CLIENTS = {
    "npm": ["npm", "pack", "--silent", "--ignore-scripts"],
    "pip": [*_PIP, "download", "--quiet", "--no-deps", "--only-binary", ":all:"],
    "apt": ["apt-get", "download", "-qq"],
}


@contextmanager
def files_of(client: str, package: str) -> Iterator[Iterator[tuple[str, IO[bytes]]]]:
    """Each file's name and content. Raises `OSError` or `CalledProcessError` if the package cannot be had."""
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([*_CLIENTS[client], package], cwd=scratch, check=True, stdout=subprocess.DEVNULL)
        [archive] = Path(scratch).iterdir()
        if client == "pip":
            with zipfile.ZipFile(archive) as wheel:
                yield ((name, wheel.open(name)) for name in wheel.namelist())
        elif client == "apt":
            yield files_in_tar(io.BytesIO(subprocess.check_output(["dpkg-deb", "--fsys-tarfile", archive])))
        else:
            with archive.open("rb") as stream:
                yield files_in_tar(stream)


def files_in_tar(stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    """In the order of the archive, which may be compressed. A file can be read until the next is taken."""
    with tarfile.open(fileobj=stream, mode="r|*") as archive:
        for member in archive:
            if member.isfile() and (content := archive.extractfile(member)):
                yield member.name, content
