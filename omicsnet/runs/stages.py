"""The order of the stages. Nothing here writes a result."""

from dataclasses import replace

import pandas as pd

from omicsnet.cohort.checks import Finding
from omicsnet.cohort.data import Cohort
from omicsnet.cohort.references import References
from omicsnet.describe.signatures import find_signatures
from omicsnet.prepare.studies import study_of, without_study_effects
from omicsnet.progress import Stopwatch
from omicsnet.report.contents import Contents
from omicsnet.runs.begin import Inputs
from omicsnet.runs.fit import call_everyone
from omicsnet.runs.result import Run
from omicsnet.runs.summary import versions
from omicsnet.runs.within import parent_model
from omicsnet.settings.train import TrainSettings
from omicsnet.training.inputs import check_classifier
from omicsnet.training.results import Discovery
from omicsnet.training.runtime import Runtime
from omicsnet.training.search import search


def analyse(
    inputs: Inputs,
    settings: TrainSettings,
    runtime: Runtime,
    stopwatch: Stopwatch,
    labels: pd.Series | None = None,
) -> Run:
    """Go on from the checks, up to `stop_after`. `labels` stands in for `settings.labels`."""
    from omicsnet.training.devices import settle_device

    references, (runtime, note) = inputs.references, settle_device(runtime)
    results = first_results(inputs.cohort, settings, inputs.findings, stopwatch)
    if settings.has_target:
        with stopwatch.stage("start"):
            from omicsnet.runs.learn import learn_target

        return learn_target(results, labels, references, runtime, stopwatch, note)
    as_read, results = results.cohort, on_one_scale(results, runtime, stopwatch)
    cohort = results.cohort
    check_classifier(cohort, settings)
    discovery = search(cohort, settings, references, runtime, stopwatch)
    if note:
        embedding = replace(discovery.embedding, notes=(note, *discovery.embedding.notes))
        discovery = replace(discovery, embedding=embedding)
    results = replace(results, discovery=discovery)
    if discovery.clustering is None:
        return Run(results)
    if settings.stop_after not in (None, "verdict"):
        return _classified(results, discovery, references, runtime, stopwatch)

    from omicsnet.evaluate.held_out import assess_assigned
    from omicsnet.evaluate.judge import judge
    from omicsnet.evaluate.replication import refitting

    labels = discovery.clustering.labels
    # The refits take longest, so they go on beside all that does not need them.
    with stopwatch.stage("verdict"), refitting(discovery, settings, references, runtime) as refits:
        run = _classified(results, discovery, references, runtime, stopwatch)
        results = run.results
        if settings.stop_after is None:
            results = described(results, references, stopwatch)
        if settings.screen.enabled and run.model is not None and run.calls is not None:
            called = run.calls["subtype"].dropna()
            survival = assess_assigned(cohort, discovery.embedding, run.model, called, settings)
            results = replace(results, assigned_survival=survival)
        verdict = judge(cohort, labels, discovery, settings, references=references, refits=refits)
    if (
        cohort.study is not None
        and min(cohort.study[cohort.patients].nunique(), labels.nunique()) > 1
    ):
        from omicsnet.describe.recurrence import with_recurrence

        with stopwatch.stage("verdict"):
            verdict = with_recurrence(verdict, as_read, discovery, settings, references, runtime)
    model = run.model and run.model.with_structure(verdict.structure)
    return replace(run, results=replace(results, verdict=verdict), model=model)


def _classified(
    results: Contents,
    discovery: Discovery,
    references: References,
    runtime: Runtime,
    stopwatch: Stopwatch,
) -> Run:
    """Add the model, and a call for every patient."""
    assert discovery.clustering is not None
    settings, labels = results.settings, discovery.clustering.labels
    fit = call_everyone(results.cohort, discovery, settings, references, runtime, stopwatch)
    assigned = fit.labels.drop(labels.index)
    results = replace(results, assays=fit.assays, labels=labels, assigned=assigned)
    if (model := fit.model) is None:
        return Run(results, fit.calls)
    with stopwatch.stage("classify"):
        if settings.within.run:
            parent = parent_model(settings.within)
            model = replace(model, parent=parent, within=settings.within.subtype)
        profile = find_signatures(discovery.embedding.cohort, labels)
        return _with_panels(Run(results, fit.calls, model, profile), labels)


def first_results(
    cohort: Cohort, settings: TrainSettings, findings: tuple[Finding, ...], stopwatch: Stopwatch
) -> Contents:
    """Start a run's results with the input checks. Its `seconds` follow the stopwatch."""
    return Contents(
        cohort, settings, checks=findings, seconds=stopwatch.seconds, versions=versions()
    )


def on_one_scale(results: Contents, runtime: Runtime, stopwatch: Stopwatch) -> Contents:
    """Take the studies' effects out of the cohort, if it has several."""
    cohort, settings = results.cohort, results.settings
    if cohort.study is not None or (study := study_of(cohort, settings.prepare.study)) is None:
        return results
    with stopwatch.stage("prepare"):
        cohort = runtime.cached(without_study_effects, cohort, study, settings.layers)
    return replace(results, cohort=cohort)


def described(results: Contents, references: References, stopwatch: Stopwatch) -> Contents:
    """Add what sets the subtypes apart, where there are several."""
    from omicsnet.describe.drivers import find_drivers
    from omicsnet.describe.subtypes import describe_subtypes

    cohort, labels, settings = results.cohort, results.labels, results.settings
    if labels is None or labels.nunique() < 2:
        return results
    with stopwatch.stage("describe"):
        description = describe_subtypes(
            cohort,
            labels,
            settings.describe,
            references,
            assigned=results.assigned,
            seed=settings.seed,
        )
        drivers = find_drivers(
            cohort, labels, settings.drivers, references=references, seed=settings.seed
        )
    return replace(results, description=description, drivers=drivers)


def _with_panels(run: Run, labels: pd.Series) -> Run:
    results, model = run.results, run.model
    settings = results.settings
    if not settings.panel.enabled or model is None:
        return run
    from omicsnet.describe.panels import find_panels
    from omicsnet.training.assigner import with_panel

    cohort = results.cohort.select(settings.layers)
    panels = find_panels(cohort, labels, settings.panel, seed=settings.seed)
    for name, panel in panels.items():
        model = with_panel(model, cohort.layers[name], panel.features, labels)
    return replace(run, results=replace(results, panels=panels), model=model)
