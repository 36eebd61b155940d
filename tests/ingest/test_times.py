from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crosscause.errors import InputError
from crosscause.ingest.options import ImportOptions
from crosscause.ingest.times import TimeReader, parse_zone

MOMENT = int(datetime(2026, 3, 24, 15, 4, 5, tzinfo=UTC).timestamp()) * 10**9


def read(value, **options):
    warnings = []
    return TimeReader(ImportOptions(**options), warnings.append).read(value), " ".join(warnings)


@pytest.mark.parametrize(
    "spelled",
    [
        *("2026-03-24T15:04:05Z", "2026-03-24t15:04:05z", "2026-03-24 15:04:05 UTC", "2026-03-24T17:04:05+0200"),
        *("2026-03-24 10:04:05-05", "2026-03-24 16:04:05 +0100 CET", "2026-03-24T16:04:05+01:00[Europe/Berlin]"),
        *("24-Mar-2026 16:04:05 Europe/Berlin", "24-Mar-2026 12:04:05 America/Argentina/Buenos_Aires"),
        *(
            "2026/03/24 15:04:05",
            "20260324T150405Z",
            "20260324:150405",
            "24/Mar/2026:15:04:05 +0000",
            "24-MAR-2026 15:04:05",
        ),
        *("Tue, 24 Mar 2026 15:04:05 GMT", "Tue Mar 24 15:04:05 2026", "Tue Mar 24 08:04:05 PDT 2026"),
        *("Tue Mar 24 2026 16:04:05 GMT+0100 (Central European Time)", "March 24th, 2026 at 3:04:05 PM"),
        *("Mar 24, 2026 @ 15:04:05.000", "3/24/2026, 3:04:05\u202fpm", "24.03.26 15:04:05", "24.03.2026 15:04:05"),
        *(1774364645, 1774364645.0, "1774364645000", 1774364645000000, "1774364645000000000", "1.774364645e9"),
    ],
)
def test_spellings_of_one_moment(spelled):
    assert read(spelled)[0] == MOMENT


@given(
    st.datetimes(datetime(1991, 1, 1), datetime(2100, 1, 1)),
    st.integers(-12 * 4, 14 * 4),
    st.text("0123456789", min_size=1, max_size=9),
    st.sampled_from(["%Y-%m-%dT%H:%M:%S.{}%z", "%Y-%m-%d %H:%M:%S,{} %z", "%d %b %Y %H:%M:%S.{} %z"]),
)
def test_offsets_and_fractions_are_exact(moment, quarters, fraction, spelling):
    moment = moment.replace(microsecond=0, tzinfo=timezone(timedelta(minutes=15 * quarters)))
    exact = int(moment.timestamp()) * 10**9 + int(fraction.ljust(9, "0"))
    assert read(moment.strftime(spelling.format(fraction))) == (exact, "")


@pytest.mark.parametrize(
    "spelled", ["26/03/24 15:04:05", "24/03/26 15:04:05", "03/24/26 15:04:05", "24 Mar 15:04:05", "3:04:05 PM"]
)
@pytest.mark.parametrize("hours_later", [0, 10])
def test_the_time_of_the_run_supplies_what_a_date_leaves_open(spelled, hours_later):
    assert TimeReader(near_ns=MOMENT + hours_later * 3_600 * 10**9).read(spelled) == MOMENT


def test_a_date_without_a_year_may_be_in_the_year_before_the_run():
    new_year = TimeReader().read("2027-01-01T00:00:01Z")
    assert TimeReader(near_ns=new_year).read("Dec 31 23:59:59") == new_year - 2 * 10**9


def test_an_assumed_zone_is_reported():
    assert read("2026-03-24 15:04:05") == (
        MOMENT,
        "Times without a zone were read as UTC. If that is wrong, give --zone.",
    )
    assert read("2026-03-24 16:04:05", zone=parse_zone("Europe/Berlin"))[0] == MOMENT
    assert read("2026-03-24 09:34:05", zone=parse_zone("-05:30"))[0] == MOMENT
    with pytest.raises(InputError, match="Unknown time zone"):
        parse_zone("../Mars")


@pytest.mark.parametrize(
    ("spelled", "remedy", "options", "days_later"),
    [
        ("Mar 24 15:04:05", "--year", {"year": 2026}, 0),
        ("15:04:05", "--captured-at", {"captured_at_ns": MOMENT - 10**12}, 0),
        ("04/03/2026 15:04:05", "--date-order", {"date_order": "mdy"}, 10),
        ("04/03/2026 15:04:05", "--date-order", {"date_order": "dmy"}, -20),
        ("26/03/24 15:04:05", "--date-order dmy or ymd", {"date_order": "ymd"}, 0),
    ],
)
def test_what_is_missing_or_ambiguous_is_not_guessed(spelled, remedy, options, days_later):
    time_ns, warning = read(spelled)
    assert time_ns is None and remedy in warning and spelled in warning
    assert read(spelled, **options)[0] == MOMENT + days_later * 86_400 * 10**9


@pytest.mark.parametrize("value", ["2026-02-30T00:00:00Z", "2026-03-24 15:04:05 IST", "soon", 46105.5, [1], 10**400])
def test_an_unreadable_time_is_named(value):
    time_ns, warning = read(value)
    assert time_ns is None and "not understood" in warning
