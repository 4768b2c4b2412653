"""Writing files so that a crash or a full disk leaves the old content whole."""

from pathlib import Path

from lodestar.tooling import replacing


def write_atomically(path: Path, content: str | bytes) -> None:
    """Text is written as UTF-8, with its line ends as they are on every platform."""
    with replacing(path) as stream:
        stream.write(content.encode() if isinstance(content, str) else content)
