"""Finding a model's file, on disk or on the hub, and telling whether it is the expected one."""

import codecs
import hashlib
import time
from pathlib import Path

import msgspec

from lodestar_harness.errors import CannotRunError
from lodestar_harness.fixtures.suites import Suite, SuiteModel
from lodestar_harness.protocol import Model, model_at

_PAUSES = (1, 4)


class MissingModelError(CannotRunError):
    """The file cannot be had. `--allow-missing` excuses this, and nothing else."""


def _file_digest(path: Path) -> str:
    """SHA-256 of the file; of a text file, as it was before an editor or git added a BOM or CRLF."""
    data = path.read_bytes()
    if path.suffix.lower() != ".model":
        data = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    return hashlib.sha256(data).hexdigest()


def model_digest(model: Model) -> str:
    """The file's digest, joined with whatever else the reference is built from."""
    path = Path(model["path"])
    others = {key: value for key, value in model.items() if key not in ("format", "path")}
    if model["format"] == "vocab.json":
        others["merges"] = _file_digest(path.with_name("merges.txt"))
    if not others:
        return _file_digest(path)
    return hashlib.sha256(msgspec.json.encode([_file_digest(path), others], order="sorted")).hexdigest()


def _download(repository: str, file: str, revision: str | None) -> Path:
    from huggingface_hub import constants, errors, hf_hub_download

    pauses = [] if constants.HF_HUB_OFFLINE else list(_PAUSES)
    while True:
        try:
            return Path(hf_hub_download(repository, file, revision=revision))
        # The hub's client lets through the errors of whichever HTTP library it uses.
        except Exception as error:
            status = getattr(getattr(error, "response", None), "status_code", None)
            if not pauses or status in (401, 403, 404) or isinstance(error, errors.HFValidationError):
                reason = str(error).strip().partition("\n")[0]
                raise MissingModelError(
                    f"{file} of {repository} cannot be downloaded: {reason}\nCheck the name and the network, "
                    f"or put a copy at FOLDER/{repository}/{file} and give --models FOLDER."
                ) from None
        time.sleep(pauses.pop(0))


def _find(entry: SuiteModel, suite: Suite, folder: Path | None) -> Path:
    if folder and (copy := folder / (entry.hub or "") / entry.file).exists():
        return copy
    if entry.hub:
        if Path(entry.file).name == "vocab.json":
            _download(entry.hub, entry.file.removesuffix("vocab.json") + "merges.txt", entry.revision)
        return _download(entry.hub, entry.file, entry.revision)
    if (path := suite.folder / entry.file).exists():
        return path
    raise MissingModelError(
        f"The model {entry.name} needs the file {(folder or suite.folder).absolute() / entry.file}, which is "
        "not there. Mend its `file` in the suite, or give the folder that holds it with --models."
    )


def _describe(path: Path, entry: SuiteModel) -> Model:
    if not path.is_file():
        raise CannotRunError(f"{path} is not a file. In the suite, give {entry.name} a `file` inside it.")
    model = model_at(
        path, lowercase=entry.lowercase, pattern=entry.pattern, special_tokens=entry.special_tokens
    )
    for key, kind in (("lowercase", "vocab.txt"), ("pattern", "tiktoken")):
        if (model["format"] == kind) != (getattr(entry, key) is not None):
            raise CannotRunError(
                f"The model {entry.name} is a {model['format']} file. "
                f"In the suite, give `{key}` for every {kind} file and for no other."
            )
    return model


def resolve(entry: SuiteModel, suite: Suite, folder: Path | None = None) -> Model:
    """The model of a suite's entry. `folder` holds local copies, and is looked in first."""
    path = _find(entry, suite, folder)
    model = _describe(path, entry)
    if entry.sha256 and (found := _file_digest(path)) != entry.sha256.lower():
        raise CannotRunError(
            f"{path} has the SHA-256 {found}, but the suite expects {entry.sha256}. Restore the file, "
            "or change `sha256` in the suite and run `lodestar freeze`."
        )
    return model


def find_model(name: str | Path, lowercase: bool | None = None) -> Model:
    """The model that a MODEL argument stands for: a file, a folder or a hub name."""
    from lodestar.tooling import locate

    return model_at(locate(name), lowercase=lowercase)
