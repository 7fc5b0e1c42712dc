def pair(groups, rates):
    pairs = []
    for group, rate in zip(groups, rates, strict=False):
        pairs.append((group, rate))
    return pairs
