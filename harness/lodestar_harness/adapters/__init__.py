"""Any tokenizer, as oracle or as candidate, behind one interface of plain JSON requests and outcomes."""

from .candidate import Candidate
from .environments import oracle_for
from .opening import open_candidate, open_library
from .protocol import FIELDS, Model, Offer, Outcome, Request, failed, model_at

__all__ = [
    "FIELDS",
    "Candidate",
    "Model",
    "Offer",
    "Outcome",
    "Request",
    "failed",
    "model_at",
    "open_candidate",
    "open_library",
    "oracle_for",
]
