"""Tasks as bytes that hold no calls: a part of the genotypes travels as the numbers of its individuals and markers."""

import io
import pickle
from typing import Any

import cloudpickle

from breedcast.genotypes.calls import Store

_GENOTYPES = "the genotypes"


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, genotypes: Store | None) -> None:
        super().__init__(file)
        self._genotypes = genotypes

    def persistent_id(self, thing: object) -> str | None:
        return _GENOTYPES if thing is self._genotypes and thing is not None else None

    def reducer_override(self, thing: object) -> Any:
        if isinstance(thing, Store) and thing.origin:
            return thing.origin.copied, ()
        return super().reducer_override(thing)


class _Unpacker(pickle.Unpickler):
    def __init__(self, parcel: bytes, genotypes: Store | None) -> None:
        super().__init__(io.BytesIO(parcel))
        self._genotypes = genotypes

    def persistent_load(self, _name: str) -> Store | None:
        return self._genotypes


def pack(thing: object, genotypes: Store | None) -> bytes:
    _Packer(file := io.BytesIO(), genotypes).dump(thing)
    return file.getvalue()


def unpack(parcel: bytes, genotypes: Store | None) -> Any:
    return _Unpacker(parcel, genotypes).load()
