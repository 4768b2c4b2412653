"""A running `llama-server` or vLLM as a candidate, through its /tokenize and /detokenize."""

import json
import os
from collections.abc import Iterable
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any, NamedTuple, cast
from urllib.parse import urlsplit

from lodestar_harness.adapters.candidate import Candidate
from lodestar_harness.adapters.process import LONGEST_LINE
from lodestar_harness.adapters.replies import flaw
from lodestar_harness.errors import CannotRunError
from lodestar_harness.models.formats import FORMATS
from lodestar_harness.protocol import Model, Offer, Outcome, Request, failure, size_of

KEY_VARIABLE = "LODESTAR_API_KEY"
_MOST_HANGS = 3
_DENIED = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
# What a tokenizer's own refusal of an input arrives as. Any other status says nothing about the input.
_REFUSED = (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY, HTTPStatus.INTERNAL_SERVER_ERROR)


class _Dialect(NamedTuple):
    """What a server calls the text, and the switches for adding and for finding special tokens."""

    name: str
    text: str
    adds: str
    finds: str | None = None


_LLAMA_SERVER = _Dialect("llama-server", "content", "add_special", "parse_special")
_VLLM = _Dialect("vLLM", "prompt", "add_special_tokens")


def names_a_server(name: str) -> bool:
    """Whether a candidate's name is a URL."""
    return name.lower().startswith(("http://", "https://"))


class Server(Candidate):
    """Only the given address is contacted: no proxy is used, and no redirect is followed."""

    def __init__(self, url: str, timeout: float) -> None:
        # Reports repeat a candidate's name, so one that may hold a secret is refused, and not shown.
        if any(mark in url for mark in "@?#"):
            raise CannotRunError(
                f"A server's URL must have no user, password or query. Put the key in {KEY_VARIABLE}."
            )
        self.name, self.timeout = url, timeout
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise CannotRunError(f"{KEY_VARIABLE} holds a character that no key has. Set it again.")
        try:
            parts = urlsplit(url)
            if not parts.hostname:
                raise ValueError("it names no host")
            connection = HTTPSConnection if parts.scheme == "https" else HTTPConnection
            self._connection = connection(parts.hostname, parts.port or connection.default_port)
        except (ValueError, HTTPException) as error:
            raise CannotRunError(f"{url} is no URL: {error}. Give one like http://localhost:8080.") from None
        # Clients of these servers are given an address that ends in /v1, but the two routes are beside that.
        self._root = parts.path.rstrip("/").removesuffix("/tokenize").removesuffix("/v1")
        self._dialect = self._recognised()
        options = ("add_special_tokens", *(["encode_special_tokens"] if self._dialect.finds else []))
        self.offer = Offer(self._dialect.name, "", tuple(FORMATS), ("encode", "decode"), options=options)

    def _recognised(self) -> _Dialect:
        """Each server passes over the other's key, and only vLLM tells the model's length."""
        try:
            _, reply = self._post("tokenize", {_LLAMA_SERVER.text: "a", _VLLM.text: "a"}, self.timeout)
        except TimeoutError:
            raise CannotRunError(f"{self.name} gave no reply in {self.timeout:.0f} s. Check it.") from None
        if not isinstance(reply, dict) or "tokens" not in reply:
            raise CannotRunError(
                f"{self.name} answers /tokenize with {self._shown(reply)}. Give a llama-server or a vLLM."
            )
        return _VLLM if "max_model_len" in reply else _LLAMA_SERVER

    def load(self, model: Model) -> Outcome:
        """The server keeps the model that it was started with."""
        return {}

    def run(self, requests: Iterable[Request], *, patient: bool = True) -> list[Outcome]:
        outcomes, patience = [], _MOST_HANGS if patient else 1
        for request in requests:
            outcome = self._answer(request) if patience else failure("untried", "the server kept hanging")
            patience -= outcome.get("failure") == "hang"
            outcomes.append(outcome)
        return outcomes

    def close(self) -> None:
        self._connection.close()

    def _answer(self, request: Request) -> Outcome:
        dialect, seconds = self._dialect, self.timeout * (1 + size_of(request) / 1e5)
        body: dict[str, Any]
        if request["op"] == "encode":
            route, theirs, ours = "tokenize", "tokens", "ids"
            body = {dialect.text: request["text"], dialect.adds: request.get("add_special_tokens", True)}
            if dialect.finds:
                body[dialect.finds] = not request.get("encode_special_tokens")
        else:
            route, theirs, ours, body = "detokenize", dialect.text, "text", {"tokens": request["ids"]}
        try:
            status, reply = self._post(route, body, seconds)
        except TimeoutError:
            return failure("hang", f"no reply in {seconds:.0f} s")
        if status in _REFUSED:
            return failure("error", f"status {status}: {self._shown(reply)}")
        outcome = cast(Outcome, {ours: reply[theirs]} if isinstance(reply, dict) and theirs in reply else {})
        wrong = flaw(request, outcome)
        return failure("noise", f"{wrong}, in {self._shown(reply)}") if wrong else outcome

    def _post(self, route: str, body: dict[str, Any], seconds: float) -> tuple[int, object]:
        """The status, and the reply as JSON or else as text."""
        try:
            try:
                status, content = self._exchange(route, body, seconds)
            except ConnectionError:  # A server may close a connection that has been idle.
                status, content = self._exchange(route, body, seconds)
        except TimeoutError:
            raise
        except (OSError, HTTPException, UnicodeError) as error:
            raise CannotRunError(
                f"{self.name} does not answer: {self._shown(str(error))}. Check that the server is running, "
                "and its log if it has ended."
            ) from None
        if status in _DENIED:
            problem = f"refuses the key in {KEY_VARIABLE}" if self._key else f"needs a key in {KEY_VARIABLE}"
            raise CannotRunError(f"{self.name} {problem} (status {status}). Set it to the server's key.")
        if status != HTTPStatus.OK and status not in _REFUSED:
            raise CannotRunError(
                f"{self.name} answers /{route} with status {status}. Check the address, and that the server "
                "has loaded its model."
            )
        try:
            return status, json.loads(content)
        except (ValueError, RecursionError):
            return status, content.decode(errors="replace")

    def _exchange(self, route: str, body: dict[str, Any], seconds: float) -> tuple[int, bytes]:
        headers = {"Content-Type": "application/json"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        connection = self._connection
        connection.timeout = seconds
        try:
            if connection.sock:
                connection.sock.settimeout(seconds)
            connection.request("POST", f"{self._root}/{route}", json.dumps(body).encode(), headers)
            with connection.getresponse() as response:
                return response.status, response.read(LONGEST_LINE)
        except BaseException:
            connection.close()
            raise

    def _shown(self, reply: object) -> str:
        """A server may repeat the request's headers in an error."""
        text = json.dumps(reply)
        return (text.replace(json.dumps(self._key)[1:-1], "[the key]") if self._key else text)[:200]
