# flags: --function first
# refused: any number of arguments
def first(*numbers):
    return 1 // numbers[0] if numbers else 0
