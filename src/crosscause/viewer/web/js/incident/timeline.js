// One time axis: the journey's steps, the requests of each and, under any request, what the backend did for it.

import { loadAll } from "viewer/data.js";
import { fill, h, percentOf, scrollBackTo } from "viewer/dom.js";
import { duration, plural } from "viewer/format.js";
import { Axis, extent, placed, timed } from "viewer/incident/axis.js";
import { overview } from "viewer/incident/overview.js";
import { messageRow, moreButton, row, spanRow, toggleButton, Tree, waterfall } from "viewer/incident/waterfall.js";
import { remember } from "viewer/route.js";
import { button, choice, empty, searchBox, showProblem } from "viewer/widgets.js";

const ROWS_AT_ONCE = 400;
const MOST_OPENED_BY_FILTER = 10;
const PAUSE_MS = 200;
const isProblem = (entry) =>
  entry.failed || entry.failed_spans > 0 || entry.status === "failed" || entry.type === "con";
const SHOWN = {
  "": ["All requests", (entry) => entry.type !== "web" || (entry.failed && !entry.http_method)],
  calls: ["Pages and API calls", (entry) => isProblem(entry) || ["document", "api"].includes(entry.role)],
  problems: ["Problems only", isProblem],
  everything: ["With the page's spans", () => true],
};

const originOf = (url) => url?.match(/^https?:\/\/[^/]+(?=\/)/)?.[0] ?? "";

/** Each step, followed by what began during it. Steps that never ran come last. */
function inOrder({ steps, requests, complaints, events, page_spans }) {
  const others = [...requests.map((request) => ({ ...request, type: "req" })), ...complaints, ...events, ...page_spans];
  others.sort((a, b) => (a.at ?? Infinity) - (b.at ?? Infinity) || 0);
  const entries = [];
  let taken = 0;
  const ran = steps.filter((step) => step.status !== "skipped");
  for (const step of ran) {
    while (timed(step) && others[taken]?.at < step.at) entries.push(others[taken++]);
    entries.push(step);
  }
  return [...entries, ...others.slice(taken), ...steps.filter((step) => step.status === "skipped")];
}

export class Timeline {
  trees = new Map();
  opened = new Set();
  /** `q` is the filter's text, `show` a key of SHOWN, and `zoom` the range that the user dragged. */
  query = {};
  /** While `q` is set: the id of each entry that it keeps, with the ids of the matching rows under that. */
  matching = null;
  // Only the rows from `start` to `end` are drawn.
  start = 0;
  end = ROWS_AT_ONCE;

  constructor(incident) {
    const { about } = incident;
    this.incident = incident;
    this.entries = inOrder(about);
    this.indent = about.steps.length ? 1 : 0;
    this.origin = originOf((about.requests.find((request) => request.role === "document") ?? about.requests[0])?.url);
    this.whole = extent([...this.entries, ...about.screenshots]);
    this.rows = h(".rows");
    this.element = h(".timeline");
    this.axis = new Axis(this.element, this.whole);
    this.search = searchBox("Filter", (q) => this.change({ q }));
    const options = Object.entries(SHOWN).map(([name, [title]]) => [name, title]);
    this.chooser = choice("Rows to show", options, (show) => this.change({ show }));

    const jump = (id) => incident.jump(id, "timeline", this.query);
    const glance = overview(incident, this.whole, { jump, zoom: (range) => this.zoom(range) });
    const reset = button("Reset zoom", () => this.zoom(this.whole), { hidden: true });
    this.axis.onchange = (range) => {
      glance.showWindow(range);
      reset.hidden = range[0] === this.whole[0] && range[1] === this.whole[1];
    };
    const skew =
      about.skew_ms !== 0 && `Backend times are moved by ${duration(-about.skew_ms)} to fit the browser's clock.`;
    const head = h(
      ".sticky",
      glance.element,
      h(".scale.sticky", h(".controls", this.search, this.chooser, reset), this.axis.ruler),
    );
    fill(this.element, head, waterfall(this.rows), skew && h("p.empty", skew));
    this.draw();
  }

