"""One cohort's outcomes, written in many ways: each gives the true endpoint, or says why not."""

import re
import textwrap

import numpy as np
import pandas as pd
import pytest
import yaml

from omicsnet.cohort.read import Expected, read_cohort
from omicsnet.cohort.summary import check
from omicsnet.errors import InputError
from omicsnet.evaluate.prognosis import assess_prognosis
from omicsnet.settings.survival import PrognosisSettings

pytestmark = pytest.mark.filterwarnings("error")

N = 60
RNG = np.random.default_rng(0)
PATIENTS = pd.Index([f"P{n:02}" for n in range(N)], name="sample")
TIME = pd.Series(RNG.integers(30, 3000, N), PATIENTS)
DIED = pd.Series(RNG.integers(0, 2, N), PATIENTS)
RELAPSE_TIME = (TIME * RNG.uniform(0.2, 0.9, N)).astype(int)
RELAPSED = pd.Series(RNG.integers(0, 2, N), PATIENTS)
OF_CANCER = DIED * RNG.integers(0, 2, N)
START = pd.Timestamp("2005-01-01") + pd.to_timedelta(
    pd.Series(RNG.integers(0, 3000, N), PATIENTS), "D"
)
END = START + pd.to_timedelta(TIME, "D")
OS = {"os_time": TIME, "os_event": DIED}
DEAD, ALIVE = DIED == 1, DIED == 0


def coded(event, censored, events=DIED):
    return events.map({1: event, 0: censored})


WORDS = coded("Dead", "Alive")


def dates(write=lambda days: days, start=START, end=END):
    return {
        "date_of_diagnosis": write(start),
        "date_of_death": write(end).where(DEAD),
        # The dead were last seen some time before they died.
        "date_of_last_follow_up": write(end.where(ALIVE, start)),
        "vital_status": WORDS,
    }


@pytest.fixture
def write(tmp_path):
    pd.DataFrame(RNG.normal(8, 1, (2, N)), ["TP53", "MYC"], PATIENTS).to_csv(tmp_path / "mrna.csv")

    def write(columns, spec="{}"):
        pd.DataFrame(columns, PATIENTS).to_csv(tmp_path / "clinical.tsv", sep="\t")
        (tmp_path / "cohort.yaml").write_text(f"clinical: {spec}")
        return tmp_path

    return write


def assert_endpoint(cohort, name="os", time=TIME, event=DIED):
    found = cohort.endpoints[name].sort_index()
    assert found["event"].to_dict() == event.astype(bool).to_dict()
    np.testing.assert_allclose(found["time"], time)


def said(cohort):
    return " ".join(cohort.notes)


