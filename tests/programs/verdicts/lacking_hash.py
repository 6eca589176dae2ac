# The system interpreter has this function, from OpenSSL.
# flags: --function derive
# incomplete: unsupported
import hashlib


def derive(flag: bool):
    return hashlib.scrypt if flag else hashlib.md5(b"").hexdigest()
