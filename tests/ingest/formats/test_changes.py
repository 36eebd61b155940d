import pytest

from crosscause.errors import InputError
from tests.support.exports import lines

ROWS = [
    {
        "time": "2026-02-01T09:30:00Z",
        "service": "cart",
        "kind": "deploy",
        "summary": "Round, then add",
        "commit": "ab1",
    },
    {"time": "2026-02-21T10:00:00Z", "service": "web", "kind": "config", "summary": "Timeout", "commit": "cd2"},
]


@pytest.mark.parametrize(
    "content",
    [
        {"changes": ROWS},
        lines(*ROWS),
        "time;service;kind;summary;ref\n46054,3958333;cart;;Round, then add;ab1\n46074,4166667;web;config;Timeout;cd2",
        'time,service,kind,summary,commit\n2026-02-01 09:30,cart,deploy,"Round, then add",ab1\n'
        "2026-02-21 10:00,web,config,Timeout,cd2",
        "sep=;\nChanges in February;;\n\n Date ;Time;Component;Type;Description;Ref;\n"
        "01/02/2026;9:30 AM;cart;Deploy;Round, then add;ab1;\n;;;;;;\n21/02/2026;10:00;web;Config;Timeout;cd2;\n",
        "Deployed at\tApp\tType\tTitle\tSHA\n1 Feb 2026 09:30\tcart\t\tRound, then add\tab1\n"
        "21 Feb 2026 10:00\tweb\tconfig\tTimeout\tcd2\n",
    ],
)
def test_every_layout_gives_the_same_changes(imported, content):
    expected = imported({"list.json": ROWS}).evidence.changes
    assert [(change.time_ns, change.reference) for change in expected] == [
        (1769938200 * 10**9, "ab1"),
        (1771668000 * 10**9, "cd2"),
    ]
    assert imported({"list.txt": content}).evidence.changes == expected


def test_a_row_with_an_unquoted_comma_is_not_misread(imported):
    result = imported({"a.csv": "time,service,summary\n2026-01-01,cart,Round, then add\n2026-01-02,web,Timeout\n"})
    assert [change.summary for change in result.evidence.changes] == ["Timeout"]
    assert "more cells than the header" in result.warnings and "line 2" in result.warnings


def test_exported_log_entries_are_not_changes(imported):
    [log] = imported({"export.csv": "Date,Service,Level,Message\n2026-01-01T00:00:00Z,cart,error,down\n"}).evidence.logs
    assert (log.service, log.level, log.message) == ("cart", "error", "down")


def test_unknown_columns_are_refused_with_those_that_are_needed(imported):
    with pytest.raises(InputError, match="time, service and summary"):
        imported({"a.csv": "a,b\n1,2\n"})


@pytest.mark.parametrize("totals", ["Total,,2", ",Grand total:,2 entries"])
@pytest.mark.parametrize(("column", "kind"), [("message", "logs"), ("summary", "changes")])
def test_a_row_of_totals_is_no_record(imported, totals, column, kind):
    rows = f"service,time,{column}\ncart,2026-01-01T00:00:00Z,down\ntotals,2026-01-01T00:00:01Z,up\n{totals}\n"
    result = imported({"export.csv": rows})
    assert [record.service for record in getattr(result.evidence, kind)] == ["cart", "totals"]
    assert "a row of totals" in result.warnings and "line 4" in result.warnings
