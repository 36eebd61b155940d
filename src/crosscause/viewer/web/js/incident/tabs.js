// The tabs of an incident. A view is {element}, and may have:
//   update(query), to show what the address asks for, and `query`, which is what it shows now;
//   locate(found), to open at a record; and begin(), to open at what the diagnosis blames.

import { load, loadAll } from "viewer/data.js";
import { h } from "viewer/dom.js";
import { duration, firstLine } from "viewer/format.js";
import { differencesView } from "viewer/incident/differences.js";
import { testFacts } from "viewer/incident/inspector.js";
import { metricsView } from "viewer/incident/metrics.js";
import { servicesView } from "viewer/incident/services.js";
import { SnapshotsView } from "viewer/incident/snapshots.js";
import { Timeline } from "viewer/incident/timeline.js";
import { CLOCK, TIME, TracesView } from "viewer/incident/traces.js";
import { PagedList } from "viewer/list.js";
import { field } from "viewer/table.js";
import { anyOf, badge, block, disclosure, later, sourceBlock } from "viewer/widgets.js";

const ID = field("Id", "id", "mono dim minor");
const LEVEL = { ...field("Level", "level"), cell: (row) => row.level !== "unknown" && badge(row.level, row.level) };
const LEVELS = {
  name: "level",
  label: "Level",
  options: anyOf("All levels", ["fatal", "error", "warn", "info", "debug"]),
};
const message = (name) => ({ ...field("Message", name, "wide mono"), cell: (row) => firstLine(row[name]) });

function list(incident, part, noun, columns, filters) {
  const onpick = (row) => incident.select(row.id);
  const view = new PagedList({ path: incident.path(part), noun, columns, filters, onpick });
  // Ids are numbered in the order of time, and so are the rows, except for changes.
  const placeOf = (id) => (part === "changes" ? 0 : Number(id.split("-")[1]) - 1);
  view.locate = ({ record }) => view.showRow(record.id, placeOf(record.id));
  return view;
}

function consoleView(incident) {
  return list(incident, "console", "messages", [ID, CLOCK, TIME, LEVEL, message("text")], [LEVELS]);
}

function logsView(incident) {
  const services = { name: "service", label: "Service", options: anyOf("All services", incident.about.services) };
  const columns = [ID, CLOCK, TIME, LEVEL, field("Service", "service"), message("message")];
  return list(incident, "logs", "log lines", columns, [services, LEVELS]);
}

function changesView(incident) {
  const when = (row) => "at" in row && `${duration(Math.abs(row.at))} ${row.at < 0 ? "before" : "after"}`;
  const state = (flag) =>
    flag.depends_on_context ? "depends on the request" : `is ${flag.variant ?? "left to the code"}`;
  return list(incident, "changes", "changes", [
    ID,
    { ...TIME, title: "When", cell: when },
    field("Service", "service"),
    { title: "Kind", value: (row) => row.kind ?? "flag" },
    { title: "Summary", value: (row) => row.summary ?? `${row.name} ${state(row)}`, class: "wide" },
  ]);
}

function storageView(incident) {
  const columns = [field("Area", "area"), field("Name", "name", "mono"), field("Value", "value", "wide mono")];
  return list(incident, "storage", "stored items", [ID, field("After step", "step", "number"), ...columns]);
}

function testView({ about }) {
  return { element: h(".padded", testFacts(about.test)) };
}

function reportView(incident) {
  const text = async (name) => block((await load(incident.path("attachments", name))).text);
  const attachment = (name) => disclosure(name, () => later(() => text(name)));
  return { element: h(".padded", block(incident.about.alert), incident.about.attachments.map(attachment)) };
}

function sourceView(incident) {
  const element = later(async () => {
    const blocks = await loadAll(incident.path("source"));
    const about = blocks.length
      ? "Suspect lines, the likeliest first."
      : "Nothing in the evidence points at any lines.";
    return h(".padded", h("p.dim", about), blocks.map(sourceBlock));
  });
  return { element };
}

function counted(name, title, view, ...kinds) {
  const count = ({ counts }) => kinds.reduce((sum, kind) => sum + (counts[kind] ?? 0), 0);
  return { name, title, view, count, applies: ({ counts }) => kinds.some((kind) => kind in counts) };
}

const having = (name, title, view, applies) => ({ name, title, view, applies });

const hasTimeline = (about) => ["steps", "requests", "screenshots", "page_spans"].some((part) => about[part].length);

const REPORT = having("report", "Report", reportView, ({ kind, attachments }) => kind === "code" || attachments.length);
const TABS = [
  having("timeline", "Timeline", (incident) => new Timeline(incident), hasTimeline),
  having("test", "Test", testView, ({ test }) => test?.source || test?.error),
  REPORT,
  having("services", "Services", servicesView, ({ counts }) => counts.spans || counts.topology),
  having("differences", "Differences", differencesView, (about) => about.has_healthy),
  having("source", "Source", sourceView, (about) => about.has_source),
  counted("console", "Console", consoleView, "console"),
  having(
    "dom",
    "DOM",
    (incident) => new SnapshotsView(incident),
    ({ dom }) => dom.length,
  ),
  counted("storage", "Storage", storageView, "storage"),
  having(
    "traces",
    "Traces",
    (incident) => new TracesView(incident),
    ({ counts }) => counts.spans || counts.frontend_spans,
  ),
  counted("logs", "Logs", logsView, "logs"),
  having("metrics", "Metrics", metricsView, ({ counts }) => counts.spans || counts.metrics),
  counted("changes", "Changes", changesView, "changes", "flags"),
];

/** A case with no evidence at all still has its alert to show. */
export function tabsOf(about) {
  const tabs = TABS.filter((tab) => tab.applies(about));
  return tabs.length ? tabs : [REPORT];
}

export const TAB_OF_TYPE = {
  con: "console",
  dom: "dom",
  store: "storage",
  span: "traces",
  log: "logs",
  metric: "metrics",
  change: "changes",
  flag: "changes",
  dep: "services",
};
