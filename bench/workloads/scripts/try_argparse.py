import argparse


def run(first, second, one, two):
    parser = argparse.ArgumentParser(prog="tool")
    parser.add_argument(first)
    parser.add_argument(second)
    return parser.parse_args([one, two])


# What the first use imports and compiles is then no part of each path.
argparse.ArgumentParser(prog="tool").format_usage()
run("a", "-b", "x", "-bc")
