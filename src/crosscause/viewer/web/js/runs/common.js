// What the screens about runs share: the metrics' meanings, and numbers that lead to their attempts.

import { h, percentOf } from "viewer/dom.js";
import { NOTHING, percent } from "viewer/format.js";
import { href } from "viewer/route.js";
import { column, exportButtons, exported, table } from "viewer/table.js";
import { badge } from "viewer/widgets.js";

export const MEANINGS = {
  exact: "The causes equal the label's in component, layer and type",
  a_at_1: "The same without the layer",
  component: "Share of the causes with the right component",
  layer: "Share of the causes with the right layer",
  type: "Share of the causes with the right type",
  partial: "0.5 component + 0.2 layer + 0.3 type",
  evidence_seen: "Share of the decisive evidence that tools returned",
  evidence_cited: "Share of the decisive evidence that the answer cites",
  citation_validity: "Share of the cited ids that the agent was shown",
  synthesis_failure: "Saw all decisive evidence and still answered wrongly (lower is better)",
  tool_coverage: "Share of the reference path's tools that were called",
  extra_calls: "Calls beyond the reference path (lower is better)",
  submission_rate: "Share of attempts that ended in an answer",
  ...Object.fromEntries(
    ["file", "function", "line", "block"].flatMap((unit) => [
      [`${unit}_coverage`, `Share of the gold ${unit}s that the answer hits`],
      [`${unit}_precision`, `Share of the answer's ${unit}s that hit gold ones`],
    ]),
  ),
};

export const score = (metric, value, digits) =>
  metric === "extra_calls" ? (value?.toFixed(1) ?? NOTHING) : percent(value, digits);

export function interval(metric, { low, high }) {
  return low === null ? "no interval" : `${score(metric, low, 0)} to ${score(metric, high, 0)}`;
}

export const estimateOf = (run) => run.metrics[run.headline];
export const points = (share) => `${share > 0 ? "+" : ""}${(100 * share).toFixed(1)}`;

export const attemptsHref = (run, filters) => href(["attempts"], { run: run.key, ...filters });
export const attemptHref = (runKey, key, query) => href(["attempts", runKey, key], query);

export function toAttempts(run, filters, content, attributes = {}) {
  return h("a.figure", { href: attemptsHref(run, filters), ...attributes }, content);
}

/** A cell of a heat map. `heat` runs from 0 to 1. */
export const tile = (run, filters, text, heat, title, classes = "") =>
  toAttempts(run, filters, text, { class: `tile ${classes}`, style: { "--heat": heat }, title });

/** The mean and its 95% interval, on a scale from 0 to 100%. */
export function intervalBar({ mean, low, high }, classes) {
  if (mean === null) return null;
  const style = { left: percentOf(low ?? mean), width: percentOf((high ?? mean) - (low ?? mean)) };
  return h(".estimate", { class: classes }, h(".spread", { style }), h(".mean", { style: { left: percentOf(mean) } }));
}

export function percentAxis() {
  return h(".percent-axis", h("span", "0"), h("span", "50%"), h("span", "100%"));
}

/** An outside agent may use a model of its own, so only ours can be said to use none. */
export const modelOf = (run) => run.model ?? (run.model_free && "no model");

/** What must be known to read a run's scores, such as "incomplete". It goes wherever they go, exports included. */
export const marks = (run) => run.marks.map((mark) => badge("note", mark));
export const MARKS = exported("Marks", (run) => run.marks.join("; "));
export const RUN = [column("Run", "key", "run", (run) => [toAttempts(run, {}, run.key), marks(run)]), MARKS];

/** Columns that give an estimate in full to an export. */
export function exportedEstimate(title, estimateIn) {
  return ["mean", "low", "high", "count"].map((part) => exported(`${title} ${part}`, (row) => estimateIn(row)?.[part]));
}

export function card(title, about, tools, ...content) {
  return h("section.card", h("header", h(".", h("h2", title), h("p.dim", about)), h(".tools", tools)), ...content);
}

/** Nothing, if there are no rows. The class `full` gives the card a whole row of the page. */
export function tableCard(title, about, columns, rows, { tools, classes = "full", ...options } = {}) {
  const exports = exportButtons(title, columns, () => rows);
  const element = card(title, about, [tools, exports], table(columns, rows, options));
  return rows.length > 0 && Object.assign(element, { className: `card ${classes}` });
}

export function repeatDots(runKey, attempts, current) {
  const dot = ({ key, result }) => {
    const [tone, sign] = result === "correct" ? ["good", "✓"] : ["bad", "✕"];
    const attributes = { href: attemptHref(runKey, key), title: `${key}: ${result}`, "aria-current": key === current };
    return h(`a.badge.repeat.${tone}`, attributes, sign);
  };
  return h("span.repeats", attempts.map(dot));
}
