// One record of evidence in full.

import { citations } from "viewer/answers.js";
import { h } from "viewer/dom.js";
import { count, duration, localTime, moment, plural, readable, spaced, timeOfDay, utc } from "viewer/format.js";
import { href } from "viewer/route.js";
import { badge, block, disclosure, facts, picture, section } from "viewer/widgets.js";

const JOINED_BY = {
  response_trace_id: "the trace id in its response",
  request_trace_id: "the trace id that it sent",
  request_id: "its request id",
  method_path_time: "method, path and time",
  method_path_order: "method, path and order",
};

const SENDERS = { frame: "an iframe", test: "the test's own HTTP client" };
const DIALOGS = ["alert", "confirm", "prompt", "beforeunload"];
const EVENTS = { popup: "A new tab opened", download: "A download began", close: "The page closed" };

const pairs = (title, list) => list.length > 0 && section(title, h(".mono", facts(list)));
const folded = (title, list) =>
  list.length > 0 && disclosure(`${title} (${list.length})`, () => h(".mono", facts(list)));
const attributes = (record) => pairs("Attributes", Object.entries(record.attributes ?? {}));
const body = (title, text) => text !== undefined && section(title, block(readable(text) || "(empty)"));
const code = (text) => text && h("code", text);
const timing = (record) => [
  ["Clock", "time_ms" in record && clock(record)],
  ["Time", "at" in record && moment(record.at)],
  ["Duration", "duration_ms" in record && duration(record.duration_ms)],
];
export const placeOf = ({ file, line }) => file && [file, line].filter(Boolean).join(":");

/** As it was recorded, so that it can be looked up in the system that it came from. */
function clock({ time_ms, zone_unknown, time_borrowed }) {
  const notes = [
    zone_unknown ? "Written without a zone, so it may be hours off." : localTime(time_ms),
    time_borrowed && "Taken from a neighbouring line.",
  ];
  return [h("code.clock", utc(time_ms)), notes.filter(Boolean).map((note) => h(".dim", note))];
}

/** The runner numbers the lines, and puts `>` before the one that failed. */
function testCode({ source }) {
  const line = (text) => h(".line", { class: /^\s*>/.test(text) && "suspect" }, text || " ");
  return source && section("The test's code", h("figure.source.test-code", h("pre", source.split("\n").map(line))));
}

export function testFacts(test) {
  return [
    test.error && section("Error", block(test.error)),
    testCode(test),
    facts([
      ["Declared at", code(placeOf(test))],
      ["Marked", test.expected_to_fail && code("test.fail()")],
      ["Browser", test.browser],
      ["Viewport", test.viewport?.join(" × ")],
      ["Base URL", code(test.base_url)],
      ["Sign-in", test.saved_sign_in && "The browser started with stored cookies or local storage."],
    ]),
  ];
}

function traceLink(incident, { trace_id, id }) {
  return trace_id && h("a.mono", { href: href(incident.path(), { tab: "traces", evidence: id }) }, trace_id);
}

function step(incident, { record }) {
  const { steps, screenshots, dom, test } = incident.about;
  const isFailure = record.id === steps.find((other) => other.status === "failed")?.id;
  const number = steps.findIndex((other) => other.id === record.id) + 1;
  const shot = screenshots.findLast((other) => other.step === number);
  const snapshots = dom.filter((other) => other.step === number).map((other) => other.id);
  const image = (name) => picture(incident.imageUrl(name), `The page after step ${number}`);
  return [
    [record.title, badge(record.status)],
    shot && image(shot.id),
    record.error &&
      section(record.status === "passed" ? "An error that the test caught" : "Error", block(record.error)),
    isFailure && test && testCode(test),
    facts([
      ["Called at", code(placeOf(record))],
      ["Within", record.within.length > 0 && record.within.join(" › ")],
      ...timing(record),
      ["Selector", code(record.selector)],
      ["Page", code(record.page_url)],
      ["DOM", snapshots.length > 0 && citations(incident.key, snapshots)],
    ]),
    record.healthy_shot && section("The same step in the passing run", image(record.healthy_shot)),
  ];
}

function backendOf({ rule, candidates, spans, logs }) {
  if (!rule) return "Nothing in the backend's records belongs to it.";
  const doubt = candidates > 1 ? `; a guess among ${candidates} that fit` : "";
  return `${plural(spans, "span")} and ${plural(logs, "log line")}, joined by ${JOINED_BY[rule] ?? spaced(rule)}${doubt}`;
}

