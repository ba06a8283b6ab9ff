"""How many friends-of-friends groups there are of each mass."""

from collections.abc import Iterator

import numpy as np

from .drawing import Figure, canvas, counted, label_logarithms
from .folder import Array, Folder


def figures(folder: Folder) -> Iterator[Figure]:
    masses, sizes = (folder.result(name)[:, 0] for name in ["masses", "sizes"])
    kept = np.isfinite(masses) & (masses > 0)
    if not kept.any():
        folder.notes.append("no mass function is drawn, as no group has a positive mass")
        return
    counts, edges = _histogram(masses[kept], sizes[kept])
    label, scale = "groups in each bin", np.ones(len(counts))
    if volume := folder.box_sides(folder.report["dimensions"]).prod():
        label, scale = "dn / dlog₁₀ M, per unit volume", 1 / (volume * np.diff(np.log10(edges)))
    middles = np.sqrt(edges[:-1]) * np.sqrt(edges[1:])
    points = np.array([middles, counts * scale, np.sqrt(counts) * scale])[:, counts > 0]
    weighted = folder.options.get("weights") or folder.options.get("weights-file")
    figure, axes = canvas()
    axes.errorbar(*points, fmt="o", markersize=4)
    axes.set(xscale="log", yscale="log", xlim=edges[[0, -1]])
    axes.set(xlabel="mass M" if weighted else "mass M (members)", ylabel=label)
    label_logarithms(axes.xaxis)
    label_logarithms(axes.yaxis)
    caption = f"The mass function of {counted(int(kept.sum()), 'group')}, with Poisson errors."
    if not kept.all():
        caption += f" It leaves out {counted(int((~kept).sum()), 'group')} with no positive mass."
    yield Figure("mass_function", caption, figure)


def _histogram(masses: Array, sizes: Array) -> tuple[Array, Array]:
    """Bins that double from the least mass. With equal members, edges fall between sizes."""
    member = masses[0] / sizes[0]
    are_equal = np.allclose(masses / sizes, member, rtol=1e-9, atol=0)
    values = sizes if are_equal else masses
    counts = np.bincount(np.log2(values / values.min()).astype(int))
    edges = values.min() * 2.0 ** np.arange(len(counts) + 1)
    return counts, (edges - 0.5) * member if are_equal else edges
