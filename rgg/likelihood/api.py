"""`reconstruct`: the estimator that a researcher should call, and the path from a graph to its map."""

from collections.abc import Hashable
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from scipy.sparse.csgraph import breadth_first_order
from tqdm import tqdm

from rgg.graph import Graph, as_graph, components, pattern
from rgg.known import read_known
from rgg.likelihood import paths, verdict
from rgg.likelihood.data import LARGE, Data, two_sides, with_entries
from rgg.likelihood.family import as_counts
from rgg.likelihood.fit import fit_every_pair
from rgg.likelihood.folds import hold_out
from rgg.likelihood.part import Part
from rgg.likelihood.peaks import average, peaks_of
from rgg.likelihood.record import Record
from rgg.likelihood.result import Reconstruction
from rgg.likelihood.select import Starts, select
from rgg.likelihood.trials import Trainer
from rgg.links import Link, as_link, is_steep
from rgg.metric import Components, fit_components
from rgg.threads import one_blas_thread

MIN_VERTICES = 30
MAX_VERTICES = 5_000_000
MAX_AMBIENT_DIM = 10
MAX_ESTIMATED_DIM = 5


def reconstruct(
    graph: Any,
    link: Link | None = None,
    *,
    dim: int | None = None,
    ambient_dim: int | None = None,
    weight: Hashable = "weight",
    bipartite: bool = False,
    known: Any = None,
    seed: int = 0,
    progress: bool = True,
) -> Reconstruction:
    """Place the vertices of a graph so that distance explains its edges, or their weights.

    The positions maximise the posterior of independent pairs with log-odds `f(|x_i - x_j|) + s_i + s_j`, on
    a smooth surface. Held-out pairs choose the dimensions, and whether there are vertex terms `s` for hubs.
    Where several peaks predict about equally well, as in a sparse graph with hubs, their mean comes back.
    In a graph with few cycles, such as a road network, shortest paths help to fix the outline and dimensions.
    The choices are made on the largest component, and others of 30 vertices or more are placed with them.

    Parameters
    ----------
    graph
        A networkx graph, a matrix, a table of edges or a list of pairs, of up to 5 million vertices.
        The benchmarks reach 1 million.
    link
        The probability of an edge at each distance, if you know it. Edges are then yes or no, and distances
        are in its unit. A link that predicts clearly more edges than there are is refused.
    dim, ambient_dim
        The dimension of the shape, and that of the space round it. Either is estimated, up to 5, if left out.
    weight
        The attribute or column of weights: by default `weight`, or else a table's `count` or `flow`. They are
        read as counts, in any unit, unless they do not fall with distance. With None, edges are yes or no.
    bipartite
        Whether a matrix's rows and columns, or a table's two ends, are different vertices.
    known
        The positions of some vertices, as a dict, a table or an array. They are held fixed, and give the map
        its unit and its dimension. Latitude and longitude give km.
    seed
        Decides which pairs are held out.
    progress
        Whether to show a progress bar after three seconds.

    Returns
    -------
    Reconstruction
        Positions, distances and their errors. With neither `link` nor `known`, the unit is the mean length
        of an edge. The fit has converged, and predicts held-out pairs better than degrees or communities do.

    Raises
    ------
    NoGeometry
        If degrees alone, or a few communities, predict held-out pairs as well as positions do.
    ValueError
        If the input cannot be read, or the link or the known positions do not match the graph.

    Notes
    -----
    Without a link, some shapes cannot be told apart: a circular arc is a straight line under another link.
    The flatter one comes back.

    Examples
    --------
    >>> import rgg
    >>> truth = rgg.sample(rgg.Sphere(), 1000, rgg.Exponential(2))
    >>> found = rgg.reconstruct(truth.graph, truth.link, dim=2, ambient_dim=3)
    >>> bool(abs(found.euclidean(0, 1) - truth.euclidean(0, 1)) < 4 * found.stderr(0, 1))
    True
    """
    link = None if link is None else as_link(link)
    _ambient_dims(dim, ambient_dim)  # before the slow work of reading
    cleaned = as_graph(graph, weight=weight, bipartite=bipartite, weighted=link is None)
    anchors = None if known is None else read_known(known, cleaned.nodes)
    ambient_dims = _ambient_dims(dim, ambient_dim, None if anchors is None else anchors.points.shape[1])
    groups, rng = _groups(cleaned), np.random.default_rng(seed)
    values, unit = (None, 1.0) if cleaned.weights is None else as_counts(cleaned.weights)
    bar = _Progress(desc="reconstruct", unit=" sweeps", delay=3, leave=False, disable=not progress)

    def read(rows: np.ndarray) -> Data:
        return replace(_read(cleaned, values, rows, rng), progress=bar)

    with bar, one_blas_thread():
        main, record = fit(read(groups[0]), link, dim, ambient_dims, rng)
        parts = fit_components(
            lambda rows: main if rows is groups[0] else _fit_like(main, read(rows), link, rng),
            groups,
            MIN_VERTICES,
        )
        ceiling = ambient_dims[-1] * (len(ambient_dims) > 1)
        record = replace(record, weight=weight, weight_unit=unit, link=link, ceiling=ceiling)
        result = Reconstruction(cleaned, Components(groups, parts), record)
        return result if anchors is None else result._on(anchors, pin=True)


