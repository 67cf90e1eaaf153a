"""The Cox screen: keep the coordinates that are associated with survival."""

from dataclasses import replace

import numpy as np
import pandas as pd

from omicsnet.cohort.data import Cohort
from omicsnet.errors import InputError
from omicsnet.settings.survival import ScreenSettings
from omicsnet.settings.train import TrainSettings
from omicsnet.stats.arrays import Bools, Floats, Ints
from omicsnet.stats.cox import fit_each, score_tests
from omicsnet.training.results import Embedding
from omicsnet.wording import endpoint_name


def check_screen(cohort: Cohort, settings: TrainSettings) -> None:
    """Refuse a screen that cannot run, before anything is fitted."""
    screen = settings.screen
    if not screen.enabled:
        return
    if settings.autoencoder.any_layers:
        raise InputError(
            f"screen.enabled=true cannot be used with the {settings.autoencoder.kind} embedding, "
            "in which survival plays no part. Use method=takahashi2020."
        )
    outcome = cohort.endpoints.get(screen.endpoint)
    if outcome is None or not outcome["event"].any():
        raise InputError(
            f"{cohort.name} has no {screen.endpoint}_time with an observed event, "
            "by which this method chooses its features. Add them to the clinical table, name "
            "another endpoint with screen.endpoint, or use method=shared."
        )
    embedded = cohort.select(settings.layers).layers
    if not set(screen.controls or ()) <= set(embedded):
        raise InputError(
            f"screen.controls={screen.controls} names a layer that is not embedded. "
            f"Choose from: {', '.join(embedded)}."
        )


def screen_embedding(embedding: Embedding, settings: ScreenSettings) -> Embedding:
    """Narrow the coordinates and the embedder to what passes, or say that nothing does."""
    codes = embedding.coordinates
    outcome = embedding.cohort.endpoints[settings.endpoint]
    table = screen_table(codes, code_layers(codes), outcome, settings)
    embedding = replace(embedding, unscreened=codes, screen=table)
    passed = table.index[table["selected"]]
    if passed.empty:
        failure = (
            f"No survival subtype was found: none of the {len(table):,} codes passed the Cox "
            f"screen on {endpoint_name(settings.endpoint).lower()}."
        )
        return replace(embedding, failure=failure)
    embedder, kept = embedding.embedder, table["selected"]
    parts = [part.keeping(kept[list(part.names)].to_numpy()) for part in embedder.parts]
    parts = [part for part in parts if part.names]
    layers = {name: embedder.transforms[name] for part in parts for name in part.encoder.layers}
    # Members' own codes can be screened only where they are among the coordinates.
    members = embedding.variants if embedder.scope == "each" else ()
    return replace(
        embedding,
        embedder=replace(embedder, transforms=layers, parts=tuple(parts)),
        coordinates=codes[passed],
        variants=tuple(own[:, kept] for own in members if own[:, kept].any()),
    )


def code_layers(codes: pd.DataFrame) -> pd.Series:
    """Return the layer of each code, such as `rppa` for `rppa:17`; `all` for a joint code."""
    return pd.Series([name.rpartition(":")[0] or "all" for name in codes], codes.columns)


def screen_table(
    features: pd.DataFrame, layers: pd.Series, outcome: pd.DataFrame, settings: ScreenSettings
) -> pd.DataFrame:
    """Return each feature's layer, hazard_ratio (per unit), p and whether it is selected."""
    known = features.index.intersection(outcome.index)
    data = [outcome.loc[known, "time"], outcome.loc[known, "event"], features.loc[known]]
    time, event, values = (part.to_numpy() for part in data)
    p = score_tests(time, event, values)
    with np.errstate(over="ignore"):
        ratios = np.exp(fit_each(time, event, values)[0])
    selected = select(p, pd.factorize(layers)[0], settings)
    table = pd.DataFrame({"layer": layers, "hazard_ratio": ratios, "p": p, "selected": selected})
    return table.rename_axis("code")


def select(p: Floats, layers: Ints, settings: ScreenSettings) -> Bools:
    """Apply the paper's rule to the p-values of features whose layers are numbered."""
    selected = p < settings.p
    for layer in np.unique(layers):
        close = np.flatnonzero((layers == layer) & (p < settings.top_p))
        selected[close[np.argsort(p[close], kind="stable")[: settings.top]]] = True
    return selected
