from crosscause.money import dollars


def test_only_nothing_is_shown_as_zero():
    amounts = (None, 0, 0.00001, 0.01234, 0.1, 1234.5)
    assert list(map(dollars, amounts)) == ["unknown", "$0", "<$0.0001", "$0.0123", "$0.10", "$1,234.50"]