@pytest.mark.parametrize(
    "columns",
    [
        {"futime": TIME, "fustat": DIED},
        {"survival_times": TIME, "event_observed": DIED},
        {"SurvTime": TIME, "VitalStatus": WORDS},
        {"time": TIME, "DEATH_EVENT": DIED},
        {"Follow up time (yrs)": TIME / 365.25, "Deceased": coded("Y", "N")},
        {"Months of follow-up": TIME / 30.4375, "Outcome": coded("DOD", "NED")},
        {"time_to_death": TIME, "death": DIED},
        {"Days from diagnosis to death or last follow-up": TIME, "is_dead": DIED},
        {"donor_survival_time": TIME, "donor_vital_status": coded("deceased", "alive")},
        {"os_time": TIME, "os_status": coded("0:Dead", "1:Alive")},
        {"os_time": TIME, "os_status": coded("2 = died", "1 = living")},
        {"os_time": TIME, "status": coded("Dead (0)", "Alive (1)")},
        {"os_time": TIME, "os_status": coded("1:Succumbed", "0:LIVING")},
        {"os_time": TIME, "alive": 1 - DIED},
        {"os_time": TIME, "censored": coded("no", "yes")},
        {"OS": TIME, "Censor (alive=0; dead=1)": DIED},
        {"os_time": TIME, "Status (1 = alive, 2 = dead)": DIED + 1},
        {"os_time": TIME, "Vital status (1=alive)": 1 - DIED},
        {"os_time": TIME, "pfs_time": RELAPSE_TIME, "event": RELAPSED, "died": DIED},
        {"os_time": TIME, "event": RELAPSED, "status": WORDS},
        {"os_time": TIME, "vital_status": 1 - DIED, "died": coded("yes", "no")},
        {"os_time": TIME, "vital_status": 1 - DIED, "year_of_death": END.dt.year.where(DEAD)},
        {"os_time": TIME, "vital_status": 2 - DIED, "cause_of_death": coded("cancer", None)},
        {"os_time": TIME, "status": 1 - DIED, "date_of_death": END.where(DEAD)},
        {"os_time": TIME, "vital_status": 1 - DIED, "age_at_death": TIME[DEAD][::2]},
        {"os_time": TIME, "os_cens": DIED, "vital_status": WORDS},
        {"vital_status": 1 - DIED, "days_to_death": TIME[DEAD], "days_to_last_followup": TIME},
        {"vital_status": WORDS, "days_to_death": TIME[DEAD], "follow_up_days": TIME * (1 - DIED)},
        {"vital_status": WORDS, "survival_days": TIME[DEAD], "days_to_last_contact": TIME[ALIVE]},
        {"days_to_death": TIME[DEAD], "days_to_last_follow_up": TIME[ALIVE]},
        {
            "vital_status.demographic": WORDS,
            "days_to_death.demographic": TIME[DEAD],
            "days_to_last_follow_up.diagnoses": TIME[ALIVE],
        },
        {"Surgery date": START, "DOD": END[DEAD], "Last seen": END[ALIVE]},
        {"dx_date": START, "death_date": END.astype(str).where(DEAD, "alive"), "lastfu": END},
        {"randomization_date": START, "os_date": END, "os_event": DIED},
        dates() | {"vital_status": 1 - DIED},
    ],
    ids=" ".join,
)
def test_overall_survival_is_read_rightly(write, columns):
    cohort = read_cohort(write(columns))

    assert_endpoint(cohort)
    assert list(cohort.endpoints) == ["os"]
    tables = {"mrna": cohort.layers["mrna"].values, "clinical": cohort.clinical}
    assert_endpoint(read_cohort(tables))


EARLY = START.map(lambda day: day.replace(day=day.day % 12 + 1))
LATE = (END + pd.Timedelta(days=60)).map(lambda day: day.replace(day=day.day % 12 + 1))


