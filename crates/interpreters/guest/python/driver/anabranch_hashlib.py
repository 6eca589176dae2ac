"""The module `_hashlib`: what `hashlib` and `hmac` take from OpenSSL, over the hashes that CPython has itself."""

import sys
from _operator import _compare_digest as compare_digest

from anabranch_extensions import end_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["compare_digest"]

OWN = "md5 sha1 sha224 sha256 sha384 sha512 sha3_224 sha3_256 sha3_384 sha3_512 shake_128 shake_256"
ONLY_IN_OPENSSL = ("sha512_224", "sha512_256", "ripemd160", "sm3", "md5_sha1", "md4", "whirlpool")
openssl_md_meth_names = frozenset((*OWN.split(), *ONLY_IN_OPENSSL[:4]))


class UnsupportedDigestmodError(ValueError):
    """`hmac` then computes the result in Python."""


def constructor(name: str) -> "Any":
    if not isinstance(name, str):
        raise TypeError("name must be a string")
    plain = name.lower().replace("-", "_").replace("sha_", "sha").replace("sha2_", "sha")
    if plain in ONLY_IN_OPENSSL:
        end_path(f"the hash `{name}` needs OpenSSL, which Anabranch's Python lacks")
    __import__("hashlib")
    return vars(sys.modules["hashlib"])["__get_builtin_constructor"](plain)


def new(name: str, *arguments: object, **keywords: object) -> "Any":
    return constructor(name)(*arguments, **keywords)


def __getattr__(name: str) -> "Any":
    """`hmac` asks for the type of this one. `hashlib` takes its own constructors in place of the others."""
    if name == "openssl_sha256" and sys._getframe(1).f_globals["__name__"] == "hmac":
        return len
    raise AttributeError(name)


def hmac_new(*arguments: object, **keywords: object) -> None:
    raise UnsupportedDigestmodError


hmac_digest = hmac_new


def get_fips_mode() -> int:
    return 0


def pbkdf2_hmac(
    hash_name: str, password: bytes, salt: bytes, iterations: int, dklen: "int | None" = None
) -> bytes:
    """As in RFC 8018."""
    import hmac

    keyed = hmac.new(bytes(memoryview(password)), None, constructor(hash_name))
    if iterations < 1:
        raise ValueError("iteration value must be greater than 0.")
    if dklen is not None and dklen < 1:
        raise ValueError("key length must be greater than 0.")
    length, key = dklen or keyed.digest_size, b""
    while len(key) < length:
        number = len(key) // keyed.digest_size + 1
        message, total = bytes(memoryview(salt)) + number.to_bytes(4, "big"), 0
        for _ in range(iterations):
            step = keyed.copy()
            step.update(message)
            message = step.digest()
            total ^= int.from_bytes(message, "big")
        key += total.to_bytes(keyed.digest_size, "big")
    return key[:length]


def scrypt(*arguments: object, **keywords: object) -> bytes:
    end_path("`hashlib.scrypt` needs OpenSSL, which Anabranch's Python lacks")
