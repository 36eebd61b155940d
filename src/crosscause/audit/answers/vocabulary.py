"""The English that answer comparison knows."""


def _numbered(rows: str, start: int = 1, step: int = 1) -> dict[str, int]:
    """Spaces part the rows, and slashes the spellings within one."""
    return {word: start + step * index for index, row in enumerate(rows.split()) for word in row.split("/")}


PLAIN_PUNCTUATION = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013\u2014\u2212\u2044", "''\"\"----/")

MONTHS = _numbered(
    "january/jan february/feb march/mar april/apr may june/jun july/jul august/aug september/sep/sept "
    "october/oct november/nov december/dec"
)
NUMBERS = _numbered(
    "zero one/first/once two/second/twice three/third four/fourth five/fifth six/sixth seven/seventh eight/eighth "
    "nine/ninth ten/tenth eleven/eleventh twelve/twelfth thirteen/thirteenth fourteen/fourteenth fifteen/fifteenth "
    "sixteen/sixteenth seventeen/seventeenth eighteen/eighteenth nineteen/nineteenth",
    start=0,
) | _numbered("twenty/twentieth thirty/thirtieth forty fifty sixty seventy eighty ninety", start=20, step=10)
NUMERALS = _numbered("ii iii iv", start=2) | _numbered("vi vii viii ix", start=6) | _numbered("xi xii xiii xiv", 11)
SCALES = {"hundred": 1e2, "thousand": 1e3, "k": 1e3, "million": 1e6, "billion": 1e9, "bn": 1e9, "trillion": 1e12}

_FACTORS: dict[str, dict[str, float]] = {
    "length": {
        "mm/millimeter/millimeters/millimetre/millimetres": 0.001,
        "cm/centimeter/centimeters/centimetre/centimetres": 0.01,
        "m/meter/meters/metre/metres": 1,
        "km/kms/kilometer/kilometers/kilometre/kilometres": 1000,
        "inch/inches": 0.0254,
        "ft/foot/feet": 0.3048,
        "yd/yard/yards": 0.9144,
        "mi/mile/miles": 1609.344,
    },
    "time": {
        "ms/millisecond/milliseconds": 0.001,
        "sec/secs/second/seconds": 1,
        "min/mins/minute/minutes": 60,
        "h/hr/hrs/hour/hours": 3600,
        "day/days": 86_400,
        "week/weeks": 604_800,
        "month/months": 2_629_800,
        "yr/yrs/year/years": 31_557_600,
    },
    "mass": {
        "mg": 0.001,
        "g/gram/grams": 1,
        "kg/kilo/kilos/kilogram/kilograms": 1000,
        "oz/ounce/ounces": 28.3495,
        "lb/lbs": 453.592,
        "tonne/tonnes": 1e6,
    },
    "volume": {"ml": 0.001, "l/liter/liters/litre/litres": 1, "gal/gallon/gallons": 3.78541},
    "data": {"byte/bytes": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12},
    "speed": {"kph/kmh": 1, "mph": 1.609344},
    "celsius": {"°c": 1},
    "fahrenheit": {"°f": 1},
    "share": {"%/percent/per cent": 0.01},
    "dollars": {"$/usd/dollar/dollars": 1, "cent/cents": 0.01},
    "euros": {"€/eur/euro/euros": 1},
    "sterling": {"£/gbp": 1},
    "yen": {"¥/jpy/yen": 1},
}
UNITS = {
    name: (dimension, factor)
    for dimension, factors in _FACTORS.items()
    for names, factor in factors.items()
    for name in names.split("/")
}
"""Each spelling of a unit, with its dimension and its size in that dimension's base unit."""

RESPELLINGS = {
    r"\b(?:minus|negative) (?=[$€£¥]?\d)": "-",
    r"([$€£¥])-(?=\d)": r"-\1",
    r"([$€£¥] ?[\d.,]{1,20}) ?mn?\b": r"\1 million",
    r"([$€£¥] ?[\d.,]{1,20}) ?b\b": r"\1 billion",
    r"\ba (?=(?:hundred|thousand|million|billion)\b)": "one ",
    r"\ba dozen\b": "12",
    r"\bhalf an? (?=(?:hour|day|mile|million)\b)": "0.5 ",
    r"\b(?:km/h|km per hour|kilomet(?:er|re)s per hour)\b": "kph",
    r"\bmiles per hour\b": "mph",
    r"(?:° ?|\bdegrees? )([cf])(?:elsius|ahrenheit)?\b": r"°\1",
    r"\bv(?=\d+\.\d)": "",
}
"""Patterns in folded text, each with the spelling that `terms` reads."""

_FILLERS = (
    "a an the of in on at to by for from with as is are was were be been it its this that these those or "
    "about around approximately roughly"
)
FILLERS = frozenset(_FILLERS.split())
SAME_WORDS = {
    short: full
    for full, shorts in {
        "street": "st saint",
        "avenue": "ave",
        "road": "rd",
        "boulevard": "blvd",
        "mount": "mt",
        "doctor": "dr",
        "junior": "jr",
        "usa": "us",
        "yes": "true",
        "no": "false",
        "gray": "grey",
        "bc": "bce",
        "ad": "ce",
    }.items()
    for short in shorts.split()
}
