"""What stands in for a secret: as long as it, with its separators, and the same for the same value.

Masks are numbered in the order of first sight. Unlike a hash, a number tells nothing about the value.
"""

import re
from collections import Counter

from crosscause.redaction.names import Kind

_SIGNS = "*123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
# Digits stay digits, so that a JSON number stays one. Nines, since no card number starts with one.
_DIGITS = "9876543210"
_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_SEPARATOR = re.compile(
    r"""(%(?:2[0-9A-Fa-f]|3[A-Fa-f]|[57][B-Db-d]|40)|\\+(?:u[0-9A-Fa-f]{4}|["/bfnrt])?|&(?:amp|quot|[lg]t|#x?\d\d);"""
    r"|[^\w*]|_)"
)


class Masks:
    def __init__(self) -> None:
        self.codes: dict[tuple[str, bool], tuple[str, bool]] = {}
        self._issued: Counter[tuple[str, int]] = Counter()

    def of(self, value: str, spelled: str, kind: Kind) -> str:
        """`spelled` is the value as its text has it, perhaps escaped. The mask keeps those escapes.

        A password has no separators: its punctuation is part of the secret.
        """
        # A cookie `session=204` must not seem to say `session=999`.
        numeric = _NUMBER.fullmatch(value) is not None and (kind != "cookie" or len(value) >= 10)
        signs, opaque = _DIGITS if numeric else _SIGNS, kind == "password" and not numeric
        if (value, numeric) not in self.codes:
            code = self._next_code(signs, len(value))
            if _laid_out(code, signs[0], value, opaque) == value:
                code = self._next_code(signs, len(value))
            self.codes[value, numeric] = code, opaque
        code, opaque = self.codes[value, numeric]
        return _laid_out(code, signs[0], value if opaque else spelled, opaque)

    def _next_code(self, signs: str, length: int) -> str:
        number, code = self._issued[signs, length], ""
        self._issued[signs, length] += 1
        while number:
            number, sign = divmod(number, len(signs))
            code = signs[sign] + code
        return code


def _laid_out(code: str, filler: str, spelled: str, opaque: bool) -> str:
    if opaque or spelled.isalnum():
        return code.rjust(len(spelled), filler)
    parts = _SEPARATOR.split(spelled)  # what is hidden and the separators that stay, in turn
    hidden = code.rjust(sum(map(len, parts[::2])), filler)
    used = 0
    for index in range(0, len(parts), 2):
        parts[index], used = hidden[used : used + len(parts[index])], used + len(parts[index])
    return "".join(parts) + hidden[used:]
