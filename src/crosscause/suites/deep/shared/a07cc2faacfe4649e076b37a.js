// Spans from the page, sent as OTLP JSON: loads, clicks, requests, DOM events and uncaught errors.

const INTERNAL = 1;
const CLIENT = 3;
const finished = new Map();

function randomHex(bytes) {
  const values = crypto.getRandomValues(new Uint8Array(bytes));
  return Array.from(values, (value) => value.toString(16).padStart(2, "0")).join("");
}

function nanoseconds(sinceLoad = performance.now()) {
  return `${Math.round((performance.timeOrigin + sinceLoad) * 1000)}000`;
}

function encode(attributes) {
  return Object.entries(attributes).map(([key, value]) => ({
    key,
    value: Number.isInteger(value) ? { intValue: value } : { stringValue: String(value) },
  }));
}

function startSpan(service, name, attributes, { kind = INTERNAL, parent, startedAt } = {}) {
  const span = {
    traceId: parent?.traceId ?? randomHex(16),
    spanId: randomHex(8),
    parentSpanId: parent?.spanId,
    name,
    kind,
    startTimeUnixNano: nanoseconds(startedAt),
  };
  function end(more = {}, failure) {
    span.endTimeUnixNano = nanoseconds();
    span.attributes = encode({ ...attributes, ...more });
    if (failure) span.status = { code: 2, message: String(failure) };
    finished.set(service, [...(finished.get(service) ?? []), span]);
  }
  return { traceId: span.traceId, spanId: span.spanId, end };
}

async function flush() {
  if (finished.size === 0) return;
  const session = document.cookie.match(/\bsid=(\w+)/)?.[1] ?? "";
  const resourceSpans = Array.from(finished, ([service, spans]) => ({
    resource: {
      attributes: encode({ "service.name": service, "telemetry.sdk.language": "webjs", "session.id": session }),
    },
    scopeSpans: [{ scope: { name: "kit" }, spans }],
  }));
  finished.clear();
  const body = JSON.stringify({ resourceSpans });
  const headers = { "Content-Type": "application/json" };
  await fetch("/otlp/v1/traces", { method: "POST", headers, body, keepalive: true }).catch(() => {});
}

let dispatching;

/** Traced requests and DOM events, recorded under the name of the code that uses them. */
export function instrument(service) {
  async function request(url, options = {}) {
    const method = options.method ?? "GET";
    const attributes = { "http.request.method": method, "url.full": new URL(url, location.href).href };
    const span = startSpan(service, `HTTP ${method}`, attributes, { kind: CLIENT });
    const headers = { ...options.headers, traceparent: `00-${span.traceId}-${span.spanId}-01` };
    try {
      const response = await fetch(url, { ...options, headers });
      span.end({ "http.response.status_code": response.status }, response.ok ? null : `HTTP ${response.status}`);
      return response;
    } catch (error) {
      span.end({}, error);
      throw error;
    }
  }

  function emit(target, name, detail = {}, options = { bubbles: true, composed: true }) {
    const outer = dispatching;
    const attributes = {
      "event.name": name,
      "event.detail": JSON.stringify(detail),
      "event.target": target.localName ?? "document",
      "event.bubbles": Boolean(options.bubbles),
      "event.composed": Boolean(options.composed),
    };
    const current = { span: startSpan(service, `dispatch ${name}`, attributes), listeners: 0 };
    dispatching = current;
    target.dispatchEvent(new CustomEvent(name, { ...options, detail }));
    dispatching = outer;
    current.span.end({ "event.listeners": current.listeners });
  }

  function listen(target, name, handler, options) {
    const attributes = { "event.name": name, "event.target": target.localName ?? "document" };
    startSpan(service, `listen ${name}`, attributes).end();
    target.addEventListener(name, (event) => {
      if (dispatching) dispatching.listeners += 1;
      const span = startSpan(service, `handle ${name}`, attributes, { parent: dispatching?.span });
      try {
        handler(event.detail);
      } finally {
        span.end();
      }
    }, options);
  }

  return { request, emit, listen };
}

/** Call once for each page. */
export function observePage(service) {
  const [navigation] = performance.getEntriesByType("navigation");
  const rendered = navigation?.serverTiming.find((entry) => entry.name === "traceparent")?.description.split("-");
  const parent = rendered && { traceId: rendered[1] };
  startSpan(service, "documentLoad", { "url.full": location.href }, { parent, startedAt: 0 }).end();

  function recordError(error) {
    const attributes = { "exception.type": error?.name, "exception.stacktrace": error?.stack ?? "" };
    startSpan(service, "uncaught error", attributes).end({}, error);
  }
  addEventListener("error", (event) => recordError(event.error ?? event.message));
  addEventListener("unhandledrejection", (event) => recordError(event.reason));
  addEventListener("click", (event) => {
    const control = event.composedPath().find((node) => node.matches?.("a, button"));
    const label = control?.getAttribute("aria-label") ?? control?.textContent.trim().replace(/\s+/g, " ");
    if (control) startSpan(service, "click", { "target.element": control.localName, "target.text": label.slice(0, 40) }).end();
  }, { capture: true });
  addEventListener("pagehide", flush);
  setInterval(flush, 10_000);
  window.telemetry = { flush };
}
