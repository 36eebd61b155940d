import pytest

from crosscause.analysis.step import Locator, failed_steps, network_error
from crosscause.cases.records import Journey, Step
from crosscause.ingest.formats.playwright.errors import journey_from_error

WAITING = "\nCall log:\n  - waiting for locator('h1')"
FOUND = f"{WAITING}\n  - locator resolved to <h1>Cart</h1>"


def step_of(error):
    return failed_steps(journey_from_error("pays", error))[0]


@pytest.mark.parametrize(
    ("error", "fields"),
    [
        (
            f"Error: expect(locator).toHaveText(expected) failed\n\nLocator:  locator('h1')\n"
            f'Expected: "Paid"\nReceived: "Cart"\nTimeout:  5000ms\n{FOUND}',
            {"method": "toHaveText", "subject": "element", "expected": "Paid", "received": "Cart"},
        ),
        (
            f"AssertionError: Locator expected to have text 'Paid'\nActual value: Cart {FOUND}",
            {"method": "toHaveText", "expected": "Paid", "received": "Cart", "found_nothing": False},
        ),
        (
            f"Error: expect(locator).toHaveText(expected)\n- Expected  - 1\n+ Received  + 1\n\n- Paid\n+ Cart{FOUND}",
            {"expected": "Paid", "received": "Cart"},
        ),
        (
            f"Timed out 5000ms waiting for expect(locator).toBeVisible()\nExpected: visible\nReceived: hidden{WAITING}",
            {"found_nothing": True, "obstacle": None, "expected": None},
        ),
        (
            f"Timed out 5000ms waiting for expect(locator).toBeVisible()\nExpected: visible\nReceived: hidden{FOUND}",
            {"found_nothing": False, "obstacle": "not visible"},
        ),
        (
            f"Error: expect(locator).toHaveCount(expected) failed\nExpected: 3\nReceived: 0{WAITING}",
            {"counts": (3, 0), "found_nothing": True},
        ),
        (
            f"Test timeout of 9000ms exceeded.\n\nError: locator.click: Test timeout of 9000ms exceeded.{FOUND}"
            '\n  - <div id="veil"></div> intercepts pointer events',
            {"method": "click", "covered_by": '<div id="veil"></div>', "test_timeout_ms": 9000},
        ),
        (
            "Error: locator.click: Error: strict mode violation: getByText('Pay') resolved to 2 elements:\n"
            "    1) <b>Pay</b> aka locator('b')\n    2) <i>Pay</i> aka locator('i')",
            {"ambiguous": 2, "locator_code": "getByText('Pay')", "found_nothing": False},
        ),
        (
            "AssertionError: Page URL expected to be 'http://a/done'\nActual value: http://a/cart",
            {"subject": "url", "expected": "http://a/done", "received": "http://a/cart"},
        ),
        (
            'Page.goto: NS_ERROR_CONNECTION_REFUSED\nCall log:\n  - navigating to "http://a/", waiting until "load"',
            {"subject": "navigation", "url": "http://a/", "network_error": ("refused", "NS_ERROR_CONNECTION_REFUSED")},
        ),
        ("TypeError: rows[1] is undefined", {"subject": "code", "locator": None}),
    ],
)
def test_the_runners_wordings(error, fields):
    step = step_of(error)
    assert {name: getattr(step, name) for name in fields} == fields


@pytest.mark.parametrize(
    ("error", "fields"),
    [
        ("li is not as expected\nExpected: at least 2 elements\nReceived: 1 elements", {"counts": (2, 1)}),
        ("Cannot click li: element not found", {"found_nothing": True}),
        ("Cannot click li: element is not enabled", {"obstacle": "not enabled", "found_nothing": False}),
        ("Took 2100 ms, over its budget of 900 ms", {"over_budget": True, "found_nothing": False}),
    ],
)
def test_the_labs_wordings(error, fields):
    steps = [Step(title="Open", kind="navigate"), Step(title="Pay", selector="li", status="failed", error=error)]
    [step] = failed_steps(Journey(name="pays", status="failed", steps=steps))
    assert {name: getattr(step, name) for name in fields} == fields and step.trigger is steps[0]


@pytest.mark.parametrize(
    ("words", "kind"),
    [
        ("net::ERR_NAME_NOT_RESOLVED", "unresolved"),
        ("NS_ERROR_UNKNOWN_HOST", "unresolved"),
        ("Could not connect to the server.", "refused"),
        ("connect ECONNREFUSED ::1:3000", "refused"),
        ("SEC_ERROR_EXPIRED_CERTIFICATE", "certificate"),
        ("NS_BINDING_ABORTED", "cancelled"),
        ("Load request cancelled", "cancelled"),
        ("net::ERR_CONNECTION_ABORTED", "reset"),
        ("Timeout 5000ms exceeded.", None),
    ],
)
def test_network_errors_of_each_browser(words, kind):
    assert getattr(network_error(words), "kind", None) == kind


def test_a_locator_reads_alike_as_a_selector_and_in_each_language():
    forms = [
        'form >> internal:has-text="It\'s >> due"i >> internal:role=button[name="Pay"s] >> nth=0',
        "locator('form').filter({ hasText: 'It\\'s >> due' }).getByRole('button', { name: 'Pay', exact: true "
        "}).first()",
        'locator("form").filter(has_text="It\'s >> due").get_by_role("button", name="Pay", exact=True).first',
    ]
    selector, *others = map(Locator, forms)
    assert [other.parts for other in others] == [selector.parts] * 2
    assert (len(selector.parts), selector.role, selector.text.value) == (4, "button", "Pay")