def fit(
    data: Data,
    link: Link | None,
    dim: int | None,
    ambient_dims: range,
    rng: np.random.Generator,
    terms: bool | None = None,
) -> tuple[Part, Record]:
    """One component: hold pairs out, start, select, test for geometry, fit every pair, average."""
    data.progress("starts")
    if dim is None:
        dim, ambient_dims = paths.dimensions(data, ambient_dims)
    # A step has no slope to draw a misplaced vertex home. A spline stands in, and the link gives the unit.
    curve = None if link is None or is_steep(link) else link
    begin = Starts(Trainer(hold_out(data, rng), curve), ambient_dims, terms, rng)
    while (
        data.counts and terms is None and (power := verdict.power(begin.trainer, begin.first())) < data.power
    ):
        data = data.raised(power)
        begin.read_as(power)

    data.progress("choosing a model")
    trainer, (best, race) = begin.trainer, select(begin, dim)
    rivals = verdict.degrees_alone(trainer, best), verdict.communities(trainer, best)
    verdict.check(trainer, best, *rivals)

    data.progress("fitting every pair")
    # More vertices are each better placed, so a patch takes in more of them, but not in proportion.
    patch = int(best.patch * np.sqrt(data.n / len(best.model.x)))
    peaks = peaks_of(data, race, best, rng)
    models = [peak.model for peak in peaks[: len(trainer.folds)]]
    model, departures = average(data, fit_every_pair(data, trainer, best, models, patch, rng), peaks, patch)
    return Part.of(data, model, departures, patch, link), Record.of(trainer, best, race.tried, rivals)


def _fit_like(main: Part, data: Data, link: Link | None, rng: np.random.Generator) -> Part:
    """A smaller component, with the choices and the unit of the largest."""
    model, same = main.model, range(main.model.ambient_dim, main.model.ambient_dim + 1)
    part = fit(data.raised(main.data.power), link, model.dim, same, rng, model.terms is not None)[0]
    return part if link else part.in_unit_of(main)


def _read(graph: Graph, values: np.ndarray | None, rows: np.ndarray, rng: np.random.Generator) -> Data:
    matrix = graph.adjacency if values is None else with_entries(graph.adjacency, values)
    matrix = matrix if np.array_equal(rows, np.arange(len(graph.nodes))) else matrix[rows][:, rows]
    if graph.sides is None:
        sides = two_sides(matrix if values is None else pattern(matrix))
    else:
        sides = graph.sides[rows]
    return Data.of(matrix, sides, float(values is not None), rng)


def _groups(graph: Graph) -> list[np.ndarray]:
    if len(graph.nodes) > MAX_VERTICES:
        raise ValueError(f"The limit is {MAX_VERTICES:,} vertices. Pass the subgraph of one region.")
    groups = components(graph.adjacency)
    if len(groups[0]) < MIN_VERTICES:
        raise ValueError(
            f"Too few vertices to show any geometry: the largest component has {len(groups[0])}, "
            f"and at least {MIN_VERTICES} are needed."
        )
    if len(groups[0]) > LARGE:  # with neighbours close in memory, everything that follows is quicker
        groups[0] = breadth_first_order(graph.adjacency, groups[0][0], return_predecessors=False)
    return groups


def _ambient_dims(dim: int | None, ambient_dim: int | None, coordinates: int | None = None) -> range:
    if coordinates and ambient_dim not in (None, coordinates):
        raise ValueError(
            f"The known positions have {coordinates} coordinates, not {ambient_dim}. Leave out `ambient_dim`."
        )
    ambient_dim = coordinates or ambient_dim
    for name, value in (("dim", dim), ("ambient_dim", ambient_dim)):
        if value is not None and not (isinstance(value, Integral) and 1 <= value <= MAX_AMBIENT_DIM):
            raise ValueError(f"`{name}` must be a whole number from 1 to {MAX_AMBIENT_DIM}, not {value!r}.")
    if dim and ambient_dim and dim > ambient_dim:
        raise ValueError(f"A shape of dimension {dim} does not fit in R^{ambient_dim}: raise `ambient_dim`.")
    if ambient_dim:
        return range(ambient_dim, ambient_dim + 1)
    return range(dim or 1, max(MAX_ESTIMATED_DIM, (dim or 0) + 1) + 1)


class _Progress(tqdm):
    """Counts sweeps, and names the stage that is running."""

    monitor_interval = 0  # its thread would outlive the call

    def __call__(self, stage: str = "") -> None:
        if stage:
            self.set_postfix_str(stage, refresh=False)
        self.update(not stage)
