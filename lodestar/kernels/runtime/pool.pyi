from typing import Generic, TypeVar

_Item = TypeVar("_Item")

class Pool(Generic[_Item]):
    def take(self) -> _Item | None: ...
    def put(self, item: _Item) -> int: ...
