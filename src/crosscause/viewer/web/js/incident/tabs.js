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
import { filter, PagedList } from "viewer/list.js";
import { column } from "viewer/table.js";
import { badge, block, disclosure, later, sourceBlock } from "viewer/widgets.js";

const ID = column("Id", "id", "mono dim minor");
const LEVEL = column("Level", "level", "", (row) => row.level !== "unknown" && badge(row.level, row.level));
const LEVELS = filter("level", "Level", "All levels", ["fatal", "error", "warn", "info", "debug"]);
const message = (name) => column("Message", name, "wide mono", (row) => firstLine(row[name]));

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
  const services = filter("service", "Service", "All services", incident.about.services);
  const columns = [ID, CLOCK, TIME, LEVEL, column("Service", "service"), message("message")];
  return list(incident, "logs", "log lines", columns, [services, LEVELS]);
}

function changesView(incident) {
  const when = (row) => "at" in row && `${duration(Math.abs(row.at))} ${row.at < 0 ? "before" : "after"}`;
  const state = (flag) =>
    flag.depends_on_context ? "depends on the request" : `is ${flag.variant ?? "left to the code"}`;
  return list(incident, "changes", "changes", [
    ID,
    { ...TIME, title: "When", cell: when },
    column("Service", "service"),
    { title: "Kind", value: (row) => row.kind ?? "flag" },
    { title: "Summary", value: (row) => row.summary ?? `${row.name} ${state(row)}`, class: "wide" },
  ]);
}

function storageView(incident) {
  const columns = [column("Area", "area"), column("Name", "name", "mono"), column("Value", "value", "wide mono")];
  return list(incident, "storage", "stored items", [ID, column("After step", "step", "number"), ...columns]);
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

/** A tab whose title counts the records of these kinds. */
function counted(title, view, ...kinds) {
  const count = ({ counts }) => kinds.reduce((sum, kind) => sum + (counts[kind] ?? 0), 0);
  return { ...tab(title, view, ({ counts }) => kinds.some((kind) => kind in counts)), count };
}

const tab = (title, view, applies) => ({ name: title.toLowerCase(), title, view, applies });
const spansOr = (kind) => (about) => about.counts.spans || about.counts[kind];
const hasTimeline = (about) => ["steps", "requests", "screenshots", "page_spans"].some((part) => about[part].length);
const hasSnapshots = (about) => about.dom.length;
const REPORT = tab("Report", reportView, ({ kind, attachments }) => kind === "code" || attachments.length);

const TABS = [
  tab("Timeline", (incident) => new Timeline(incident), hasTimeline),
  tab("Test", testView, ({ test }) => test?.source || test?.error),
  REPORT,
  tab("Services", servicesView, spansOr("topology")),
  tab("Differences", differencesView, (about) => about.has_healthy),
  tab("Source", sourceView, (about) => about.has_source),
  counted("Console", consoleView, "console"),
  tab("DOM", (incident) => new SnapshotsView(incident), hasSnapshots),
  counted("Storage", storageView, "storage"),
  tab("Traces", (incident) => new TracesView(incident), spansOr("frontend_spans")),
  counted("Logs", logsView, "logs"),
  tab("Metrics", metricsView, spansOr("metrics")),
  counted("Changes", changesView, "changes", "flags"),
];

/** A case with no evidence at all still has its alert to show. */
export function tabsOf(about) {
  const tabs = TABS.filter(({ applies }) => applies(about));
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
