import random

import pytest

from crosscause.analysis.page import Page
from crosscause.analysis.page.nearest import in_its_place, nearest
from crosscause.analysis.page.suggest import locator_for
from crosscause.analysis.step import Locator
from crosscause.cases.records import DomSnapshot

SHOP = """<title>Teas</title><nav><a href="/">Home</a></nav><main><h1>Fine <b>teas</b></h1>
<button data-testid="add-to-basket">Add to basket</button><a href="/help">Help</a>
<label>Email address <input name="mail"></label><ul><li>Assam</li><li>Sencha</li></ul>
<div hidden><button>Settings</button></div><p class="form-error">The card was declined</p></main>"""


@pytest.mark.parametrize(
    ("source", "count"),
    [
        ("getByRole('heading', { name: 'Fine teas', level: 1 })", 1),
        ("getByRole('button')", 1),
        ("getByText(/assam|sencha/i)", 2),
        ("getByLabel('Email')", 1),
        ("getByTestId('add-to-basket')", 1),
        ('main li:has-text("sencha")', 1),
        ("button:visible", 1),
        ("//li[2]", 1),
        ("nav >> text=Help", 0),
        ('ul >> internal:has="internal:text=\\"Assam\\"i"', 1),
        ("li:right-of(a)", None),
    ],
)
def test_resolving(source, count):
    found = Page.of_html(SHOP).resolve(Locator(source))
    assert (None if found is None else len(found)) == count


@pytest.mark.parametrize(
    ("source", "difference", "offer"),
    [
        ("getByRole('button', { name: 'Add to cart' })", "text", "getByRole('button', { name: 'Add to basket' })"),
        ("getByTestId('addToBasket')", "hook", "getByRole('button', { name: 'Add to basket' })"),
        ("getByTestId('basket')", "hook", "getByRole('button', { name: 'Add to basket' })"),
        ("getByRole('button', { name: 'Help' })", "role", "getByRole('link', { name: 'Help' })"),
        ("getByPlaceholder('Email address')", "label", "getByRole('textbox', { name: 'Email address' })"),
        ("getByText('assam', { exact: true })", "spelling", "getByText('Assam')"),
        ("locator('nav').getByText('Help')", "scope", "getByRole('link', { name: 'Help' })"),
        ("locator('Sencha')", "syntax", "getByText('Sencha')"),
        ("getByRole('button', { name: 'Settings' })", "hidden", "getByText('Settings')"),
    ],
)
def test_the_nearest_element_and_a_locator_for_it(source, difference, offer):
    page = Page.of_html(SHOP)
    near = nearest(page, Locator(source))
    assert (near.difference, locator_for(page, near.element)) == (difference, offer)
    assert page.resolve(Locator(offer)) == page.resolve(Locator(locator_for(page, near.element, "python")))


def test_nothing_is_near_what_the_page_never_had():
    assert nearest(Page.of_html(SHOP), Locator("getByText('Basket is empty')")) is None


def test_a_passing_run_shows_which_element_was_reworded_beyond_recognition():
    now = Page.of_html(SHOP.replace("Add to basket", "Buy"))
    assert in_its_place(now, Page.of_html(SHOP), Locator("text=Add to basket")).has == "Buy"


@pytest.mark.parametrize(
    ("html", "kind"),
    [
        (SHOP, None),
        ("<div id=root></div>", "blank"),
        ("<p>Loading orders...</p>", "loading"),
        ("<h1>Page not found</h1>", "not_found"),
        ("<h2>Application error: a client-side exception has occurred</h2>", "error_page"),
        ("<title>Just a moment...</title>", "bot_challenge"),
        ("<h1>Welcome to nginx!</h1>", "placeholder"),
        ("<p>Hello</p><input name=user><input type=password>", "sign_in"),
        ("<vite-error-overlay><template>[plugin:vite:css] Unknown word</template></vite-error-overlay>", "error_page"),
    ],
)
def test_kinds_of_page(html, kind):
    assert Page.of_html(html).kind == kind


def test_the_accessibility_tree_says_what_was_visible():
    html = DomSnapshot(format="html", content=SHOP)
    tree = '- heading "Fine teas" [level=1]\n- button "Add to basket"\n- list:\n  - listitem: Assam'
    assert (Page(html).errors, Page(html, DomSnapshot(content=tree)).errors) == (["The card was declined"], [])
    assert Page(DomSnapshot(content=f'{tree}\n- alert: "Try again: later"')).errors == ["Try again: later"]


def test_damaged_pages_and_locators_give_answers():
    chance, sources = (
        random.Random(1),
        ["getByRole('a', { name: /(b+)+$/ }).nth(2)", "//a[.='b'] >> ..", "a:has(b), #c"],
    )

    def damaged(text):
        return "".join(chance.choice("<>'\"()[]/\\\0 ") if chance.random() < 0.05 else char for char in text)

    for _ in range(200):
        page, locator = Page.of_html(damaged(SHOP)), Locator(damaged(chance.choice(sources)))
        near = nearest(page, locator)
        assert near is None or near.element in page.tree.elements
