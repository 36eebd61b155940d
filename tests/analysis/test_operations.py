"""GraphQL and JSON-RPC, where every call has one address."""

import json

import pytest

from crosscause.analysis.observed.exchange import Exchange
from crosscause.cases.records import Request
from tests.support.stories import Story, call, first


@pytest.mark.parametrize(
    ("body", "label", "is_write"),
    [
        ({"query": "query Loans($id: ID) { loans { due } }"}, "POST /q (Loans)", False),
        ({"query": "{ shelves { name } }"}, "POST /q (shelves)", False),
        ([{"query": "mutation { borrow { due } }"}], "POST /q (borrow)", True),
        ({"operationName": "Renew", "extensions": {}}, "POST /q (Renew)", True),
        ({"jsonrpc": "2.0", "method": "loans.renew"}, "POST /q (loans.renew)", True),
        ({"method": "loans.get_all", "params": []}, "POST /q (loans.get_all)", False),
        ({"method": "list.create", "params": []}, "POST /q (list.create)", True),
        ({"action": "renew"}, "POST /q?action=renew", True),
        ({"query": "red books"}, "POST /q", True),
    ],
)
def test_a_call_is_named_by_its_operation(body, label, is_write):
    exchange = Exchange(Request(method="POST", url="http://a.test/q", request_body=json.dumps(body)))
    assert (exchange.label, exchange.is_write) == (label, is_write)


@pytest.mark.parametrize(
    ("reply", "fault_type"),
    [
        ({"errors": [{"message": "No", "extensions": {"code": "UNAUTHENTICATED"}}]}, "auth"),
        ({"errors": [{"message": "Later", "extensions": {"code": "RATE_LIMITED"}}]}, "rate_limit"),
        ({"errors": [{"message": "Cannot return null for non-nullable field Loan.due."}]}, "contract"),
        ({"status": "failed"}, "availability"),
    ],
)
def test_an_error_under_a_200_has_the_type_that_it_states(diagnose, reply, fault_type):
    story = Story().open().click("#borrow").request("POST", "/q", reply, served=call("desk", "POST /q"))
    assert first(diagnose(story.misses("#receipt"))) == f"desk/backend/{fault_type}"
