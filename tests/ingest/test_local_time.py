from datetime import UTC, datetime, timedelta

import pytest

from crosscause.ingest.times import parse_zone

RUN = datetime(2026, 3, 24, 14, 4, 5, tzinfo=UTC)
HAR = {
    "log": {
        "entries": [
            {
                "startedDateTime": (RUN + timedelta(seconds=second)).isoformat(),
                "time": 20,
                "request": {"method": "GET", "url": f"http://shop.test{path}"},
                "response": {"status": 200},
            }
            for second, path in enumerate(["/", "/cart"])
        ]
    }
}


def log(hours, *entries):
    """Entries as (seconds after the run began, text), written by a clock that is `hours` ahead of UTC."""
    return "".join(f"{RUN + timedelta(hours=hours, seconds=at):%Y-%m-%d %H:%M:%S} {text}\n" for at, text in entries)


def placed(result, text):
    [entry] = result.evidence.logs.select("message = ?", [text])
    return entry.time_ns // 10**9 - int(RUN.timestamp()), entry.zone_unknown


BUSY = [(second, "GET / 200") for second in range(-9_000, 9_000, 3)]


@pytest.mark.parametrize("hours", [-8, -3.5, 0, 1, 5.5, 13])
@pytest.mark.parametrize("others", [[(-30, "started")], [*BUSY[::20], (1, "GET /cart 200")]], ids=["short", "requests"])
def test_a_settled_offset_is_applied_without_a_warning(imported, hours, others):
    result = imported({"run.har": HAR, "cart.log": log(hours, *sorted([*others, (1, "shut")]))})
    assert placed(result, "shut") == (1, False) and not result.warnings


def test_an_old_error_is_not_moved_into_the_run_when_another_log_tells_the_offset(imported):
    mailer = log(1, (-3_599, "refused"), (5, "idle"))
    result = imported({"run.har": HAR, "cart.log": log(1, (1, "shut")), "mailer.log": mailer})
    assert placed(result, "refused") == (-3_599, False) and not result.warnings


def test_services_in_one_file_may_have_different_zones(imported):
    both = "db-1  | " + log(0, (1, "locked")) + "cart-1  | " + log(2, (1, "shut"))
    result = imported({"run.har": HAR, "compose.log": both})
    assert placed(result, "locked") == placed(result, "shut") == (1, False)


def test_lines_of_the_same_file_that_name_a_zone_settle_it(imported):
    result = imported({"cart.log": f"[{RUN:%Y-%m-%d %H:%M:%S %z}] [7] [INFO] Booting\n" + log(-5, (1, "shut"))})
    assert placed(result, "shut") == (1, False) and not result.warnings


def test_a_log_that_fell_silent_before_the_run_is_not_moved_next_to_it(imported):
    assert placed(imported({"run.har": HAR, "cart.log": log(0, (-3_400, "shut"))}), "shut") == (-3_400, True)


@pytest.mark.parametrize("browser", [{"run.har": HAR}, {}])
def test_an_offset_that_nothing_settles_is_recorded_as_unknown(imported, browser):
    files = browser | {"cart.log": log(1, *sorted([*BUSY, (1, "shut")]))}
    result = imported(files)
    assert placed(result, "shut") == (3_601, True) and "give --zone" in result.warnings
    told = imported(files, zone=parse_zone("Europe/Berlin"))
    assert placed(told, "shut") == (1, False) and not told.warnings
