# The system interpreter has this function, from OpenSSL.
# flags: --function derive
# incomplete: unsupported
import hashlib


def derive(flag: bool):
    return hashlib.scrypt(b"", salt=b"", n=2, r=1, p=1) if flag else hashlib.md5(b"").hexdigest()