  /** A filter keeps the steps that match, and those during which something matches. */
  get visible() {
    const isShown = (SHOWN[this.query.show] ?? SHOWN[""])[1];
    const { matching } = this;
    if (!matching) return this.entries.filter((entry) => entry.type === "step" || isShown(entry));
    const kept = this.entries.filter(
      (entry) => entry.type === "step" || (matching.has(entry.id) && (!this.query.show || isShown(entry))),
    );
    const heads = (place) => kept[place + 1] && kept[place + 1].type !== "step";
    return kept.filter((entry, place) => matching.has(entry.id) || heads(place));
  }

  async change(changes) {
    if (!this.element.isConnected) return; // A filter is sent after a pause, in which the user may have left.
    remember({ tab: "timeline", evidence: "", ...changes });
    await this.show({ ...this.query, ...changes });
    scrollBackTo(this.element);
  }

  async update(query) {
    [this.search.value, this.chooser.value] = [query.q ?? "", query.show ?? ""];
    const isSame = (name) => (query[name] ?? "") === (this.query[name] ?? "");
    if (isSame("q") && isSame("show")) this.query = query;
    else await this.show(query);
    const range = query.zoom?.split("_").map(Number);
    if (range?.length === 2 && range.every(Number.isFinite)) this.axis.show(range);
  }

  async show(query) {
    this.query = query;
    try {
      const found = query.q?.trim() && (await loadAll(this.incident.path("timeline"), { q: query.q }));
      if (this.query.q !== query.q) return;
      if (found || this.matching) await this.keepOnly(found);
      this.showRows(0, ROWS_AT_ONCE);
    } catch (error) {
      showProblem(this.rows, error, () => this.show(this.query));
    }
  }

  /** Open the first requests that have matching rows under them. Without `found`, the filter is lifted. */
  async keepOnly(found) {
    this.matching = found ? new Map(found.map(({ id, request }) => [request ?? id, new Set()])) : null;
    for (const { id, request } of found || []) if (request) this.matching.get(request).add(id);
    const holders = [...(this.matching ?? [])].filter(([, under]) => under.size).map(([id]) => id);
    this.opened = new Set(holders.slice(0, MOST_OPENED_BY_FILTER));
    if (!this.query.zoom) this.axis.show(this.whole);
    await Promise.all([...this.opened].map((id) => this.treeOf(id).open()));
  }

  /** A request that matches only by itself keeps all its rows. */
  treeOf(id) {
    if (!this.trees.has(id)) this.trees.set(id, new Tree(this.incident, id, this.indent + 1));
    const under = this.matching?.get(id);
    return Object.assign(this.trees.get(id), { matching: under?.size ? under : null });
  }

  /** The address gets the range once the dragging pauses, since browsers limit how often it may change. */
  zoom(range) {
    this.axis.show(range);
    this.query = { ...this.query, zoom: range === this.whole ? "" : range.map((at) => at.toFixed(2)).join("_") };
    clearTimeout(this.timer);
    const note = () => this.element.isConnected && remember({ tab: "timeline", zoom: this.query.zoom });
    this.timer = setTimeout(note, PAUSE_MS);
  }

  showRows(start, end) {
    Object.assign(this, { start, end }).draw();
  }

  draw() {
    const { visible, start, end, incident } = this;
    const draw = {
      step: (step) => this.stepRow(step),
      req: (request) => [this.requestRow(request), this.opened.has(request.id) && this.trees.get(request.id).element],
      con: (message) => messageRow(incident, message, this.indent),
      event: (event) => messageRow(incident, event, this.indent),
      web: (span) => spanRow(incident, span, this.indent),
    };
    fill(
      this.rows,
      start > 0 && moreButton(start, () => this.showRows(Math.max(0, start - ROWS_AT_ONCE), end)),
      visible.slice(start, end).map((entry) => draw[entry.type](entry)),
      end < visible.length && moreButton(visible.length - end, () => this.showRows(start, end + ROWS_AT_ONCE)),
      !visible.length && empty(this.matching ? "Nothing in this journey matches." : "Nothing to show."),
    );
    incident.markSelected();
  }

  stepRow(step) {
    const sign = { passed: "✓", failed: "✕", skipped: "–" }[step.status];
    return row(this.incident, {
      id: step.id,
      classes: ["step", step.status],
      toggle: h("span.sign", { role: "img", "aria-label": step.status }, sign),
      name: h("span.text", { title: step.title }, step.title),
      note: step.status === "skipped" ? "skipped" : duration(step.duration_ms),
      mark: placed(".bar", step),
      onpick: () => this.incident.pick(step),
    });
  }