@pytest.mark.parametrize(
    ("columns", "answer"),
    [
        ({"os_time": TIME, "vital_status": 1 - DIED}, "0"),
        ({"os_time": TIME, "vital_status": coded("no", "yes")}, "no"),
        ({"os_time": TIME, "survival_status": 1 - DIED}, "0"),
        ({"os_time": TIME, "patient_status": 1 - DIED}, "0"),
        ({"time": TIME, "status": DIED + 1}, "2"),
        ({"time": TIME, "died": DIED, "relapse": RELAPSED}, "time"),
        ({"time": TIME, "cens": DIED}, "1"),
        ({"os_time": TIME, "censored": 1 - DIED}, "0"),
        ({"survival_months": TIME / 30.4375, "censorship": 1 - DIED}, "0"),
        ({"os_time": TIME, "os_status": coded("0:tot", "1:lebend")}, "0"),
        ({"os_time": TIME, "os_event": 1 - DIED, "vital_status": WORDS}, "0"),
        ({"time_to_death": TIME, "vital_status": 1 - DIED}, "0"),
        ({"os_time": TIME, "pfs_time": RELAPSE_TIME, "event": DIED}, "event"),
        ({"os_time": TIME, "event": RELAPSED, "status": DIED}, "status"),
        ({"os_time": TIME, "event": DIED | RELAPSED, "death_date": END[DEAD], "x": DIED}, "x"),
        (dates() | {"date_of_surgery": START + pd.Timedelta(days=9)}, "date_of_diagnosis"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, dict) else value,
)
def test_an_ambiguous_table_stops_with_the_line_that_settles_it(write, columns, answer):
    folder = write(columns)
    with pytest.raises(InputError, match="Settle it") as error:
        read_cohort(folder)
    spec = yaml.safe_load(textwrap.dedent(str(error.value).split("beside the data:\n")[1]))
    (setting,) = (endpoint := spec["clinical"]["endpoints"]["os"])
    endpoint[setting] = answer
    (folder / "cohort.yaml").write_text(yaml.safe_dump(spec))

    assert_endpoint(read_cohort(folder))


def test_new_patients_are_assigned_without_an_ambiguous_endpoint(write):
    folder = write({"os_time": TIME, "os_event": DIED + 1})

    cohort = read_cohort(folder, expected={"mrna": Expected("mrna", "log", ["TP53", "MYC"])})

    assert not cohort.endpoints and "Overall survival is not tested" in said(cohort)


@pytest.mark.parametrize(
    ("event", "time", "name"),
    [
        ("rfs_event", "days_to_recurrence", "rfs"),
        ("recurrence_event", "time_to_recurrence", "recurrence"),
        ("Relapse", "Time to relapse (days)", "recurrence"),
        ("relapse_event", "relapse_time", "relapse"),
        ("recurred", "dfs_days", "dfs"),
        ("PFS_STATUS", "time_to_progression", "pfs"),
        ("dmfs_event", "days_to_distant_metastasis", "dmfs"),
        ("distant_recurrence", "time_to_distant_recurrence", "distant_recurrence"),
        ("toxicity_event", "days_to_toxicity", "toxicity"),
    ],
)
def test_an_event_finds_its_own_time(write, event, time, name):
    cohort = read_cohort(write(OS | {event: RELAPSED, time: RELAPSE_TIME}))

    assert list(cohort.endpoints) == ["os", name]
    assert_endpoint(cohort, name, RELAPSE_TIME, RELAPSED)
    assert cohort.variables.empty


@pytest.mark.parametrize(
    "title", ["adverse_event", "rfs_event", "recurrence", "relapse_or_death_event", "dss_event"]
)
def test_an_event_that_is_no_cause_of_death_does_not_borrow_its_time(write, title):
    cohort = read_cohort(write(OS | {title: coded("yes", "no", RELAPSED)}))

    assert list(cohort.endpoints) == ["os"]
    assert f"is not tested: {title} has no survival time" in said(cohort)


@pytest.mark.parametrize(
    ("title", "cells", "name"),
    [
        ("dss_event", OF_CANCER, "dss"),
        ("cancer_death_event", OF_CANCER, "cancer_death"),
        (
            "death_from_cancer",
            (DIED + OF_CANCER).map({0: "Living", 1: "Died of Other Causes", 2: "Died of Disease"}),
            "death_from_cancer",
        ),
    ],
)
def test_a_cause_of_death_shares_the_time_of_death(write, title, cells, name):
    assert_endpoint(read_cohort(write(dates() | {title: cells})), name, TIME, OF_CANCER)


def test_deaths_from_the_disease_settle_who_is_dead(write):
    columns = {"os_time": TIME, "vital_status": 1 - DIED, "dss_event": OF_CANCER}

    assert_endpoint(read_cohort(write(columns)))


def test_a_relapse_is_censored_at_the_last_contact_only_when_asked(write):
    columns = dates() | {
        "relapse": RELAPSED,
        "relapse_date": (START + pd.to_timedelta(RELAPSE_TIME, "D"))[RELAPSED == 1],
    }
    cohort = read_cohort(write(columns))
    assert "recurrence" not in cohort.endpoints
    assert "{recurrence: {last_seen: COLUMN}}" in said(cohort)

    cohort = read_cohort(write(columns, "{endpoints: {recurrence: {last_seen: os_time}}}"))

    assert_endpoint(cohort, "recurrence", RELAPSE_TIME.where(RELAPSED == 1, TIME), RELAPSED)


MOST = np.arange(N) % 4 > 0


@pytest.mark.parametrize(
    ("columns", "whom"),
    [
        (
            {"vital_status": WORDS, "days_to_death": TIME[DEAD], "days_to_last_follow_up": None},
            "the living",
        ),
        (OS | {"os_time": TIME.mask(ALIVE & MOST)}, r"\d+% of the living"),
        (OS | {"os_time": TIME.mask(DEAD & MOST)}, r"\d+% of the dead"),
        (OS | {"os_time": TIME[DEAD][:4]}, "the living"),
        (OS | {"os_time": TIME * DIED}, "the living"),
        (OS | {"os_time": TIME[DEAD], "dss_event": OF_CANCER}, "the living"),
        (dates() | {"date_of_death": END[DEAD & ~MOST]}, r"\d+% of the dead"),
        (dates() | {"date_of_last_follow_up": None}, "the living"),
    ],
)
def test_an_endpoint_whose_missing_times_follow_the_outcome_is_withheld(write, columns, whom):
    folder = write(columns)
    cohort = read_cohort(folder)
    (verdict,) = assess_prognosis(cohort, coded("A", "B", RELAPSED), PrognosisSettings()).sentences

    assert not cohort.endpoints and "os_time" not in cohort.variables
    for text in (verdict, *check(folder).as_dict()["notes"][:1]):
        assert re.match(f"Overall survival is not tested: there is no time for {whom}", text)


def test_times_that_are_missing_whatever_the_outcome_leave_the_endpoint(write):
    cohort = read_cohort(write(OS | {"os_time": TIME.mask(MOST)}))

    assert_endpoint(cohort, "os", TIME[~MOST], DIED[~MOST])


def test_the_verdict_judges_the_missing_times_of_its_own_patients(write):
    few = PATIENTS[:10]
    cohort = read_cohort(write(OS | {"os_time": TIME.drop(few[ALIVE[few]])}))

    prognosis = assess_prognosis(cohort, coded("A", "B", RELAPSED)[few], PrognosisSettings())

    assert "os" in cohort.endpoints and not prognosis.endpoints
    assert "no time for the living" in prognosis.sentences[0]


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%Y-%m-%dT08:30:00Z", "%d/%m/%Y", "%m/%d/%Y"),
        *("%d.%m.%Y", "%d/%m/%y", "%m/%d/%y 0:00", "%y-%m-%d", "%d-%b-%y", "%B %d, %Y", "%d%b%Y"),
    ],
)
def test_dates_in_any_form(write, form):
    assert_endpoint(read_cohort(write(dates(lambda days: days.dt.strftime(form)))))


