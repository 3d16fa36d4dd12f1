"""From a trial to a start in one dimension less."""

from dataclasses import replace

import numpy as np

from rgg.geometry import principal_coordinates
from rgg.likelihood.data import LARGE, Data, with_entries
from rgg.likelihood.paths import straightened
from rgg.likelihood.posterior import Model
from rgg.likelihood.race import Race
from rgg.likelihood.trials import Trial, score
from rgg.metric import chord
from rgg.surface import unroll

# The power of length that an edge costs. At 1 paths cut across bends; at 2 a few long edges tear the map.
_DETOUR = 1.5


def lowered(race: Race, trial: Trial) -> Trial:
    """The trial in one dimension less: its shadow, or the trial unrolled if the shadow is folded."""
    folds, dims = race.trainer.folds, trial.model.ambient_dim - 1

    def judged(how: str, xs: list[np.ndarray]) -> Trial:
        models = tuple(replace(model, x=x, tangents=None) for model, x in zip(trial.models, xs, strict=True))
        return race.trainer.judge(replace(trial, start=f"{trial.origin}, {how}", models=models, patch=0))

    shadow = judged("lowered", [principal_coordinates(model.x)[:, :dims] for model in trial.models])
    if (
        not trial.model.short_range
        or folds[0].train.n > LARGE
        or not trial.beats(shadow, margin=race.margin / 3)
    ):
        return shadow
    pairs = zip(folds, trial.models, strict=True)
    return max(shadow, judged("unrolled", [_unrolled(f.train, model, dims) for f, model in pairs]), key=score)


def _unrolled(data: Data, model: Model, dims: int) -> np.ndarray:
    """The model's map laid out flat in fewer dimensions: patch by patch, which keeps a shape's outline.

    Hubs leave a map in clumps that no patch joins, so that is laid out by the lengths of paths, on which an
    edge that cuts across a bend is dear.
    """
    if model.terms is None:  # patches are two edges wide, if there is room
        return unroll(model.x, dims, int(min(max(4 * np.median(data.degrees), 40), 20 + data.n / 12)))

    def lengths(x: np.ndarray) -> np.ndarray:
        return chord(np.repeat(x, data.degrees, axis=0), x[data.graph.indices])

    flat = straightened(with_entries(data.graph, lengths(model.x) ** _DETOUR), dims)[0]
    return flat * np.median(lengths(model.x)) / np.median(lengths(flat))
