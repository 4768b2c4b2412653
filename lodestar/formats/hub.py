"""Files from the Hugging Face hub. Importing this module imports its client."""

import os
import time

from lodestar.errors import InvalidTokenizerError, MissingDependencyError
from lodestar.formats.gguf_metadata import without_weights
from lodestar.formats.locate import MODELS, VOCABULARIES, choose

try:
    from huggingface_hub import (
        _CACHED_NO_EXIST,
        HfFileSystem,
        constants,
        errors,
        hf_hub_download,
        list_repo_files,
        snapshot_download,
    )
    from huggingface_hub import try_to_load_from_cache as cached
except ImportError as error:
    raise MissingDependencyError(
        "This is not a local path, and reading from the hub needs its client. Check the path, or install "
        "Lodestar's `hub` extra: pip install huggingface_hub"
    ) from error

_PAUSES = (1, 4)


class Repository:
    """One revision of a model on the hub."""

    def __init__(self, name: str, revision: str | None = None, token: str | None = None) -> None:
        self.name, self.revision, self._token = name, revision or "main", token

    def fetch(self, file: str) -> str | None:
        """The path of a file in the cache, or None if the repository is known not to have it."""
        pauses = [] if constants.HF_HUB_OFFLINE else list(_PAUSES)
        while True:
            try:
                return hf_hub_download(self.name, file, revision=self.revision, token=self._token)
            except Exception as error:
                # Only the hub's own "no such file" may lead on to a file that could give other ids.
                if isinstance(error, errors.LocalEntryNotFoundError):
                    if cached(self.name, file, revision=self.revision) is _CACHED_NO_EXIST:
                        return None
                elif isinstance(error, errors.EntryNotFoundError):
                    return None
                if not pauses or not _may_pass(error):
                    raise self._unavailable(f"its {file}", error) from error
            time.sleep(pauses.pop(0))

    def gguf_vocabulary(self, file: str) -> bytes:
        """A GGUF file without its tensors, which are not downloaded."""
        hub = HfFileSystem(token=self._token)
        try:
            # With no blocks, the file is one stream, which is dropped where the metadata ends.
            with hub.open(f"{self.name}/{file}", revision=self.revision, block_size=0) as stream:
                return without_weights(stream.read, file)
        except Exception as error:
            raise self._unavailable(f"its {file}", error) from error

    def tokenizer_file(self) -> str:
        """Fetches the file that stands for the model, and whatever is read beside it."""
        for name in ("tokenizer.json", *MODELS, *VOCABULARIES):
            if path := self.fetch(name):
                if name in VOCABULARIES:
                    self.fetch(VOCABULARIES[name])
                return path
        name = choose([name for name in self.names() if "/" not in name], self.name)
        if path := self.fetch(name):
            return path
        raise InvalidTokenizerError(f"{self.name} lists {name}, but does not serve it. Try again later.")

    def names(self) -> list[str]:
        """The files of the repository, or where the hub is out of reach, those in the cache."""
        try:
            return list_repo_files(self.name, revision=self.revision, token=self._token)
        except Exception as error:
            try:
                folder = snapshot_download(self.name, revision=self.revision, local_files_only=True)
            except Exception:
                raise self._unavailable("the list of its files", error) from error
        paths = (os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names)
        return [os.path.relpath(path, folder).replace(os.sep, "/") for path in paths]

    def _unavailable(self, what: str, error: Exception) -> InvalidTokenizerError:
        return InvalidTokenizerError(
            f"{self.name} is not a local path, and {what} at revision {self.revision} could not be had from "
            f"the hub. Check the name, the network and your access token. The hub client said: {error}"
        )


def _may_pass(error: Exception) -> bool:
    """Whether trying again could help."""
    status = getattr(getattr(error, "response", None), "status_code", None)
    return status not in (401, 403, 404) and not isinstance(error, errors.HFValidationError)
