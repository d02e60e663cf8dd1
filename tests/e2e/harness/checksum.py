"""The checksum of the journal and of backups, for tests that write those by hand."""

import ctypes


def xxh3(data: bytes) -> int:
    function = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    function.argtypes = [ctypes.c_char_p, ctypes.c_size_t]
    function.restype = ctypes.c_uint64
    return function(data, len(data))
