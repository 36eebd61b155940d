"""What an app under test and an incident are made of. Paths under /srv are those of a recording's sandbox."""

from dataclasses import dataclass
from pathlib import Path

CACHE = Path.home() / ".cache/crosscause/field"
NGINX = "/srv/etc/nginx.conf"
SPEC = "/srv/e2e/journeys.spec.js"
RUNNER = "/srv/e2e/playwright.config.js"
PROXY = ("nginx", "proxy")


@dataclass(frozen=True)
class Edit:
    """Replace the only occurrence of `before`. A relative path is one in the app's source folder."""

    path: str
    before: str
    after: str


@dataclass(frozen=True)
class Incident:
    """A fault, the test that meets it, and the label that a diagnosis is judged by."""

    kind: str
    test: str  # the test's tag
    cause: str
    facts: tuple[str, ...]
    sides: tuple[str, ...]
    component: tuple[str, ...] = ()
    at: str = ""  # text on the line of the test where the run must fail; none if it fails outside the test's file
    edit: Edit | None = None
    before: str = ""  # shell, run before the servers start
    after: str = ""  # shell, run once they answer; `stop NAME` and `seen TEXT` are defined


@dataclass(frozen=True)
class Service:
    """A server whose output goes to NAME.log, and that is ready once it listens on the port."""

    name: str
    port: int
    command: str


@dataclass(frozen=True)
class App:
    name: str
    url: str
    debian: str  # packages
    install: str  # shell, run in the empty folder that becomes /srv/NAME
    source: str  # relative to that folder
    files: dict[str, str]
    site: str  # the body of nginx's server block
    services: tuple[Service, ...]
    create: str  # shell, fills /srv/data before the first start
    seed: str  # shell, adds content through the running servers
    bystanders: tuple[str, ...]
    incidents: tuple[Incident, ...]
    held_out: bool = False  # kept from whoever writes or fits the engine


def app_fault(kind, test, cause, component, facts, also=(), **fault) -> Incident:
    return Incident(kind, test, cause, tuple(facts), ("app", *also), tuple(component), **fault)


def regression(test, cause, component, facts, file, before, after, at="") -> Incident:
    return app_fault("regression", test, cause, component, facts, at=at, edit=Edit(file, before, after))


def test_fault(kind, test, cause, facts, also=(), **fault) -> Incident:
    return Incident(kind, test, cause, tuple(facts), ("test", *also), **fault)


def wrong_test(kind, test, cause, facts, before, after, also=(), at="") -> Incident:
    return test_fault(kind, test, cause, facts, also, at=at, edit=Edit(SPEC, before, after))


def setup_fault(kind, test, cause, facts, also=(), **fault) -> Incident:
    return Incident(kind, test, cause, tuple(facts), ("setup", *also), **fault)


def harmless(test, cause, **noise) -> Incident:
    return Incident("harmless_noise", test, cause, (), ("none",), **noise)


def in_site(directives: str) -> Edit:
    """Add directives to nginx's server block."""
    return Edit(NGINX, "server_name _;", f"server_name _; {directives}")