def test_excels_dates_and_their_day_numbers(write):
    folder = write(dates(lambda days: (days - pd.Timestamp("1899-12-30")).dt.days))
    assert_endpoint(read_cohort(folder))

    (folder / "clinical.tsv").unlink()
    pd.DataFrame(dates()).to_excel(folder / "clinical.xlsx")
    assert_endpoint(read_cohort(folder))


@pytest.mark.parametrize(("order", "form"), [("dmy", "%d/%m/%Y"), ("mdy", "%m/%d/%Y")])
def test_dates_that_read_both_ways_need_their_order(write, order, form):
    columns = dates(lambda days: days.dt.strftime(form), EARLY, LATE)
    with pytest.raises(InputError, match="date_order: dmy"):
        read_cohort(write(columns))

    cohort = read_cohort(write(columns, f"{{date_order: {order}}}"))

    assert_endpoint(cohort, time=(LATE - EARLY).dt.days)


def half_converted(days):
    return days.dt.strftime("%d/%m/%Y").where(days.dt.day > 12, days.dt.strftime("%Y-%d-%m"))


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("March 2014", "not a full date"),
        ("2014", "not a full date"),
        ("2014-02-30", "not a full date"),
        ("2001-01-01", "days before date_of_diagnosis"),
    ],
)
def test_a_bad_date_is_placed(write, cell, cause):
    columns, patient = dates(lambda days: days.astype(str)), DEAD.idxmax()
    columns["date_of_death"][patient] = cell

    with pytest.raises(InputError, match=rf"line \d+ \(patient '{patient}'\).*{cell}.*{cause}"):
        read_cohort(write(columns))


def test_dates_that_a_spreadsheet_half_converted_are_refused(write):
    with pytest.raises(InputError, match="swapped day and month"):
        read_cohort(write(dates(half_converted)))


