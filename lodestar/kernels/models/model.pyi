from typing import ClassVar

from lodestar.kernels.core.vocabulary import Vocabulary

class Model:
    vocabulary: Vocabulary
    cuts: bool

class Passthrough(Model):
    ID: ClassVar[int]
