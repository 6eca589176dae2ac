import html.parser


def run(text):
    parser = html.parser.HTMLParser()
    parser.feed(text)
    parser.close()
