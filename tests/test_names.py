import re
from collections import Counter
from pathlib import Path

import crosscause


def test_no_public_class_name_has_three_meanings():
    package = Path(crosscause.__file__).parent
    modules = (path for path in package.rglob("*.py") if package / "suites" not in path.parents)
    names = Counter(name for path in modules for name in re.findall(r"(?m)^class ([A-Z]\w*)", path.read_text("utf-8")))
    assert [name for name, count in names.items() if count > 2] == []