function socketMessages({ messages, message_count }) {
  if (!messages.length) return null;
  const line = ({ time_ms, sent, text }) =>
    h("li", h("span.dim", `${sent ? "↑ sent" : "↓ received"} ${timeOfDay(time_ms)}`), h("pre.text-as-written", text));
  const part = message_count > messages.length ? `the last ${messages.length} of ` : "";
  return section(`WebSocket: ${part}${plural(message_count, "message")}`, h("ol.messages.ruled", messages.map(line)));
}

function request(incident, { record, healthy }) {
  const row = incident.about.requests.find((other) => other.id === record.id);
  const usual = () => [
    body("Response body", healthy.response_body),
    pairs("Response headers", healthy.response_headers),
  ];
  return [
    [`${record.method} ${record.url}`, badge(row.failed ? "failed" : "ok", row.outcome)],
    facts([
      ...timing(record),
      ["First byte", "wait_ms" in record && duration(record.wait_ms)],
      ["Type", [record.resource_type, record.media_type].filter(Boolean).join(", ") || null],
      ["Size", "response_bytes" in record && `${count(record.response_bytes)} bytes`],
      ["Sent by", SENDERS[record.sent_by]],
      ["Answered by", record.answered_by !== "network" && spaced(record.answered_by)],
      ["Backend", incident.about.services.length > 0 && backendOf(row)],
    ]),
    body("Request body", record.request_body),
    socketMessages(record) ?? body("Response body", record.response_body ?? "(not recorded)"),
    folded("Response headers", record.response_headers),
    folded("Request headers", record.request_headers),
    healthy &&
      disclosure(`In the passing run: ${healthy.status || healthy.state} in ${duration(healthy.duration_ms)}`, usual),
  ];
}

function span(incident, { record }) {
  const event = ({ name, at, attributes }) =>
    section(`Event ${name}, at ${moment(at)}`, h(".mono", facts(Object.entries(attributes))));
  return [
    [record.name, record.failed && badge("failed")],
    record.status_message && block(record.status_message),
    facts([
      ["Service", record.service],
      ["Kind", record.kind !== "unspecified" && record.kind],
      ...timing(record),
      ["HTTP status", record.http_status],
      ["Trace", traceLink(incident, record)],
      ["Span", code(record.span_id)],
      ["Links", record.links.length > 0 && record.links.map((link) => h(".mono", link.join(" ")))],
    ]),
    record.events.map(event),
    attributes(record),
  ];
}

function message(incident, { record }) {
  return [
    [
      record.service ?? (record.uncaught ? "Uncaught error" : "Console"),
      record.level !== "unknown" && badge(record.level),
    ],
    block(record.message ?? record.text),
    record.stack && section("Stack", block(record.stack)),
    facts([
      ...timing(record),
      ["From", code(record.origin ?? (record.url && [record.url, record.line].filter(Boolean).join(":")))],
      ["Trace", traceLink(incident, record)],
      ["Request id", code(record.request_id)],
    ]),
    attributes(record),
  ];
}

function screenshot(incident, { record }) {
  const image = picture(incident.imageUrl(record.id), record.caption || record.id);
  return [[record.caption || "Screenshot"], image, facts([...timing(record), ["After step", record.step]])];
}

function pageEvent(incident, { record }) {
  const isDialog = DIALOGS.includes(record.kind);
  const answer = record.handled ? "The test answered it." : "The test did not answer it, so Playwright dismissed it.";
  return [
    [EVENTS[record.kind] ?? `A dialog opened (${record.kind})`],
    record.text && block(record.text),
    isDialog && h("p", answer),
    facts(timing(record)),
  ];
}

function anyRecord(incident, { record }) {
  const { id, type, at, time_ms, content, frames, diff, search_text, attributes: _, ...fields } = record;
  const text = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  const rest = Object.entries(fields).map(([name, value]) => [spaced(name), text(value)]);
  const title = record.summary ?? record.name ?? record.url ?? id;
  return [[title], facts([...timing(record), ...rest]), diff && section("Diff", block(diff)), attributes(record)];
}

const VIEWS = { step, req: request, span, web: span, log: message, con: message, shot: screenshot, event: pageEvent };

export function details(incident, found) {
  const [[title, status], ...content] = (VIEWS[found.record.type] ?? anyRecord)(incident, found);
  return [h("header", h(".tags", h("span.citation", found.record.id), status), h("h2", title)), content];
}
