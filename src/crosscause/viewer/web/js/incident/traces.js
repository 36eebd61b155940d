// All users' traces, and the waterfall of any one.

import { fill, h } from "viewer/dom.js";
import { duration, missing, moment, timeOfDay, utc } from "viewer/format.js";
import { Axis, extent } from "viewer/incident/axis.js";
import { Tree, waterfall } from "viewer/incident/waterfall.js";
import { filter, PagedList } from "viewer/list.js";
import { go } from "viewer/route.js";
import { column, sortable } from "viewer/table.js";
import { badge, button, swatch } from "viewer/widgets.js";

const seconds = (row) => row.at && row.at / 1000;
const clock = (row) => (missing(row.time_ms) ? null : utc(row.time_ms));
export const TIME = { ...column("Time", seconds, "number dim minor", (row) => moment(row.at)), sort: "at" };
export const CLOCK = column("Clock (UTC)", clock, "mono dim", (row) => timeOfDay(row.time_ms));

function columns(incident) {
  const own = new Set([...incident.about.requests, ...incident.about.page_spans].map((row) => row.trace_id));
  const name = (row) => [
    swatch(incident.colourOf(row.service)),
    h("span.service", row.service),
    ` ${row.name} `,
    own.has(row.trace_id) && badge("own", "this journey"),
  ];
  const failures = (row) => row.failures > 0 && badge("failed", row.failures);
  return [
    column("Trace", "trace_id", "mono dim minor", (row) => row.trace_id.slice(-8)),
    { ...CLOCK, class: "mono dim minor" },
    TIME,
    column("Begins with", (row) => `${row.service} ${row.name}`, "wide", name),
    sortable("Spans", "spans", "number minor"),
    sortable("Failed", "failures", "number", failures),
    sortable("Duration", "duration_ms", "number", (row) => duration(row.duration_ms)),
  ];
}

export class TracesView {
  element = h(".");
  trace = null;

  constructor(incident) {
    const { services } = incident.about;
    const filters = [
      filter("services", "Service", "All services", services),
      filter("outcome", "Outcome", "All traces", ["failed"], () => "With a failure"),
      filter("failed_in", "Failed in", "Failed in…", services, (name) => `Failed in ${name}`),
    ];
    this.incident = incident;
    this.list = new PagedList({
      path: incident.path("traces"),
      noun: "traces",
      columns: columns(incident),
      filters,
      onpick: (row) => this.goTo(row.trace_id),
    });
  }

  get query() {
    return { ...this.list.query, trace: this.trace };
  }

  goTo(trace) {
    go(this.incident.path(), { tab: "traces", ...this.query, trace });
  }

  async update({ trace = null, ...query }) {
    this.list.query = query;
    if (trace) return trace === this.trace || this.open(trace);
    this.trace = null;
    if (!this.list.element.isConnected) fill(this.element, this.list.element);
    await this.list.update(query);
  }

  locate({ record }) {
    return record.trace_id && this.open(record.trace_id, record.id);
  }

  async open(trace, id) {
    const [tree, view] = [new Tree(this.incident, trace), h(".timeline")];
    tree.retry = () => this.open(trace, id);
    this.trace = trace;
    await tree.open(id);
    if (this.trace !== trace) return;
    const back = button("‹ All traces", () => this.goTo(null));
    const axis = new Axis(view, extent(tree.rows));
    const head = h(".scale.sticky", h(".controls", back, h("span.mono.dim.text", trace)), axis.ruler);
    fill(this.element, fill(view, h(".sticky", head), waterfall(tree.element)));
    this.incident.pane.scrollTop = 0;
  }
}
