def empty():
    pass
