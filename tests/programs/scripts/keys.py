# Symbolic keys meet concrete ones in dicts and sets, also inside tuples, and after a table has grown.
# flags: --function look --param str:2 --param int
# lines: all
def look(name, number):
    table = {name: 1, (name, number): 2}
    table.update((f"k{index}", index) for index in range(9))
    seen = {name, number, "ab", 7}
    if len(seen) == 2:
        assert ("ab", 7) not in table  # BUG: exception
    if len(table) == 10:
        del table[name]
        return table["k3"]  # BUG: exception
    return len(seen - {name, number})
