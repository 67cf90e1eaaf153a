"""The order of the stages. Nothing here writes a result."""

from dataclasses import replace

import pandas as pd

from omicsnet.cohort.checks import check_cohort
from omicsnet.cohort.data import Cohort
from omicsnet.cohort.references import References
from omicsnet.describe.signatures import find_signatures
from omicsnet.prepare.studies import study_of, without_study_effects
from omicsnet.progress import Stopwatch
from omicsnet.report.contents import Contents
from omicsnet.runs.fit import fit_subtypes
from omicsnet.runs.result import Run
from omicsnet.runs.summary import versions
from omicsnet.runs.within import parent_model
from omicsnet.settings.train import TrainSettings
from omicsnet.training.runtime import Runtime


def analyse(
    cohort: Cohort,
    settings: TrainSettings,
    references: References,
    runtime: Runtime,
    stopwatch: Stopwatch,
    labels: pd.Series | None = None,
) -> Run:
    """Run the stages up to `settings.stop_after`. `labels` stands in for `settings.labels`."""
    from omicsnet.training.devices import settle_device

    runtime, note = settle_device(runtime)  # refuses an absent GPU before any work
    results = checked(cohort, settings, runtime, stopwatch)
    if settings.has_target:
        with stopwatch.stage("start"):
            from omicsnet.runs.learn import learn_target

        return learn_target(results, labels, references, runtime, stopwatch, note)
    as_read, results = cohort, on_one_scale(results, runtime, stopwatch)
    cohort = results.cohort
    fit = fit_subtypes(
        cohort, settings, references=references, runtime=runtime, stopwatch=stopwatch
    )
    if note:
        embedding = replace(fit.discovery.embedding, notes=(note, *fit.discovery.embedding.notes))
        fit = replace(fit, discovery=replace(fit.discovery, embedding=embedding))
    results = replace(results, discovery=fit.discovery, assays=fit.assays)
    if fit.discovery.clustering is None:
        return Run(results)
    labels = fit.discovery.clustering.labels
    results = replace(results, labels=labels, assigned=fit.labels.drop(labels.index))
    run = Run(results, fit.calls, fit.model)
    if fit.model is not None:
        with stopwatch.stage("classify"):
            run = replace(run, profile=find_signatures(fit.discovery.embedding.cohort, labels))
            run = _with_panels(run, labels)
        if run.model and settings.within.run:
            levels = {"parent": parent_model(settings.within), "within": settings.within.subtype}
            run = replace(run, model=replace(run.model, **levels))  # type: ignore[arg-type]
    if settings.stop_after not in (None, "verdict"):
        return run

    from omicsnet.evaluate.held_out import assess_assigned
    from omicsnet.evaluate.judge import judge

    with stopwatch.stage("verdict"):
        verdict = judge(
            cohort, labels, fit.discovery, settings, references=references, runtime=runtime
        )
        if (
            cohort.study is not None
            and min(cohort.study[cohort.patients].nunique(), labels.nunique()) > 1
        ):
            from omicsnet.describe.recurrence import with_recurrence

            verdict = with_recurrence(
                verdict, as_read, fit.discovery, settings, references, runtime
            )
        results = replace(run.results, verdict=verdict)
        run = replace(run, model=run.model and run.model.with_structure(verdict.structure))
        if settings.screen.enabled and fit.model is not None:
            embedding = fit.discovery.embedding
            survival = assess_assigned(cohort, embedding, fit.model, fit.labels, settings)
            results = replace(results, assigned_survival=survival)
    if settings.stop_after is None:
        results = described(results, references, stopwatch)
    return replace(run, results=results)


def checked(
    cohort: Cohort, settings: TrainSettings, runtime: Runtime, stopwatch: Stopwatch
) -> Contents:
    """Start a run's results with the input checks. Its `seconds` follow the stopwatch."""
    with stopwatch.stage("check"):
        findings = runtime.cached(check_cohort, cohort)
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
        drivers = find_drivers(cohort, labels, settings.drivers, seed=settings.seed)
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
