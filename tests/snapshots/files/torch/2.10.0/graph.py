def unwind(depth):
    return depth
