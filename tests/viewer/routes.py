"""The server's routes, with the keys of each answer. They are a promise: add to this table, and never change it."""

import re

LIST = "rows total"
ROUTES = {
    "GET /api/index": "cases runs audits queues skipped",
    "GET /api/cases": LIST,
    "GET /api/families": LIST,
    "GET /api/cases/CASE": "id alert title status analysis steps requests screenshots counts",
    "GET /api/cases/CASE/console": LIST,
    "GET /api/cases/CASE/storage": LIST,
    "GET /api/cases/CASE/changes": LIST,
    "GET /api/cases/CASE/logs": LIST,
    "GET /api/cases/CASE/traces": LIST,
    "GET /api/cases/CASE/timeline": LIST,
    "GET /api/cases/CASE/metrics": LIST,
    "GET /api/cases/CASE/differences": LIST,
    "GET /api/cases/CASE/source": LIST,
    "GET /api/cases/CASE/services": "nodes edges total",
    "GET /api/cases/CASE/label": "causes masked decoys decisive blocks provenance",
    "GET /api/cases/CASE/evidence/ID": "record healthy tree",
    "GET /api/cases/CASE/trees/ID": LIST,
    "GET /api/cases/CASE/attachments/NAME": "text",
    "GET /api/cases/CASE/images/NAME": None,
    "GET /api/runs": "suites",
    "GET /api/needs": "runs",
    "GET /api/attempts": LIST,
    "GET /api/attempts/RUN/ATTEMPT": "result scores diagnosis label decisive events usage",
    "GET /api/compare/BASELINE/RUN": "fixed broken metrics p_worse worse",
    "GET /api/audits/AUDIT": "summary stages agreement",
    "GET /api/audits/AUDIT/runs": LIST,
    "GET /api/audits/AUDIT/mend": LIST,
    "GET /api/audits/AUDIT/unsolved": LIST,
    "GET /api/audits/AUDIT/version": "version",
    "GET /api/audits/AUDIT/runs/ID": "run item same_task",
    "GET /api/audits/AUDIT/images/NAME": None,
    "POST /api/audits/AUDIT/labels": "answers",
    "GET /api/queues/QUEUE": "title instructions items answers",
    "GET /api/queues/QUEUE/items/ID": "id title sections frames questions",
    "GET /api/queues/QUEUE/images/NAME": None,
    "POST /api/queues/QUEUE/labels": "answers",
}


def route_of(method, path):
    patterns = {route: re.sub("/[A-Z]+", "/[^/]+", route) for route in ROUTES}
    return next((route for route, pattern in patterns.items() if re.fullmatch(pattern, f"{method} {path}")), None)
