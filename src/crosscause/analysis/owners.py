"""Which component a route, a span or a script belongs to."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from crosscause.analysis.observed.access_log import REQUEST_LINE, is_proxy
from crosscause.analysis.observed.exchange import Exchange, split_url, template
from crosscause.analysis.observed_run import ObservedRun
from crosscause.analysis.text.vocabulary import words
from crosscause.cases.records import Span
from crosscause.cases.taxonomy import CLIENT, EDGE, Component, canonical, resolve_component, route_owner
from crosscause.cases.trace_context import request_context

_PEER_KEYS = ("peer.service", "service.peer.name", "rpc.service", "server.address", "net.peer.name", "http.host")
_ADDRESS_KEYS = ("server.address", "net.peer.name", "server.port", "net.peer.port")
_RPC_SERVICE = re.compile(r"(\w+\.\w+)/\w+$")
_TITLE = re.compile(r"(?is)<title[^>]*>([^<]*)")
_STORES = {
    "postgres": r"postgres|psycopg|pgsql|\bPG::|\b5432\b",
    "mysql": r"mysql|mariadb|\b3306\b",
    "redis": r"redis|valkey|\b6379\b",
    "mongodb": r"mongo|\b27017\b",
    "memcached": r"memcache|\b11211\b",
    "ldap": r"\bldap\b|slapd",
}
_ANY_STORE = re.compile(r"(?i)^(db|database|pg)\b|" + "|".join(_STORES.values()))
ONE_OFF = re.compile(r"(?i)migrat|backup|seed|setup|\binit")
_NOT_FOR_BROWSERS = re.compile(ONE_OFF.pattern + "|worker|cron|schedul|queue|celery|sidekiq|smtp")
_NGINX_ERROR = r"\*\d+ .*, client: "
_LISTENING = (
    r"(?i)(?:listen|running|serving|start|bound|available|ready|address|local:).*?"
    r"(?:[\w\]]:|port[ =:\"]+)(\d{4,5}|80)\b"
)


def address_of(span: Span) -> str:
    return ":".join(str(span.attributes[key]) for key in _ADDRESS_KEYS if key in span.attributes)


class Owners:
    def __init__(self, runs: Sequence[ObservedRun], components: Iterable[Component]) -> None:
        self.components, self._runs = list(components), runs
        self._observed: Counter[str] = Counter()
        self.proxies: set[str] = set()
        survey = (
            "SELECT service, count(*), bool_and(CASE WHEN level = 'error' THEN regexp_matches(message, ?) END) "
            "FROM records GROUP BY 1 ORDER BY 1 LIMIT 1000"
        )
        for evidence in (run.evidence for run in runs):
            for service, count, is_nginx in evidence.logs.query(survey, [_NGINX_ERROR]) if evidence.has("logs") else ():
                self._observed[service] += count
                self.proxies |= {service} if is_nginx or is_proxy(service) else set()
            if evidence.has("spans"):
                self._observed.update(dict(evidence.spans.query("SELECT service, count(*) FROM records GROUP BY 1")))
        del self._observed["ci"]
        self.services = set(self._observed)
        callees = {edge.callee for run in runs for edge in run.evidence.topology}
        listed = [c.name for c in self.components if c.name not in (EDGE.name, CLIENT.name)]
        self._names = sorted({*self._observed, *callees, *listed})
        self._by_route: dict[str, str] = {}
        self._by_section: dict[str, Counter[str]] = defaultdict(Counter)
        self._by_call: dict[str, str] = {}
        for exchange in (exchange for run in runs for exchange in run.exchanges):
            self._learn(exchange)
        # An app may be named after the store that it is for.
        self.stores = {name for name in self._observed if _ANY_STORE.search(name)} - {*self._by_route.values()}
        self._hosts = {page.url.netloc for run in runs for page in run.documents}
        self._senders = {span.span_id: span.service for run in runs for span in run.evidence.frontend_spans}

    @cached_property
    def app(self) -> str | None:
        """The service that answers the browser: by the requests that it recorded, its port, its name or its size."""
        apps = [name for name, _ in self._observed.most_common() if name not in self.proxies | self.stores]
        served = Counter(self._by_route.values())
        apps = [name for name in apps if served[name] or not _NOT_FOR_BROWSERS.search(name)]
        ports = {host.rpartition(":")[2] for host in self._hosts}
        pages = [e for run in self._runs for e in run.exchanges[:100] if e.role in ("document", "script")]
        titles = (_in_name(_TITLE, e.request.response_body or "") for e in pages if e.role == "document")
        stems = tuple(frozenset().union(*map(words, [*titles, *(e.request.url for e in pages)])))
        named = {name for name in apps if any(word.startswith(stems) for word in words(name))}
        if any(e.path.endswith(".php") for e in pages):
            named = {name for name in apps if "php" in name} or named
        # One that logs requests, and none of the browser's, stands behind another.
        inner = {name for name, _ in self._said_early(REQUEST_LINE)}
        signs = {n: (served[n], bool(ports & {*self.ports_of(n)}), n in named, n not in inner) for n in apps}
        return max(apps, key=signs.__getitem__, default=None)

    @cached_property
    def fronts(self) -> set[str | None]:
        """The services that see the browser's own requests."""
        return {self.app, *self.proxies, *self._by_route.values()}

    @cached_property
    def _listeners(self) -> list[tuple[str, str]]:
        return self._said_early(_LISTENING)

    def _said_early(self, pattern: str) -> list[tuple[str, str]]:
        """Each service with the pattern's first group, wherever the start of the logs has it."""
        sql = (
            "SELECT DISTINCT service, regexp_extract(left(message, 300), ?, 1) AS said FROM records "
            "WHERE level IN ('info', 'unknown') AND n < 20000 AND said != '' ORDER BY ALL"
        )
        logs = [run.evidence.logs for run in self._runs if run.evidence.has("logs")]
        return [row for table in logs for row in table.query(sql, [pattern]) if row[0] in self._observed]

    def ports_of(self, service: str) -> list[str]:
        """The ports that it says it listens on."""
        return [port for name, port in self._listeners if name == service]

    def listening_on(self, port: str, other_than: str = "") -> str | None:
        return next((name for name, own in self._listeners if own == port and name != other_than), None)

    def store_named_in(self, text: str, or_the_only: bool = False) -> str | None:
        """The database or cache whose name, driver or port the text holds. By its log's name, if it has a log.

        A team that lists its components counts a store as its service's own.
        """
        kind = next((kind for kind, signs in _STORES.items() if re.search(signs, text[-2000:], re.IGNORECASE)), None)
        logs = sorted(name for name in self.stores if kind and re.search(rf"(?i){_STORES[kind]}|^d(b|atabase)", name))
        logs = logs or ([*self.stores] if or_the_only and len(self.stores) == 1 else [])
        return next(iter(logs), None if any(component.routes for component in self.components) else kind)

    @cached_property
    def _script_owners(self) -> list[str]:
        scripts = {exchange.request.url for run in self._runs for exchange in run.examined if exchange.role == "script"}
        return sorted({self.of_script(url) for url in scripts})

    def _learn(self, exchange: Exchange) -> None:
        if service := self._served_by(exchange):
            self._by_route.setdefault(exchange.route, service)
            self._by_section[exchange.path.lstrip("/").partition("/")[0]][service] += 1
        for span in exchange.trace.spans if exchange.trace else ():
            parent = exchange.trace and exchange.trace.parent(span)
            if parent and parent.service != span.service:
                self._by_call[_call_key(parent)] = span.service

    def _served_by(self, exchange: Exchange) -> str | None:
        """The first service that did more than pass the request on."""
        if trace := exchange.trace:
            same = [s for s in trace.spans if s.kind == "server" and s.http_path == trace.entry.http_path]
            return (same or [trace.entry])[-1].service
        services = [access.log.service for access in exchange.app_lines if access.log.service not in self.proxies]
        return self.named_in(exchange.path, services) or next(reversed(services), None)

    def of_service(self, service: str) -> str:
        return resolve_component(service, self.components)

    def of(self, exchange: Exchange) -> str:
        """The owner of a request's route."""
        if listed := route_owner(exchange.path, self.components):
            return listed
        if exchange.role == "script":
            return self.of_script(exchange.request.url)
        service = self._served_by(exchange) or self._by_route.get(exchange.route)
        return self.of_service(service) if service else self.of_url(exchange.request.url)

    def of_url(self, url: str) -> str:
        """A listed component, a service that the evidence knows, or else the host."""
        address = split_url(url)
        if self._hosts and address.netloc not in {*self._hosts, ""}:
            label, _, port = address.netloc.replace(".", ":").partition(":")
            named = label if label in self._names else self.listening_on(port.rpartition(":")[2])
            return self.of_service(address.netloc if named is None or named in self.proxies else named)
        section = self._by_section.get(address.path.lstrip("/").partition("/")[0], Counter())
        usual = next((name for name, _ in section.most_common(1)), None)
        return self._named_by_path(address.path) or self.of_service(usual or self.app or address.netloc or "app")

    def _named_by_path(self, path: str) -> str | None:
        segments = map(canonical, path.strip("/").split("/"))
        named = (self.of_service(name) for segment in segments for name in self._names if canonical(name) == segment)
        return route_owner(path or "/", self.components) or next(named, None)

    def of_script(self, url: str) -> str:
        """Page code belongs to the team whose path it is served from. Otherwise it is the app's front end."""
        return self._named_by_path(split_url(url).path) or self.of_service(f"{self.app or ''} frontend".strip())

    def of_page_code(self, selector: str, page_url: str) -> str:
        """Whose code draws an element: only a component that ships scripts can be meant."""
        page_owner, shipping = self.of_script(page_url), self._script_owners
        if named := self.named_in(selector, shipping or None):
            return self.of_service(named)
        if page_owner in shipping or not shipping:
            return page_owner
        return shipping[0] if len(shipping) == 1 else self.named_in(split_url(page_url).path, shipping) or page_owner

    def of_sender(self, exchange: Exchange) -> str:
        """Whose code in the page sent a request."""
        context = request_context(exchange.request)
        if sender := self._senders.get((context and context.span_id) or ""):
            return self.of_service(sender)
        owner = self.of(exchange)
        if owner in self._script_owners or not self._script_owners:
            return owner
        return self.of_page_code("", exchange.request.request_header("referer") or "/")

    def behind(self, exchange: Exchange, hint: str = "") -> str:
        """Whose data a reply carries: a front service often only relays another's."""
        front = self.of(exchange)
        if not exchange.trace:
            unlisted = not route_owner(exchange.path, self.components) and not exchange.backend.accesses
            return self.of_service((unlisted and self.named_in(exchange.path)) or front)
        # Those that the request passed through on its way to the route's owner only relayed it.
        awaited = exchange.trace.awaited_services
        reached = [self.of_service(service) for service in awaited]
        called = awaited[reached.index(front) + 1 if front in reached else 0 :]
        served = (s for s in exchange.trace.spans if s.kind == "server" and s.service in called)
        by_route = next((s.service for s in served if words(s.name) & (words(hint) - words(exchange.label))), None)
        named = self.named_in(hint, called) or by_route or self.named_in(exchange.label, [front, *called])
        sole = called[0] if len(called) == 1 and not route_owner(exchange.path, self.components) else front
        return self.of_service(named or sole)

    def named_in(self, text: str, names: Iterable[str] | None = None) -> str | None:
        """The service or component whose name shares most with the text."""
        said = words(text)
        shares = {
            name: len(said & words(name)) / len(words(name) or [0])
            for name in (self._names if names is None else names)
        }
        best = max(shares, key=lambda name: shares[name], default=None)
        return best if best and shares[best] >= 0.5 else None

    def peer(self, call: Span, context: str = "") -> str | None:
        """The service that a client span tried to reach. `context` is what the spans around it say of the call."""
        others = [name for name in self._names if name != call.service]
        stated = [str(call.attributes[key]) for key in _PEER_KEYS if key in call.attributes]
        service = (
            next((text for text in stated if text in others), None)
            or self._by_call.get(_call_key(call))
            or next(filter(None, (self.named_in(text, others) for text in stated)), None)
            or call.attributes.get("peer.service")
            or _short_name(str(call.attributes.get("rpc.service") or _in_name(_RPC_SERVICE, call.name)))
            or self.named_in(f"{call.name} {call.http_path or ''} {context}", others)
        )
        return self.of_service(str(service)) if service else None

    def is_traced(self, call: Span) -> bool:
        """Whether a call's peer is one of the services that the evidence knows from the inside."""
        return self.peer(call) in {self.of_service(service) for service in self._observed}

    def usual_address(self, call: Span, runs: Sequence[ObservedRun]) -> str | None:
        """Where the same call went when it was answered."""
        answered = (
            span
            for run in runs
            for exchange in run.examined_calls
            if exchange.trace
            for span in exchange.trace.spans
            if not span.failed
            and (span.service, span.name, span.http_path) == (call.service, call.name, call.http_path)
        )
        return next((address_of(span) for span in answered), None)


def _call_key(span: Span) -> str:
    return f"{span.service} {span.name} {address_of(span)} {template(span.http_path or '')}"


def _in_name(pattern: re.Pattern[str], name: str) -> str:
    found = pattern.search(name[:5000])
    return found[1] if found else ""


def _short_name(rpc_service: str) -> str:
    """gRPC's `package.OrderHistoryService` is usually deployed as `order-history`."""
    name = rpc_service.rpartition(".")[2].removesuffix("Service")
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "-", name).lower()
