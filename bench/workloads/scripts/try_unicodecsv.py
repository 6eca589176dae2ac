import io

import unicodecsv


def run(data):
    return list(unicodecsv.reader(io.BytesIO(data)))
