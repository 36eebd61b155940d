from crosscause.cases.recording import Recording
from crosscause.cases.records import LogEntry, Request

START, SECOND = 1_790_000_000 * 10**9, 10**9


def evidence_with(folder, entries):
    with Recording() as recording:
        recording.requests.append(Request(time_ns=START + 100 * SECOND, duration_ms=1_000, method="GET", url="/"))
        recording.logs.extend(
            LogEntry(time_ns=START + n * SECOND // 200, service="web", message="ok") for n in range(entries)
        )
        recording.logs.extend(
            [
                LogEntry(time_ns=START + 50 * SECOND, service="web", level="error", message="early error"),
                LogEntry(time_ns=START + 20 * SECOND, service="db", message="last words"),
                LogEntry(service="web", message="no time"),
            ]
        )
        return recording.freeze(folder)


def test_a_large_log_is_cut_down_to_the_run_and_what_stands_out(tmp_path):
    whole = evidence_with(tmp_path, 60_000)
    excerpt = whole.focused().logs
    during = f"time_ns BETWEEN {START + 95 * SECOND} AND {START + 106 * SECOND} OR message != 'ok'"
    assert excerpt.select(during) == whole.logs.select(during)
    assert len(list(excerpt)) == len(excerpt) < 3_000 and len(whole.logs) == 60_003
    for number in range(40):  # More than are kept in memory.
        assert whole.logs.remember(f"FROM records LIMIT {number}").count() == number
    assert excerpt.count("message != 'ok'") == 3


def test_a_small_log_stays_whole(tmp_path):
    assert len(evidence_with(tmp_path, 30_000).focused().logs) == 30_003
