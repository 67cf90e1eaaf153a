"""usage: omicsnet predict model=RUN cohort=DIR [out=calls.tsv] [key=value ...]

Gives each patient a subtype, a risk or numbers, from whichever of the model's layers they have.

  model=RUN           a run folder, or its model folder
  cohort=DIR          a folder of tables or a cohort.yaml
  out=FILE            a new .tsv or .csv file; without it, the calls are printed
  embedding=FILE      also write the patients' coordinates
  rebuilt=DIR         also write their absent layers, as rebuilt from the others
  layers=[rppa]       use only these layers
  reference=DIR       a gene table, to translate Ensembl or Entrez identifiers
  panel=LAYER         call from the small feature panel that the run chose for this layer
  times=[365,1825]    for a model of an endpoint: the days at which to give survival
  min_coverage=0.5    set aside a layer that has less than this share of the model's features
  withhold=false      also call patients and files that are unlike the training data

For patients from another platform:

  platform=other          read them by whichever features both have, alone or as a cohort
  save_calibration=DIR    keep a cohort's offsets, for later patients of its laboratory
  calibration=DIR         use those
  match.mix={C1:7,C2:3}   state the case mix; or match.everyone=true for that of training, or
                          match.cohort=DIR match.column=NAME match.values=[A,B]

--config FILE, --config-dir DIR and --cfg job work as for train.
"""

from omicsnet.cli.flags import parse_flags
from omicsnet.runs.configure import to_yaml
from omicsnet.settings.predict import PredictSettings


def run(arguments: list[str]) -> None:
    flags = parse_flags(arguments)
    settings = flags.compose("predict", PredictSettings)
    if flags.show:
        print(to_yaml(settings), end="")
        return
    from omicsnet.runs.predict import named_model, predict_calls

    model = named_model(settings)
    calls = predict_calls(settings, model)
    own = ["subtype", "confidence"] if model.subtypes else calls.loc[:, :"layers"].columns[:-1]
    if settings.out is None:
        shown = calls[[*own, "layers", "reason"]].reset_index()
        print(shown.to_string(index=False, na_rep="-", float_format="{:.2f}".format), end="\n\n")
    withheld = calls.loc[calls["source"] == "withheld", "reason"]
    called = len(calls) - len(withheld)
    counts = calls["subtype"].value_counts().sort_index().items() if model.subtypes else ()
    by_subtype = ", ".join(f"{count} {subtype}" for subtype, count in counts)
    print(f"Called {called} of {len(calls)} patients{by_subtype and f': {by_subtype}'}.")
    if len(withheld):
        print(f"Withheld {len(withheld)}, such as {withheld.index[0]}: {withheld.iloc[0]}")
    unlike = withheld.str.contains("far from the training|another scale|looks like noise").sum()
    if 0 < called < unlike:
        print(
            "Most patients are unlike the training data, so doubt the calls that were made too: "
            "this may be another disease or platform."
        )
    if count := len(model.unchecked(calls, settings)):
        print(
            f"For {count} of the patients called, the model cannot tell a real sample from a "
            "failed or mislabelled one, since their layers have too few correlated features. The "
            "calls hold if the assay's own quality control passed."
        )
    if settings.crosses:
        print(*calls["standardised_to"].unique(), sep="\n")
    if model.warning:
        print(model.warning)
    written = {"Calls": settings.out, "Embedding": settings.embedding, "Rebuilt": settings.rebuilt}
    for name, place in (written | {"Calibration": settings.save_calibration}).items():
        if place is not None:
            print(f"{name}: {place}")
