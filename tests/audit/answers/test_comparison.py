import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.audit_answers import measure, nq301
from crosscause.audit.answers.comparison import likeness
from crosscause.audit.answers.likeness import AnswerLikeness


@pytest.mark.parametrize(
    ("answer", "reference"),
    [
        ("It costs $5.00.", "5"),
        ("00042", "42"),
        ("1,234,567.50", "1234567.5"),
        ("1.234,50 €", "1234.5"),
        ("1 000 000", "1'000'000"),
        ("1,00,000", "100000"),
        ("2.5e-3", "0.0025"),
        ("3/4", "0.75"),
        ("It is 0.5.", "1/2"),
        ("$1.5M", "1500000"),
        ("minus 5", "$-5"),
        ("a hundred", "100"),
        ("half an hour", "30 min"),
        ("60 km/h", "60 kph"),
        ("100°C", "100 degrees Celsius"),
        ("v1.2.3", "1.2.3"),
        ("555 123 4567", "555-123-4567"),
        ("twenty-one", "21"),
        ("one hundred and five", "105"),
        ("1.5 million", "1,500,000"),
        ("$27.0 billion", "27"),
        ("0.25", "25%"),
        ("30 cm", "30"),
        ("0.3 m", "30 cm"),
        ("284 miles", "457km"),
        ("1 hour and 30 minutes", "90min"),
        ("5h47m", "5h 47min"),
        ("3:30 pm", "15:30"),
        ("3 May", "May 3rd"),
        ("2023-05-03", "May 3, 2023"),
        ("5/3/2023", "3 May 2023"),
        ("on 22 June 1942", "1942"),
        ("pears, figs and apples", "apple, fig, pear"),
        ("June: 13; May: 8", "May: 8, June: 13"),
        ("Eight.", "8 |OR| VIII"),
        ("ADP", "adenosine diphosphate (ADP)"),
        ("cafe zoe", "Café Zoé™"),
        ("Dáin", "DÃ¡in"),
        ("Spiderman", "Spider-Man"),
        ("Washington, D.C.", "washington dc"),
        ("He did not make any commits.", "0"),
        ("True", "Yes"),
        ("答えは東京です", "東京"),
        ("See https://shop.example/item?id=7.", "__SHOP__/item?id=7"),
        ("->", "->"),
    ],
)
def test_the_same_meaning(answer, reference):
    assert likeness(answer, [reference]) == AnswerLikeness.SAME


@pytest.mark.parametrize(
    ("answer", "reference"),
    [
        ("1965", "1 August 1965"),
        ("Dave Gahan", "David Gahan"),
        ("Carolyn Jones", "Carolyn Sue Jones"),
        ("Shipped", "Shiped"),
        ("2.98", "2.984"),
        ("11 years", "10-12 years"),
        ("NASA", "National Aeronautics Space Administration"),
    ],
)
def test_a_telling_part(answer, reference):
    assert likeness(answer, [reference]) == AnswerLikeness.CLOSE


@pytest.mark.parametrize(
    ("answer", "reference"),
    [
        ("50", "5"),
        ("5.5", "5"),
        ("-5", "5"),
        ("minus 5", "5"),
        ("1 000 000", "1"),
        ("1.2.3", "1.2"),
        ("10.0.0.1", "10"),
        ("100 °F", "100 °C"),
        ("in 2022", "0"),
        ("30 kg", "30 cm"),
        ("30 mm", "30 cm"),
        ("€5", "$5"),
        ("1h11m", "63min"),
        ("May 4", "May 3rd"),
        ("3 May 2021", "3 May 2023"),
        ("May: 13, June: 8", "May: 8, June: 13"),
        ("It is not Paris.", "Paris"),
        ("Emmitt Smith", "Timmy Smith"),
        ("cartoons", "cart"),
        ("C", "C++"),
        ("12345678901234567891", "12345678901234567890"),
        ("https://shop.example/item?id=70", "__SHOP__/item?id=7"),
        ("git@host:team/robots.git", "git@host:team/robot.git"),
        ("", "5"),
        ("anything", ""),
    ],
)
def test_another_meaning(answer, reference):
    assert likeness(answer, [reference]) == AnswerLikeness.DIFFERENT


def test_repeating_the_question_is_not_an_answer():
    assert (
        likeness("I compared tea and coffee prices", ["tea"], "Which is dearer, tea or coffee?") < AnswerLikeness.SAME
    )
    assert likeness("Tea", ["tea"], "Which is dearer, tea or coffee?") == AnswerLikeness.SAME


_WORDS = "0 1 12 000 2020 9999999999999999999999 , . : / - $ % ' e m h pm may one hundred k not é ²"
_PIECES = st.sampled_from([*_WORDS.split(), " "])


@given(st.lists(_PIECES, max_size=12).map("".join), st.text(max_size=30))
def test_any_text_can_be_compared_and_is_like_itself(text, other):
    likeness(other, [text], other)
    likeness(text, [other], text)
    if any(map(str.isalnum, text)):
        assert likeness(text, [text]) == AnswerLikeness.SAME


def test_half_of_exact_matchs_wrong_fails_are_found_on_nq301(shared_data):
    fails, wrong, results = measure(nq301(shared_data / "trajectories" / "nq301"))
    assert (fails, wrong) == (1149, 495)
    assert results["with answer_nearly_matches"].recall >= 0.5
    assert results["with answer_nearly_matches"].precision >= 0.9


def test_a_long_run_of_spaces_in_a_reference_does_not_hang():
    assert likeness("blue", ["red" + " " * 500_000 + "x |OR| |OR| blue"]) == AnswerLikeness.SAME