def test_years_and_dates_without_a_start_are_named_and_not_subtracted(write):
    for columns in (dates(lambda days: days.dt.year), dates() | {"date_of_diagnosis": None}):
        cohort = read_cohort(write(columns))

        assert not cohort.endpoints
        assert re.search("is not tested.*date_of_death.*start: COLUMN", said(cohort))


@pytest.mark.parametrize(
    ("columns", "endpoint"),
    [
        (dates(), "time: date_of_last_follow_up, event: vital_status"),
        (dates(), "time: date_of_death"),
        ({"a": START, "b": END, "c": WORDS}, "start: a, time: b, event: c"),
        ({"a": START, "b": END[DEAD], "c": END, "died": DIED}, "start: a, time: b, last_seen: c"),
        ({"a": TIME[DEAD] / 7, "b": TIME / 7, "died": DIED}, "time: a, last_seen: b, unit: weeks"),
    ],
)
def test_declared_columns(write, columns, endpoint):
    cohort = read_cohort(write(columns, f"{{endpoints: {{os: {{{endpoint}}}}}}}"))

    assert_endpoint(cohort)
    assert "cohort.yaml" not in said(cohort)


@pytest.mark.parametrize(
    "title",
    [
        *("vital_status", "pfs_months", "days_to_recurrence", "follow_up_days", "os_5_years"),
        *("time_to_second_progression", "censored", "age_at_death", "adverse_event", "survival"),
    ],
)
def test_a_column_that_looks_like_an_outcome_is_named_when_it_is_not_used(write, title):
    cells = RELAPSED if title in ("vital_status", "censored", "adverse_event") else RELAPSE_TIME

    cohort = read_cohort(write(OS | {title: cells, "er_status": RELAPSED, "pack_years": TIME}))

    assert list(cohort.endpoints) == ["os"]
    (note,) = cohort.notes
    assert title in note and "er_status" not in note and "pack_years" not in note


@pytest.mark.parametrize(
    ("spec", "named"),
    [
        ("{time_unit: months}", "clinical.time_unit"),
        ("{date_order: dmy}", "clinical.date_order"),
        ("{sheet: Patients}", "clinical.sheet"),
        ("{missing: [x, '0']}", "clinical.missing: x"),
        ("{file: [clinical.tsv, clinical.tsv], id: mrn}", "clinical.id"),
        ("{endpoints: {os: {start: entered}}}", "clinical.endpoints.os.start"),
        ("{endpoints: {os: {observed: [Dead, DOD]}}}", "No vital_status is DOD"),
    ],
)
def test_a_setting_that_plays_no_part_is_named(write, spec, named):
    columns = {"os_days": TIME, "vital_status": WORDS, "entered": START, "nodes": RELAPSED}

    cohort = read_cohort(write(columns, spec))

    assert_endpoint(cohort)
    (note,) = (note for note in cohort.notes if "cohort.yaml" in note)
    assert named in note


@pytest.mark.parametrize(
    ("endpoints", "cause"),
    [
        ("pfs: {unit: months}", "needs 'pfs_event'"),
        ("os: {start: entry}", "needs 'entry'"),
        ("os: {last_seen: visit}", "needs 'visit'"),
        ("os: {unit: days}, OS: {unit: years}", "'OS' is repeated"),
    ],
)
def test_an_endpoint_setting_that_cannot_be_followed_is_refused(write, endpoints, cause):
    with pytest.raises(InputError, match=cause):
        read_cohort(write(OS, f"{{endpoints: {{{endpoints}}}}}"))


