"""Works out what each directory holds itself, where its size includes the rows within it."""


def own_sizes(paths: list[str], sizes: list[float]) -> list[float] | None:
    """Returns each size less those of the paths within it. They add up to the roots' sizes.

    Returns None unless the rows are a tree: counts of URLs look alike, but do not nest.
    """
    rows = {path.rstrip("/"): row for row, path in enumerate(paths)}
    own = list(sizes)
    nested = larger = 0
    for path, row in rows.items():
        while "/" in path:
            path = path.rpartition("/")[0]
            if (parent := rows.get(path)) is not None:
                own[parent] -= sizes[row]
                nested += 1
                larger += sizes[row] > sizes[parent]
                break
    # Sizes that du -h has rounded up may together exceed their parent's, though not by half.
    overfull = any(size < -whole / 2 for size, whole in zip(own, sizes, strict=True) if whole > 1e6)
    return own if nested and not larger and not overfull else None
