"""Numba's disk cache, changed so that a corrupt file or a full disk only costs a compilation."""

import pickle
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.serialize import dumps


class _ChecksumSerializer(CompileResultCacheImpl):
    """Corrupt machine code can still unpickle, and would then crash the process."""

    def reduce(self, compile_result: Any) -> tuple[int, bytes]:
        data = dumps(super().reduce(compile_result))
        return zlib.crc32(data), data

    def rebuild(self, target_context: Any, payload: tuple[int, bytes]) -> Any:
        checksum, data = payload
        if zlib.crc32(data) != checksum:
            raise ValueError("the cached function does not match its checksum")
        return super().rebuild(target_context, pickle.loads(data))


class RecoveringCache(FunctionCache):
    """Treats a failed load as a cache miss, and ignores a failed save."""

    _impl_class = _ChecksumSerializer

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(signature, target_context)
        except Exception:  # unpickling corrupt bytes can raise any type
            self._delete_index()
            return None

    def save_overload(self, signature: Any, compile_result: Any) -> None:
        try:
            super().save_overload(signature, compile_result)
        except Exception:  # it also unpickles the index
            self._delete_index()  # written first, so it may name a stale data file

    def _delete_index(self) -> None:
        with suppress(OSError):
            Path(self._cache_file._index_path).unlink()
