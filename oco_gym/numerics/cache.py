"""The disk cache of compiled code.

numba's own misses edits to a callee in another file, lets two processes swap the files of two
signatures, and raises on a full disk. Here each signature has a file of its own and there is no
index to race for. The file records the source of every module of kernels that was loaded.
"""

import contextlib
import hashlib
import inspect
import pickle
import sys
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

_SOURCES: dict[str, bytes] = {}


def watch(module: str) -> None:
    """Make an edit to this module invalidate whatever is compiled while it is loaded."""
    if module not in _SOURCES:
        _SOURCES[module] = hashlib.sha256(inspect.getsource(sys.modules[module]).encode()).digest()


class _Entries(IndexDataCacheFile):
    def load(self, key: Any) -> Any:
        try:
            sources, code = self._load_data(self._name(key))
        except (OSError, EOFError, pickle.UnpicklingError):
            return None
        # Code cannot depend on a module that this process has not loaded.
        fresh = all(_SOURCES.get(module, source) == source for module, source in sources.items())
        return pickle.loads(code) if fresh else None

    def save(self, key: Any, data: Any) -> None:
        self._save_data(self._name(key), (_SOURCES, self._dump(data)))

    def _name(self, key: Any) -> str:
        digest = hashlib.sha256(repr((key, numba.__version__)).encode()).hexdigest()
        return f"{self._index_name.removesuffix('.nbi')}.{digest[:20]}.nbc"


class KernelCache(FunctionCache):
    """One function's cache. Raises RuntimeError if no folder is writable."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file = _Entries(self.cache_path, self._impl.filename_base, None)

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        # Without numba's hash of the closure, which differs from process to process.
        return sig, codegen.magic_tuple()

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # the next process compiles again
            super().save_overload(sig, data)
