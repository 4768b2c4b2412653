from typing import ClassVar

from lodestar.kernels.vocabulary import Vocabulary

class Model:
    vocabulary: Vocabulary
    cuts: bool

class Echo(Model):
    ID: ClassVar[int]
