from lodestar.kernels.core.memory import Block
from lodestar.kernels.postprocess.encoding import Encoding

FIELDS: tuple[str, ...]
DETAILED_FIELDS: tuple[str, ...]

def field_of(encodings: list[Encoding], name: str) -> Block: ...