  requestRow(request) {
    const matches = this.matching?.get(request.id)?.size;
    const { id, messages, sent_by, spans, logs, failed_spans, wait_ms, duration_ms } = request;
    const isOwn = originOf(request.url) === this.origin;
    const address = isOwn ? request.url.slice(this.origin.length) : request.url.replace(/^https?:\/\//, "");
    const waited = { "--waited": percentOf(Math.min(1, wait_ms / duration_ms) || 0) };
    return row(this.incident, {
      id,
      classes: ["request", request.role, request.failed && "failed"],
      depth: this.indent,
      toggle: spans + logs > 0 ? toggleButton(this.opened.has(id), (open) => this.toggle(id, open)) : null,
      name: [
        h("span.method", request.method),
        h("span.text", { title: request.url }, address),
        sent_by !== "page" && h("span.kind", `by the ${sent_by}`),
        messages > 0 && h("span.kind", plural(messages, "message")),
        matches > 0 && h("span.kind", `${matches} matching`),
        failed_spans > 0 &&
          h("span.badge.bad.errors", { title: `${plural(failed_spans, "failed span")} of ${spans}` }, failed_spans),
      ],
      note: [
        h("span.status", { title: request.outcome }, request.outcome.split(" ")[0].toLowerCase()),
        h("span.minor", duration(duration_ms)),
      ],
      mark: placed(".bar", request, { style: waited }),
      onpick: () => this.incident.select(id),
    });
  }

  toggle(id, open) {
    if (open && this.query.zoom) this.zoom(this.whole);
    return this.expand(id, open);
  }

  /** Opening a request zooms to it if its spans would otherwise be too small to read. */
  async expand(id, open, wanted) {
    if (open) {
      const tree = this.treeOf(id);
      await tree.open(wanted);
      this.opened.add(id);
      const spans = tree.rows.filter((record) => record.type === "span");
      const request = this.entries.find((entry) => entry.id === id);
      if (!this.query.zoom) this.zoomTo(spans.length ? [request, ...spans] : []);
    } else this.opened.delete(id);
    this.draw();
  }

  zoomTo(rows) {
    const [[from, to], [left, right]] = [extent(rows), this.axis.range];
    const fits = from >= left && from <= right && to - from > (right - left) / 5 && to <= right + (right - left) / 20;
    const margin = (to - from) / 20;
    if (!rows.length) this.axis.show(this.whole);
    else if (rows.some(timed) && !fits) this.axis.show([from - margin, to + margin]);
  }

  async locate({ record, tree }) {
    const entry =
      this.entries.find((other) => other.id === record.id) ?? this.entries.find((other) => other.id === tree);
    if (!entry) return;
    if (!this.visible.includes(entry)) {
      const all = { q: "", show: entry.type === "web" ? "everything" : "" };
      remember(all);
      await this.update({ ...this.query, ...all });
    }
    const place = this.visible.indexOf(entry);
    if (place < this.start || place >= this.end) {
      [this.start, this.end] = [Math.max(0, place - ROWS_AT_ONCE / 2), place + ROWS_AT_ONCE / 2];
    }
    if (entry.spans + entry.logs > 0) return this.expand(entry.id, true, record.type !== "req" && record.id);
    const isOutside = entry.at < this.axis.range[0] || entry.at > this.axis.range[1];
    if (!this.query.zoom && (isOutside || entry.type === "step")) this.axis.show(this.whole);
    this.draw();
  }

  /** At first, the request that the diagnosis blames is open. */
  async begin() {
    if (Object.values(this.query).some(Boolean)) return;
    const { cited } = this.incident;
    const request = cited
      .map((id) => this.entries.find((entry) => entry.id === id && entry.type === "req"))
      .find(Boolean);
    if (request) await this.locate({ record: request });
    if (!this.element.isConnected) return;
    const id = request?.id ?? this.incident.selected;
    const found = [...this.rows.querySelectorAll(".row")].find((other) => other.dataset.id === id);
    const pane = this.incident.pane;
    if (found) pane.scrollTop = found.offsetTop - this.rows.offsetTop - 2 * found.offsetHeight;
  }
}
