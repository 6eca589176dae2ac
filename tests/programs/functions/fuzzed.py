# A script for Atheris runs as it is.
import sys

import atheris


@atheris.instrument_func
def TestOneInput(data):
    provider = atheris.FuzzedDataProvider(data)
    if provider.ConsumeIntInRange(10, 200) == 123 and provider.ConsumeBytes(2) == b"ok":
        raise KeyError("found")  # BUG: exception


atheris.Setup(sys.argv, TestOneInput)
atheris.Fuzz()
