"""The hub's own spelling of a place in a repository: org/name@revision/subfolder."""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote

from lodestar.errors import InputValueError

# As on the hub, any other revision with a slash has it written as %2F, since a subfolder may follow.
_WITH_SLASHES = r"refs/(?:pr|convert)/[\w.-]+"
_NAME = rf"(\w[\w.-]*(?:/\w[\w.-]*)?)(?:@({_WITH_SLASHES}|[^/\s]+)(?:/(.*))?)?"


class HubName(NamedTuple):
    """A repository, and where in it the model is. `str` gives the name."""

    repository: str
    revision: str | None = None
    subfolder: str = ""

    @classmethod
    def parse(cls, name: str) -> "HubName | None":
        """None if it is not spelt as a name on the hub."""
        match = re.fullmatch(_NAME, name)
        return match and cls(match[1]).at(match[2] and unquote(match[2]), match[3])

    def at(self, revision: str | None, subfolder: str | None) -> "HubName":
        """The same with a revision and a subfolder, neither of which may contradict its own."""
        parts = [part for part in (subfolder or "").replace("\\", "/").split("/") if part not in ("", ".")]
        if ".." in parts:
            raise InputValueError(f"The subfolder {subfolder} has a '..'. Give it from the repository's top.")
        subfolder = "/".join(parts)
        for what, own, given in (
            ("revision", self.revision, revision),
            ("subfolder", self.subfolder, subfolder),
        ):
            if own and given and own != given:
                raise InputValueError(f"{self} names the {what} {own}, and {given} is given too. Keep one.")
        return HubName(self.repository, revision or self.revision, subfolder or self.subfolder)

    def __str__(self) -> str:
        if not self.revision and not self.subfolder:
            return self.repository
        revision = self.revision or "main"
        if not re.fullmatch(_WITH_SLASHES, revision):
            revision = quote(revision, safe="")
        return f"{self.repository}@{revision}/{self.subfolder}".removesuffix("/")
