"""The figures of pair counts and of triples."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import SymLogNorm
from matplotlib.ticker import MaxNLocator

from .drawing import Figure, add_legend, canvas, counted, label_logarithms
from .folder import Array, Folder

ORDERS = ["ℓ = 0", "ℓ = 2", "ℓ = 4"]
DIVERGING = colormaps["RdBu_r"].with_extremes(bad="0.6")
MOST_DECADES = 5


def of_pairs(folder: Folder) -> Iterator[Figure]:
    yield _counts(folder)
    for name, draw in [
        ("xi", _xi),
        ("wp", _wp),
        ("multipoles", _multipoles),
        ("covariance", _covariance),
    ]:
        if _is_drawable(folder, name):
            yield draw(folder)


def of_triples(folder: Folder) -> Iterator[Figure]:
    name = "zeta" if _is_drawable(folder, "zeta") else "multipoles"
    if not _is_drawable(folder, name):
        return
    edges = folder.result("bin_edges")[:, 0]
    orders = _values(folder, name).reshape(-1, len(edges) - 1, len(edges) - 1)
    rows = -(-len(orders) // 3)
    columns = -(-len(orders) // rows)
    figure, panels = canvas(columns, width=3.6 * columns, height=2.9 * rows, rows=rows)
    panels = np.ravel(panels)
    for order, (axes, values) in enumerate(zip(panels, orders)):
        _paint(axes, edges, edges, values)
        axes.set(title=f"ℓ = {order}", box_aspect=1)
        axes.set(xlabel=folder.with_unit("r₁"), ylabel=folder.with_unit("r₂"))
        if _is_logarithmic(edges):
            axes.set(xscale="log", yscale="log")
            label_logarithms(axes.xaxis)
            label_logarithms(axes.yaxis)
    for axes in panels[len(orders):]:
        axes.remove()
    subject = "three-point function ζ" if name == "zeta" else "counts of triples"
    caption = f"The multipoles of the {subject}, by the two sides that meet at the angle."
    yield Figure(name, caption + _gaps(orders), figure)


def _counts(folder: Folder) -> Figure:
    counts = folder.result("counts").sum(axis=1)
    figure = _curve(folder, counts, None, "pairs")
    return Figure("counts", f"The pairs in each bin of {_separation(folder)}.", figure)


def _xi(folder: Folder) -> Figure:
    xi = _values(folder, "xi")
    if folder.has("pi_edges") or folder.has("mu_edges"):
        return _xi_map(folder, xi)
    on_sphere = bool(folder.options.get("sphere"))
    name, label = ("w_theta", "w(θ)") if on_sphere else ("xi", "ξ(r)")
    log_log = on_sphere and _is_logarithmic(folder.result("bin_edges")[:, 0])
    figure = _curve(folder, xi[:, 0], _errors(folder), label, log_log)
    return Figure(name, f"The correlation function {label}.{_bars(folder)}{_gaps(xi)}", figure)


def _xi_map(folder: Folder, xi: Array) -> Figure:
    edges = folder.result("bin_edges")[:, 0]
    figure, axes = canvas(height=5.5)
    axes.set(xlabel=folder.with_unit(_separation(folder)))
    if folder.has("mu_edges"):
        _paint(axes, edges, folder.result("mu_edges")[:, 0], xi, "ξ(s, μ)")
        axes.set(ylabel="μ")
        if _is_logarithmic(edges):
            axes.set_xscale("log")
            label_logarithms(axes.xaxis)
        return Figure("xi", f"The correlation function ξ(s, μ).{_gaps(xi)}", figure)
    along = folder.result("pi_edges")[:, 0]
    # The cells between the quadrants have no width if the bins start at 0.
    half = np.vstack([xi[::-1], np.full(xi.shape[1], np.nan), xi])
    whole = np.column_stack([half[:, ::-1], np.full(len(half), np.nan), half])
    _paint(axes, np.r_[-edges[::-1], edges], np.r_[-along[::-1], along], whole, "ξ(rₚ, π)")
    axes.set(ylabel=folder.with_unit("π"))
    if 1 / 3 <= along[-1] / edges[-1] <= 3:
        axes.set_aspect("equal", anchor="E")
    caption = f"The correlation function ξ(rₚ, π), mirrored to four quadrants.{_gaps(xi)}"
    return Figure("xi", caption, figure)


def _wp(folder: Folder) -> Figure:
    wp = _values(folder, "wp")[:, 0]
    figure = _curve(folder, wp, _errors(folder), folder.with_unit("wₚ(rₚ)"), log_log=True)
    return Figure("wp", f"The projected correlation function.{_bars(folder)}{_gaps(wp)}", figure)


def _multipoles(folder: Folder) -> Figure:
    multipoles, errors = _values(folder, "multipoles"), _errors(folder)
    s = _places(folder)
    bars = [None] * len(ORDERS) if errors is None else s**2 * errors.reshape(multipoles.shape)
    figure, axes = canvas()
    legend = [
        axes.errorbar(s, s**2 * values, bar, fmt=f"{marker}-", markersize=4, label=order)
        for order, marker, values, bar in zip(ORDERS, "os^", multipoles, bars)
    ]
    axes.axhline(0, color="0.6", linewidth=0.6, zorder=0)
    axes.set(ylabel="s² ξₗ(s)" + f" ({folder.unit})²" * bool(folder.unit))
    _label_separations(axes, folder)
    add_legend(figure, legend)
    caption = f"The monopole, quadrupole and hexadecapole.{_bars(folder)}{_gaps(multipoles[0])}"
    return Figure("multipoles", caption, figure)


def _covariance(folder: Folder) -> Figure:
    covariance = _values(folder, "covariance")
    errors = np.sqrt(covariance.diagonal())
    errors[errors == 0] = np.nan
    figure, axes = canvas(width=6.4, height=5)
    drawn = axes.imshow(
        covariance / errors / errors[:, None], DIVERGING, vmin=-1, vmax=1, origin="lower",
        interpolation="none",
    )
    figure.colorbar(drawn, label="correlation coefficient")
    subject = "wₚ" if folder.has("wp") else "w(θ)" if folder.options.get("sphere") else "ξ(r)"
    for axis in [axes.xaxis, axes.yaxis]:
        axis.set_label_text(f"bin of {_separation(folder)}")
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if folder.has("multipoles"):
        subject = "the multipoles"
        borders = np.linspace(0, len(errors), len(ORDERS) + 1) - 0.5
        for axis, line in [(axes.xaxis, axes.axvline), (axes.yaxis, axes.axhline)]:
            axis.set_ticks((borders[:-1] + borders[1:]) / 2, ORDERS)
            for border in borders[1:-1]:
                line(border, color="k", linewidth=0.8)
    grey = " Bins with no variance are grey." * bool(np.isnan(errors).any())
    return Figure("covariance", f"The jackknife correlation matrix of {subject}.{grey}", figure)


def _curve(
    folder: Folder, values: Array, errors: Array | None, label: str, log_log: bool = False
) -> Any:
    figure, axes = canvas()
    axes.errorbar(_places(folder), values, errors, fmt="o-", markersize=4)
    axes.set(ylabel=label)
    _label_separations(axes, folder, log_log)
    known = values[~np.isnan(values)]
    if (known > 0).all() and (log_log or known.max() > 30 * known.min()):
        axes.set_yscale("log")
        label_logarithms(axes.yaxis)
    elif log_log and known.any():
        axes.set_yscale("symlog", linthresh=_linear_part(known))
        axes.autoscale(axis="y")
        axes.set(ylabel=f"{label}, linear near 0")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.axhline(0, color="0.6", linewidth=0.6, zorder=0)
    return figure


def _paint(axes: Any, across: Array, up: Array, values: Array, label: str = "") -> None:
    """A map whose colours are logarithmic on either side of zero, and linear near it."""
    most = np.nanmax(np.abs(values), initial=0) or 1
    norm = SymLogNorm(_linear_part(values, share=0.25), vmin=-most, vmax=most)
    drawn = axes.pcolormesh(across, up, values.T, cmap=DIVERGING, norm=norm, rasterized=True)
    axes.figure.colorbar(drawn, ax=axes, label=label, format="{x:g}")


def _linear_part(values: Array, share: float = 0) -> float:
    """A power of ten that at most about this share of the values are smaller than, zeros aside."""
    decades = np.log10(np.abs(values[np.nan_to_num(values) != 0]))
    if len(decades) == 0:
        return 1
    power = np.floor(max(np.quantile(decades, share), decades.max() - MOST_DECADES))
    return float(1.001 * 10**power)  # On the power itself, rounding can add a decade of ticks.


def _label_separations(axes: Any, folder: Folder, logarithmic: bool = False) -> None:
    axes.set(xlabel=folder.with_unit(_separation(folder)))
    if logarithmic or _is_logarithmic(folder.result("bin_edges")[:, 0]):
        axes.set_xscale("log")
        label_logarithms(axes.xaxis)


def _separation(folder: Folder) -> str:
    if folder.options.get("sphere"):
        return "θ"
    return "rₚ" if folder.has("pi_edges") else "s" if folder.has("mu_edges") else "r"


def _is_logarithmic(edges: Array) -> bool:
    are_even = len(edges) > 2 and np.allclose(np.diff(edges), edges[1] - edges[0], atol=0)
    return bool(edges[0] > 0 and edges[-1] > 10 * edges[0] and not are_even)


def _places(folder: Folder) -> Array:
    """Each bin's mean separation, or else its middle."""
    edges = folder.result("bin_edges")[:, 0]
    low, high = edges[:-1], edges[1:]
    middles: Array = np.sqrt(low * high) if _is_logarithmic(edges) else (low + high) / 2
    if not folder.has("mean_separation"):
        return middles
    weights = folder.result("weighted" if folder.has("weighted") else "counts")
    with np.errstate(all="ignore"):
        means = np.nansum(folder.result("mean_separation") * weights, axis=1) / weights.sum(axis=1)
    # Negative weights can put a mean outside its bin, and 0 has no logarithm.
    return np.where((low < means) & (means <= high), means, middles)


def _values(folder: Folder, name: str) -> Array:
    values = folder.result(name)
    return np.where(np.isfinite(values), values, np.nan)


def _is_drawable(folder: Folder, name: str) -> bool:
    if not folder.has(name):
        return False
    if not (is_drawable := bool(np.isfinite(folder.result(name)).any())):
        folder.notes.append(f"{name} is not drawn, as it has no finite value")
    return is_drawable


def _errors(folder: Folder) -> Array | None:
    return np.sqrt(_values(folder, "covariance").diagonal()) if folder.has("covariance") else None


def _bars(folder: Folder) -> str:
    return " Bars are one standard deviation, by the jackknife." * folder.has("covariance")


def _gaps(values: Array) -> str:
    missing = np.count_nonzero(np.isnan(values))
    return f" It has no value in {counted(missing, 'bin')}." if missing else ""
