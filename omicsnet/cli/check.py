"""Show what was read from a cohort or a single file, how, and what looks wrong.

usage: omicsnet check cohort=PATH [key=value ...]

  cohort     a folder, a cohort.yaml or one file
  reference  a folder of reference sets, for its gene table
  format     text (default) or json
  write      a new file, such as cohort.yaml: this reading, to edit

The exit status is 0 whenever the tables can be read, whatever is found in them.
"""

import json
import sys
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from omicsnet.cli.arguments import parse_arguments


@dataclass(frozen=True)
class Options:
    cohort: Path
    reference: Path | None = None
    format: Literal["text", "json"] = "text"
    write: Path | None = None


def run(arguments: list[str]) -> None:
    options = parse_arguments(Options, arguments, positional=("cohort",))

    from omicsnet.cohort.summary import check

    summary = check(options.cohort, reference=options.reference)
    if options.write:
        summary.write_spec(options.write)
        print(f"Wrote {options.write}.", file=sys.stderr)
    facts = summary.as_dict()
    text = json.dumps(facts, indent=2) if options.format == "json" else "\n".join(_lines(facts))
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding))


def _lines(facts: dict[str, Any]) -> Iterator[str]:
    layers = facts["layers"]
    yield facts["name"]
    if layers:
        yield f"  {facts['patients']:,} patients, {facts['complete_patients']:,} with every layer"
    if len(facts["attrition"]) > 1:
        yield from (f"  {step['patients']:,} {step['step']}" for step in facts["attrition"])
    for name, layer in layers.items():
        yield from _layer(name, layer)
    if len(layers) > 1:
        yield "\nPatients in common"
        width = max(7, *map(len, layers)) + 2
        yield " " * (width + 2) + "".join(f"{name:>{width}}" for name in layers)
        for name, counts in facts["overlap"].items():
            yield f"  {name:<{width}}" + "".join(f"{n:>{width},}" for n in counts.values())
    if facts["clinical"]:
        yield from _clinical(facts["clinical"], bool(layers))
    yield from _section("Notes", facts["notes"])
    yield from _section("To settle before training", facts["problems"])
    findings = [finding["message"] for finding in facts["findings"]] or ["None."]
    if len(layers) > 1 and (untested := facts["untested_for_swaps"]):
        findings.append(f"Not tested for swaps, for want of shared signal: {', '.join(untested)}.")
    yield from _section("Findings", findings if layers else [])


def _layer(name: str, layer: dict[str, Any]) -> Iterator[str]:
    scale = layer["scale"] or "unknown"
    if layer["scale"]:
        how = "declared" if layer["scale_declared"] else "inferred"
        scale += f" ({how}), analysed as {layer['analysed_as']}"
    yield f"\n{name}: {layer['source']} ({layer['format']})"
    yield f"  read     {layer['features']:,} features x {layer['samples']:,} samples"
    yield f"  kept     {layer['features_kept']:,} features ({', '.join(layer['first_features'])})"
    yield f"           {layer['patients']:,} patients ({', '.join(layer['first_patients'])})"
    yield f"  kind     {layer['kind'] or 'unknown'}"
    yield f"  scale    {scale}"
    yield f"  missing  {layer['missing']:.1%}"
    yield from map(_item, layer["notes"])


def _clinical(clinical: dict[str, Any], has_layers: bool) -> Iterator[str]:
    columns = len(clinical["missing"])
    matched = f", {clinical['patients_with_a_layer']:,} with a layer" if has_layers else ""
    yield f"\nclinical: {clinical['patients']:,} patients{matched}; {columns} columns"
    for name, endpoint in clinical["endpoints"].items():
        yield (
            f"  {name:<11} {endpoint['patients']:,} patients, {endpoint['events']:,} events, "
            f"up to {endpoint['longest_days'] or 0:,.0f} days"
        )
    for role, names in clinical["roles"].items():
        shown = (f"{name} ({clinical['missing'][name]:.0%} missing)" for name in names)
        yield f"  {role:<11} {', '.join(shown) or 'none'}"


def _section(title: str, items: Sequence[str]) -> Iterator[str]:
    if items:
        yield f"\n{title}"
        yield from map(_item, items)


def _item(text: str) -> str:
    sentence, *settings = text.split("\n")
    wrapped = textwrap.wrap(sentence, 96, break_on_hyphens=False, break_long_words=False)
    return "  - " + "\n    ".join((*wrapped, *settings))
