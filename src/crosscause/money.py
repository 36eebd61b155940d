"""Amounts of money as text. `dollars` in the viewer's `format.js` follows the same rule."""


def dollars(amount: float | None) -> str:
    """To the cent from ten cents up, and to four places below that. `None` is "unknown", never zero."""
    if amount is None:
        return "unknown"
    if 0 < amount < 0.0001:
        return "<$0.0001"
    return f"${amount:,.{2 if amount >= 0.1 else 4 if amount else 0}f}"
