def unwind(depth):
    if depth > 100:
        raise RuntimeError(f"the graph of {depth} nodes is too deep to free")
    return depth
