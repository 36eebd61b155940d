// The rows of a waterfall, and the tree of spans and log lines that opens under a request or stands for a trace.

import { loadPage } from "viewer/data.js";
import { fill, h, isShortcut } from "viewer/dom.js";
import { count, duration, firstLine } from "viewer/format.js";
import { placed } from "viewer/incident/axis.js";
import { button, empty, leftOutNotice, problem, showProblem, swatch, tone } from "viewer/widgets.js";

const TREE_PAGE = 300;
const DEEPEST_INDENT = 14;

export function row(incident, { id, classes, depth = 0, toggle, name, note, mark, onpick }) {
  return h(
    ".row",
    { class: classes.filter(Boolean).join(" "), "data-id": id, tabindex: -1, onclick: onpick },
    h(
      ".name",
      { style: { "--depth": Math.min(depth, DEEPEST_INDENT) } },
      toggle ?? h("span.toggle"),
      name,
      incident.cited.includes(id) && h("span.citation", { title: "The diagnosis cites this" }, id),
    ),
    h(".note", note),
    h(".track", mark),
  );
}

export function toggleButton(expanded, onchange) {
  const onclick = (event) => {
    event.stopPropagation();
    onchange(event.target.ariaExpanded !== "true");
  };
  return button("", onclick, {
    class: "toggle",
    tabindex: -1,
    "aria-label": "Calls",
    "aria-expanded": String(expanded),
  });
}

export function spanRow(incident, span, depth, toggle) {
  const colour = incident.colourOf(span.service);
  return row(incident, {
    id: span.id,
    classes: ["span", span.failed && "failed"],
    depth,
    toggle,
    name: [swatch(colour), h("span.service", span.service), h("span.text", { title: span.name }, span.name)],
    note: [span.http_status >= 400 && h("span.status", span.http_status), h("span", duration(span.duration_ms))],
    mark: placed(".bar", span, { style: { "--colour": colour } }),
    onpick: () => incident.pick(span),
  });
}

/** A log line, a console message or an event of the page. */
export function messageRow(incident, message, depth) {
  const text = firstLine(message.message ?? message.text);
  return row(incident, {
    id: message.id,
    classes: ["message", tone(message.level)],
    depth,
    name: [
      h("span.kind", message.service ? `${message.service} log` : (message.kind ?? "console")),
      h("span.text", { title: text }, text),
    ],
    note: message.level !== "unknown" && message.level,
    mark: placed(".dot", message),
    onpick: () => incident.pick(message),
  });
}

export class Tree {
  rows = [];
  total = null;
  collapsed = new Set();
  /** While a filter is on, the ids that match it. */
  matching = null;
  retry = () => this.open();
  element = h(".tree");

  /** `name` is a request's id or a trace's. */
  constructor(incident, name, indent = 0) {
    Object.assign(this, { incident, name, indent });
  }

  /** Load pages until the row with this id is there, or else the first page. */
  async open(id) {
    const lacks = (wanted) => wanted && !this.rows.some((other) => other.id === wanted);
    const lacking = () => this.rows.length < this.total && (lacks(id) || lacks([...(this.matching ?? [])].at(-1)));
    while ((this.total === null || lacking()) && (await this.more(this.total === null ? 1 : 10)));
    if (this.total === null) return;
    const isCited = (record) => record.failed || this.incident.cited.includes(record.id);
    this.foldAround((record) => record.id === id || (this.matching?.has(record.id) ?? isCited(record)));
    this.draw();
  }

  /** The ids of the rows that pass a test, and of the calls above them. */
  withCallers(isWanted) {
    const [above, kept] = [[], new Set()];
    for (const record of this.rows) {
      above[record.depth] = record.id;
      if (isWanted(record)) above.slice(0, record.depth + 1).forEach((id) => kept.add(id));
    }
    return kept;
  }

  /** Close the calls that have nothing of interest below them, unless that is true of all. */
  foldAround(isOfInterest) {
    const [above, kept] = [[], this.withCallers(isOfInterest)];
    this.collapsed = new Set(kept.size ? this.rows.map((record) => record.id).filter((id) => !kept.has(id)) : []);
    // What lies under a closed call is left open, so that one click shows all of it.
    for (const record of this.rows) {
      above[record.depth] = record.id;
      if (record.depth > 0 && !kept.has(above[record.depth - 1])) this.collapsed.delete(record.id);
    }
  }

  async more(pages = 1) {
    const offset = this.rows.length;
    this.error = null;
    try {
      const page = await loadPage(this.incident.path("trees", this.name), { offset, limit: pages * TREE_PAGE });
      if (offset === this.rows.length) this.rows.push(...page.rows);
      [this.total, this.leftOut] = [page.total, page.leftOut];
      return page.rows.length > 0;
    } catch (error) {
      if (this.total === null) showProblem(this.element, error, () => this.retry());
      this.error = error;
      return false;
    }
  }

  draw() {
    let hiddenBelow = Infinity;
    const kept = this.matching && this.withCallers((record) => this.matching.has(record.id));
    const rows = kept ? this.rows.filter((record) => kept.has(record.id)) : this.rows;
    const drawn = rows.map((record, place) => {
      if (record.depth > hiddenBelow) return null;
      const [closed, depth] = [this.collapsed.has(record.id), record.depth + this.indent];
      hiddenBelow = closed ? record.depth : Infinity;
      if (record.type === "log") return messageRow(this.incident, record, depth);
      const toggle = rows[place + 1]?.depth > record.depth ? toggleButton(!closed, () => this.flip(record.id)) : null;
      return spanRow(this.incident, record, depth, toggle);
    });
    const left = this.total - this.rows.length;
    fill(
      this.element,
      drawn,
      this.error && problem(this.error),
      this.total === 0 && empty("No spans or log lines were recorded for it."),
      left > 0 ? moreButton(left, () => this.more().then(() => this.draw())) : leftOutNotice(this.leftOut, "rows"),
    );
    this.incident.markSelected();
  }

  flip(id) {
    if (!this.collapsed.delete(id)) this.collapsed.add(id);
    this.draw();
  }
}

export function moreButton(left, onclick) {
  return button(`Show more (${count(left)} left)`, onclick, { class: "quiet show-more" });
}

/** Up and down choose a row; left and right close and open it. */
export function waterfall(...content) {
  const element = h(".waterfall", { tabindex: 0, "aria-label": "Waterfall" }, ...content);
  element.walk = (event) => {
    if (!isShortcut(event)) return;
    const rows = [...element.querySelectorAll(".row[data-id]")];
    const place = rows.findLastIndex((other) => other.classList.contains("selected"));
    // Without a browser's recording, a request is named after its first span, so two rows may share an id.
    const onward = { ArrowDown: rows.slice(place + 1), ArrowUp: rows.slice(0, Math.max(0, place)).reverse() };
    const next = onward[event.key]?.find((other) => !other.classList.contains("selected"));
    const expanded = { ArrowLeft: "true", ArrowRight: "false" }[event.key];
    if (!next && !expanded) return;
    event.preventDefault();
    element.focus({ preventScroll: true });
    (next ?? rows[place]?.querySelector(`[aria-expanded=${expanded}]`))?.click();
    next?.scrollIntoView({ block: "nearest" });
  };
  element.addEventListener("keydown", element.walk);
  return element;
}
