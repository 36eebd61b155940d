"""Which files of a project are code and which hold keys, and what in code is a secret."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from crosscause.redaction.names import kind_of_name, looks_random
from crosscause.redaction.values import Secret, secrets_in_value, shifted

_CODE = re.compile(
    r"(?i).*\.(?:pyi?|[cm]?[jt]sx?|vue|svelte|astro|go|rs|java|kts?|scala|groovy|gradle|rb|erb|php|cs|fs|swift|dart"
    r"|exs?|erl|clj|lua|pl|r|c|cc|cpp|cxx|h|hh|hpp|m|mm|proto|thrift|graphql|s?css|html?)"
)
_KEY_FILE = re.compile(
    r"(?i)(?:\.?env(?:rc)?(?:[.-].*)?|.*\.(?:env|vars|pem|key|p12|pfx|jks|keystore|tfstate|tfvars|har)"
    r"|id_(?:rsa|dsa|ed25519|ecdsa)|\.(?:n\w+rc|pypirc|pgpass|htpasswd|git-credentials|dockercfg)|credentials|kubeconfig)"
)
_SETTING = re.compile(r"""(?m)^[ \t-]*+([\w.-]{1,100}) ?[:=] ?([^\s"'#|>&*!\[{]\S*+)[ \t\r]*(?:#.*)?$""")
_PHP_SETTING = re.compile(r"""(?:\bdefine\( ?|\[)["'](\w{1,100})["'](?:,|\] *=) *(["'])(.{1,200}?)\2 ?\)?;""")
_VARIABLE_OR_TEMPLATE = re.compile(r"[A-Z]+_[A-Z_]+|.*(?:\$\{|\{\w*\}|%[sd]).*")
_WORDS = re.compile(r"[A-Za-z_.:/-]+")
_EXPRESSION = re.compile(r".*[(){}\[\]].*|[A-Za-z_.]+\d{0,3}[A-Za-z_.]*")


def is_code(file_name: str) -> bool:
    return _CODE.fullmatch(file_name) is not None


def is_key_file(file_name: str) -> bool:
    """Whether a file holds keys by its name. Such a file is never copied, shown or sent."""
    return _KEY_FILE.fullmatch(PurePath(file_name).name) is not None and not is_code(file_name)


def passwords_in_settings(text: str) -> Iterator[Secret]:
    """Find passwords on lines such as `password = tiger`, which in a log could be prose."""
    for line in _SETTING.finditer(text):
        if kind_of_name(line[1]) == "password":
            yield from shifted(secrets_in_value(line[2], "password"), line.start(2))


def secrets_in_php_settings(text: str) -> Iterator[Secret]:
    """Find those in `define('DB_PASSWORD', '…')` and `$config['des_key'] = '…'`. A key or a salt must look random."""
    for setting in _PHP_SETTING.finditer(text):
        name, _, value = setting.groups()
        if name.lower().endswith(("_key", "_salt")) and looks_random(value.replace(" ", ""), 20):
            yield Secret(*setting.span(3), value, "token", True)
        elif kind := kind_of_name(name):
            found = shifted(secrets_in_value(value, kind), setting.start(3))
            yield from (secret for secret in found if is_literal_in_source(secret, text))


def is_literal_in_script(secret: Secret, text: str) -> bool:
    """Whether it is a random value in a string. The rest of a bundled script is names and translations."""
    in_string = secret.start == secret.end or text.endswith(tuple("'\"` :\n"), 0, secret.start)
    return in_string and secret.kind != "card" and looks_random(secret.value, 12) and not {*"(){}"} & {*secret.value}


def is_literal_in_source(secret: Secret, text: str) -> bool:
    """Whether it is a value, and not a variable, a template or the name of a field."""
    before, after, value = text[secret.start - 1 : secret.start], text[secret.end : secret.end + 1], secret.value
    if secret.kind in ("card", "login"):
        return True
    if _VARIABLE_OR_TEMPLATE.fullmatch(value):
        return False
    if not (after == "@" or (before == after and before in ("'", '"', "`"))):
        return looks_random(value, 10) and not _EXPRESSION.fullmatch(value)
    if _WORDS.fullmatch(value):
        return (secret.kind == "password" or len(value) >= 16) and not any(
            map(kind_of_name, [value, *value.split(".")])
        )
    return secret.kind in ("password", "pin") or looks_random(value, 6) or len(value) >= 16