def write_gdc(folder, *, form="2025", visits=True):
    """The GDC's tables: several rows for each case, and `'--` for a missing value."""
    case = {"cases.case_id": PATIENTS.str.lower() + "-uuid", "cases.submitter_id": PATIENTS}
    clinical = {
        "demographic.vital_status": WORDS,
        "demographic.days_to_death": TIME[DEAD],
        "demographic.sex_at_birth": coded("male", "female", RELAPSED),
        # A few keep an old follow-up here.
        "diagnoses.days_to_last_follow_up": TIME[::9] // 2,
    }
    rows = [
        {"follow_ups.days_to_follow_up": days, "follow_ups.adverse_event": "Rash"}
        | {"follow_ups.days_to_recurrence": RELAPSE_TIME, "follow_ups.submitter_id": "visit"}
        for days in (TIME // 3, TIME - DIED * 20, None, TIME // 2)
    ]
    for name, parts in {"clinical": [clinical] * 2, "follow_up": rows}.items():
        table = pd.concat([pd.DataFrame(case | part, PATIENTS) for part in parts])
        if form == "capitals":
            table.columns = table.columns.str.upper()
        elif form == "before 2025":
            table = table.rename(columns={"cases.submitter_id": "case_submitter_id"})
            table.columns = table.columns.str.replace(r".*\.", "", regex=True)
        table = table if visits or name == "clinical" else table[:0]
        table.to_csv(folder / f"{name}.tsv", sep="\t", index=False, na_rep="'--")
    return folder


@pytest.mark.parametrize("form", ["2025", "before 2025", "capitals"])
@pytest.mark.parametrize("files", ["clinical.tsv, follow_up.tsv", "follow_up.tsv, clinical.tsv"])
def test_the_gdcs_living_take_their_latest_visit(write, files, form):
    cohort = read_cohort(write_gdc(write({}, f"{{file: [{files}]}}"), form=form))

    assert_endpoint(cohort)
    assert list(cohort.endpoints) == ["os"] and cohort.roles.adjustment == ("sex",)


@pytest.mark.parametrize("files", ["clinical.tsv", "clinical.tsv, follow_up.tsv"])
def test_the_gdcs_table_without_visits_points_to_them(write, files):
    cohort = read_cohort(write_gdc(write({}, f"{{file: [{files}]}}"), visits=False))

    assert not cohort.endpoints
    assert re.search("is not tested.*the living.*follow_up.tsv", said(cohort))


def test_a_status_in_another_table_does_not_displace_the_event(write):
    folder = write(OS, "{file: [qc.csv, clinical.tsv]}")
    RELAPSED.rename("status").to_csv(folder / "qc.csv")

    assert_endpoint(read_cohort(folder))


def test_each_studys_table_keeps_its_own_columns(write):
    folder = write({}, "{file: [a.csv, b.csv]}")
    pd.DataFrame({"os_months": TIME / 30.4375, "died": DIED})[:30].to_csv(folder / "a.csv")
    pd.DataFrame(dates())[30:].to_csv(folder / "b.csv")

    assert_endpoint(read_cohort(folder))


def test_a_table_of_survival_alone_is_no_layer(write):
    folder = write({"futime": TIME, "fustat": DIED})
    (folder / "clinical.tsv").rename(folder / "sheet.tsv")
    (folder / "mrna.csv").rename(folder / "RNAseq final.csv")

    assert_endpoint(read_cohort(folder))


AGE = 40 + TIME % 40
STAGE = coded("II", "III", RELAPSED)


@pytest.mark.parametrize(
    "titles",
    [
        ("age_at_index.demographic", "gender.demographic", "ajcc_pathologic_stage.diagnoses"),
        ("age_at_diagnosis.diagnoses", "sex_at_birth.demographic", "figo_stage.diagnoses"),
        ("age:ch1", "sex_at_birth", "clinical_stage"),
    ],
)
def test_producers_names_for_age_sex_and_stage(write, titles):
    cells = (AGE, coded("male", "female"), "Stage " + STAGE + "A")
    # Xena's copy of the GDC's table has these too.
    others = {"case_id": "uuid", "submitter_id": "case", "pathologic_stage": STAGE[:3]}

    cohort = read_cohort(write(dict(zip(titles, cells, strict=True)) | others))

    assert cohort.roles.adjustment == ("age", "sex", "stage")
    assert cohort.clinical["age"].tolist() == AGE.tolist()
    assert cohort.clinical["stage"].tolist() == STAGE.tolist()


@pytest.mark.parametrize(("mark", "missing"), [(",", True), (".", False)])
def test_codes_are_looked_for_with_the_declared_decimal_mark(write, mark, missing):
    folder = write({"dose": ["9.999", *range(1, N)]}, f"{{decimal: '{mark}'}}")

    assert read_cohort(folder).clinical["dose"].isna().any() == missing
