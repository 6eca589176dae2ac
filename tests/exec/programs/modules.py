# Each compiled module prints what it finds.
import array, binascii, bisect, csv, datetime, decimal, hashlib, heapq, io, json, math, pickle, random, re, struct
import sys, unicodedata, zlib
from xml.etree import ElementTree

print(json.loads('{"a": [1, 2.5e3, null, "\\u20ac"]}') == {"a": [1, 2500.0, None, "\u20ac"]}, json.dumps({"b": 0.1}))
print(re.findall(r"(?i)(\w+)@(\w+)\b", "Ann@Home, bo@x"), struct.unpack("<hq?f", struct.pack("<hq?f", -2, 2**40, 1, 0.5)))
print(list(csv.reader(io.StringIO('a,"b ""c"""\r\n1,2'))), binascii.b2a_base64(b"any"), binascii.crc32(b"any"))
print(zlib.decompress(zlib.compress(b"ab" * 500)) == b"ab" * 500, hashlib.sha256(b"").hexdigest(), hashlib.md5().digest())
print(unicodedata.name("\xe9"), ascii(unicodedata.normalize("NFD", "\xe9")), "\u65e5".encode("shift_jis"))
print(datetime.datetime(2024, 2, 28, 23) + datetime.timedelta(hours=25), decimal.Decimal(1) / 7, math.factorial(25))
print(math.isqrt(10**30), round(math.gamma(4.5), 9), float("1e-320"), repr(2.0**70), 10**40 // 7, int("z" * 12, 36))
random.seed(1)
numbers = [random.randrange(1000) for _ in range(300)]
print(sorted(numbers, key=str)[::60], heapq.nsmallest(3, numbers), bisect.bisect(sorted(numbers), 500))
print(pickle.loads(pickle.dumps({1: array.array("h", [1, 2])})), ElementTree.fromstring("<a b='c'>d</a>").attrib)
print({"x", "y", "z", 1, (2, "w")}, hash("x"), sys.version_info[:2])
sys.exit(3)
