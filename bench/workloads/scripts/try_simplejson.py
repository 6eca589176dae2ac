import simplejson


def run(text):
    return simplejson.loads(text)
