"""The harness's one way to give up."""

from lodestar import LodestarError


class CannotRunError(LodestarError):
    """The command cannot do its job. The message names the cause and the cure; the exit status is 2."""
