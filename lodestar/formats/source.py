"""A model as it is stored: from the name that a user gives to its file, its settings and its digest."""

import codecs
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from lodestar import spec
from lodestar.errors import InputValueError, InvalidTokenizerError
from lodestar.files import StrPath
from lodestar.formats import tiktoken
from lodestar.formats.file_choice import in_folder, is_versioned_model, model_files_in
from lodestar.formats.files import ModelFile
from lodestar.formats.folder import Amendments, amended, amendments_of
from lodestar.formats.folder.configuration import Configuration
from lodestar.formats.hub_names import HubName
from lodestar.formats.registry import format_of, read_spec
from lodestar.formats.tiktoken_encodings import encoding_of
from lodestar.kernels.core.forks import no_fork

if TYPE_CHECKING:
    from lodestar.formats.gguf import GgufTables
    from lodestar.formats.hub import Repository

_FILE_SUFFIXES = (".json", ".model", ".txt", ".tiktoken", ".gguf")


def is_hub_name(model: str) -> bool:
    """Whether it could name a repository, and neither is nor looks like a local path."""
    path = Path(model)
    if path.exists() or (name := HubName.parse(model)) is None:
        return False
    is_file_name = path.suffix.lower() in _FILE_SUFFIXES or is_versioned_model(path.name.lower())
    return name.revision is not None or not is_file_name


def repository(
    name: str, revision: str | None = None, token: str | None = None, subfolder: str | None = None
) -> "Repository":
    """A model on the Hugging Face hub. The hub's client is an extra, so it is imported only now."""
    with no_fork:
        from lodestar.formats.hub import Repository
    return Repository(name, revision, token, subfolder)


def download(name: str, file: str, revision: str | None = None) -> Path:
    """One file of a repository on the hub. Raises `InvalidTokenizerError` without it."""
    if path := repository(name, revision).fetch(file):
        return Path(path)
    raise InvalidTokenizerError(f"{file} of {name} cannot be downloaded: it is not there. Check the name.")


def locate(model: StrPath) -> Path:
    """The file for a file, a folder, or else a hub name. Raises `InvalidTokenizerError` without one."""
    if isinstance(model, str) and is_hub_name(model):
        return Path(repository(model).whole_model())
    file = ModelFile(in_folder(Path(model)))
    file.start()
    return Path(file.path)


class ModelSource(NamedTuple):
    """All that another process needs to load the same tokenizer."""

    format: str
    path: str
    settings: dict[str, Any]
    """What the file does not hold. A default is left out, so that it does not change the digest."""

    @classmethod
    def find(cls, name: StrPath, lowercase: bool | None = None, pattern: str | None = None) -> "ModelSource":
        """A file alone, or a folder or a hub name as a whole."""
        # Not resolved: in a hub snapshot, only the link has the file's name and its neighbours.
        path = str(locate(name).absolute())
        source = cls(format_of(path) if pattern is None else "tiktoken", path, {})
        if lowercase is not None and source.format != "vocab.txt":
            raise InputValueError(
                f"--lowercase is only for vocab.txt, and {path} decides for itself. Leave it out."
            )
        if pattern is not None:
            source.settings.update(encoding_of(pattern, {})._asdict())
        elif source.format == "tiktoken" and (stored := tiktoken.encoding_beside(path)):
            source.settings.update(stored._asdict())
        elif source.format == "vocab.txt":
            source.settings.update(_bert_settings(read_spec(path, lowercase=lowercase)))
        if not Path(name).is_file() and (amendments := source.amendments()):
            source.settings["amendments"] = amendments
        return source

    def read(self) -> spec.Pipeline:
        """Of the folder's configuration, only what the settings hold counts."""
        settings = self.settings
        if settings.get("pattern") is not None:
            return tiktoken.read(ModelFile(self.path), settings["pattern"], settings.get("special_tokens"))
        # The reader of vocab.txt takes the rest of its settings from the configuration itself.
        pipeline = read_spec(self.path, lowercase=settings.get("lowercase"))
        return amended(pipeline, settings.get("amendments", {}))

    def amendments(self, *, with_template: bool = True) -> Amendments:
        """What the configuration beside the file changes in it. What cannot be applied is refused."""
        return amendments_of(ModelFile(self.path), self.format, self.read, with_template=with_template)

    def files(self) -> list[Path]:
        """Its own file, and the companions and configuration beside it."""
        path = Path(self.path)
        return list(dict.fromkeys([path, *model_files_in(path.parent)]))

    def file_digest(self, companion: str | None = None) -> str:
        """SHA-256 of the file, or of one beside it, as it was before an editor added a BOM or CRLF."""
        path = Path(self.path).with_name(companion) if companion else Path(self.path)
        with path.open("rb") as stream:
            # Gigabytes of weights may follow the metadata of a GGUF file.
            content = stream.read(_gguf_tables(path).size if self.format == "gguf" else -1)
        # Llama 3 calls its ranks tokenizer.model, and fixtures hold the digest of such a file as it is.
        is_ranks_as_model = self.format == "tiktoken" and path.suffix.lower() == ".model"
        if self.format not in ("gguf", "sentencepiece") and not is_ranks_as_model:
            content = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
        return _sha256(content)

    def digest(self) -> str:
        """The file's digest, joined with whatever else the tokenizer is built from."""
        others = self.settings | (
            {"merges": self.file_digest("merges.txt")} if self.format == "vocab.json" else {}
        )
        if not others:
            return self.file_digest()
        joined = json.dumps(
            [self.file_digest(), others], sort_keys=True, separators=(",", ":"), ensure_ascii=False
        )
        return _sha256(joined.encode())

    def declared_eos(self) -> str | None:
        """The text of the end token, as the file or the configuration beside it has it."""
        if self.format == "gguf":
            tables = _gguf_tables(self.path)
            # Without the key, llama.cpp takes a fixed id, which is right only for SentencePiece's kind.
            usual = 2 if tables.kind == "llama" else len(tables.tokens)
            id = tables.settings.get("eos_token_id", usual)
            return tables.tokens[id] if id < len(tables.tokens) else None
        folder = Configuration(ModelFile(self.path), self.format)
        # transformers prefers the older file, unless the newer one lists the added tokens.
        documents = [folder.specials, folder.config]
        for document in reversed(documents) if "added_tokens_decoder" in folder.config else documents:
            token = document.get("eos_token")
            if (text := token.get("content") if isinstance(token, dict) else token) and isinstance(text, str):
                return text
        # Mistral's files and SentencePiece's trainer call it so.
        return "</s>" if self.format in ("sentencepiece", "tekken") else None


def _sha256(content: bytes) -> str:
    with no_fork:
        import hashlib  # It loads OpenSSL, which takes 4 MB that a tokenizer has no use for.
    return hashlib.sha256(content).hexdigest()


def _gguf_tables(path: StrPath) -> "GgufTables":
    with no_fork:
        from lodestar.formats.gguf import read_tables
    return read_tables(path)


def _bert_settings(pipeline: spec.Pipeline) -> dict[str, Any]:
    [normalizer] = pipeline.normalizers
    assert isinstance(normalizer, spec.BertNormalizer)
    settings = {"lowercase": normalizer.lowercase}
    if normalizer.strip_accents not in (None, normalizer.lowercase):
        settings["strip_accents"] = not normalizer.lowercase
    if not normalizer.handle_chinese_chars:
        settings["handle_chinese_chars"] = False
    return settings
