"""Make the cache of compiled code one that may be damaged, stale or unwritable.

Numba trusts its files: a short one raises, and a flipped bit is run as machine code. Importing this
module adds a checksum to each, and turns any failure into a miss, so that the entry is rebuilt.
The checksum follows the pickle, where programs that share the cache do not see it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from hashlib import sha256
from importlib import import_module
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import pytensor
from numba.core.caching import Cache, IndexDataCacheFile

_CHECKSUM_BYTES = sha256().digest_size

_open_for_write = IndexDataCacheFile._open_for_write
_load_index = IndexDataCacheFile._load_index
_load_data = IndexDataCacheFile._load_data


def _checksum(path: str, content: bytes) -> bytes:
    return sha256(Path(path).name.encode() + content).digest()


def _is_intact(path: str) -> bool:
    stored = Path(path).read_bytes()
    return stored[-_CHECKSUM_BYTES:] == _checksum(path, stored[:-_CHECKSUM_BYTES])


@contextmanager
def _write_with_checksum(self: IndexDataCacheFile, path: str) -> Iterator[BinaryIO]:
    yield (content := BytesIO())
    with _open_for_write(self, path) as stream:
        stream.write(content.getvalue() + _checksum(path, content.getvalue()))


def _load_intact_index(self: IndexDataCacheFile) -> dict[Any, str]:
    """An index that cannot be read counts as empty, and so the next save replaces it."""
    with suppress(Exception):
        if _is_intact(self._index_path):
            return _load_index(self)
    return {}


def _load_intact_data(self: IndexDataCacheFile, name: str) -> Any:
    return _load_data(self, name) if _is_intact(self._data_path(name)) else None


def _optional(method: Callable[..., Any]) -> Callable[..., Any]:
    """An intact entry may still raise anything: it imports modules by the names they once had."""

    @wraps(method)
    def attempt(*arguments: Any) -> Any:
        with suppress(Exception):
            return method(*arguments)
        return None

    return attempt


def _import_without_a_folder() -> None:
    """PyTensor makes its cache's folder on import. If it cannot, lend it one for that moment."""
    try:
        import_module("pytensor.link.numba.cache")
    except OSError:
        setting = type(pytensor.config).base_compiledir
        with TemporaryDirectory() as folder:
            usual, setting.val = setting.val, Path(folder)
            try:
                cache = import_module("pytensor.link.numba.cache")
            finally:
                setting.val = usual
        # Anyone could make the lent folder again, and fill it with code.
        vars(cache)["NUMBA_CACHE_PATH"] = usual / "numba"


IndexDataCacheFile._open_for_write = _write_with_checksum
IndexDataCacheFile._load_index = _load_intact_index
IndexDataCacheFile._load_data = _load_intact_data
Cache.load_overload = _optional(Cache.load_overload)
Cache.save_overload = _optional(Cache.save_overload)
_import_without_a_folder()
