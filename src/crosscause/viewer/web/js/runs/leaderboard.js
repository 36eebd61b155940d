// Runs in order of their headline score. Those that tie share a place, a bracket and a band.

import { h, percentOf } from "viewer/dom.js";
import { count, dollars, NOTHING, percent, plural } from "viewer/format.js";
import { href } from "viewer/route.js";
import {
  estimateOf,
  exportedEstimate,
  interval,
  intervalBar,
  MEANINGS,
  modelOf,
  percentAxis,
  points,
  score,
  tableCard,
  toAttempts,
} from "viewer/runs/common.js";
import { FAILURE_MODES } from "viewer/runs/sweep.js";
import { column, exported, number } from "viewer/table.js";
import { badge } from "viewer/widgets.js";

const place = ({ standing }) => (standing.rank === null ? NOTHING : `${standing.tied ? "=" : ""}${standing.rank}`);

function gap({ standing: { against, difference } }) {
  if (!difference || difference.mean === null) return null;
  const spread = difference.low === null ? "no interval" : `${points(difference.low)} to ${points(difference.high)}`;
  return `${points(difference.mean)} points against ${against} (${spread}), paired over ${plural(difference.count, "case")}`;
}

function who(run) {
  const about = [run.agent !== run.key && run.agent, modelOf(run), run.agent_revision].filter(Boolean).join(" · ");
  return [
    toAttempts(run, {}, run.key),
    run.standing.notes.map((note) => badge("note", note)),
    run.tags.map((tag) => h("span.badge.tag", tag)),
    h(".dim.small", { title: about }, about),
  ];
}

function scale(run, runs) {
  const means = runs
    .filter((other) => other.standing.rank === run.standing.rank)
    .map((other) => estimateOf(other).mean);
  const [low, high] = [Math.min(...means), Math.max(...means)];
  const band = run.standing.tied && h(".tie-band", { style: { left: percentOf(low), width: percentOf(high - low) } });
  return toAttempts(run, { scores: run.headline }, [band, intervalBar(estimateOf(run))], {
    class: "scale-of-scores",
    title: gap(run),
    "aria-label": `Attempts of ${run.key}`,
  });
}

function unanswered(run) {
  const link = (filters, attempts, text) =>
    attempts > 0 && h(".small", toAttempts(run, filters, `${count(attempts)} ${text}`));
  const modes = ["runaway_exploration", "no_submission", "abstained"];
  return [
    modes.map((failure) => link({ failure }, run.failure_modes[failure], FAILURE_MODES[failure][0].toLowerCase())),
    link({ result: "infrastructure_error" }, run.outcomes.infrastructure_error, "infrastructure error"),
  ];
}

export function leaderboard({ runs, order }) {
  const headline = runs[0].headline;
  const figure = (title, value, text = count, filters = {}) =>
    number(title, value, (run) => toAttempts(run, filters, text(value(run))));
  const mean = (run) => [
    toAttempts(run, { scores: run.headline }, h("strong", percent(estimateOf(run).mean))),
    h(".dim.small", interval(run.headline, estimateOf(run))),
  ];
  const ifAny = (amount) => (amount === null ? NOTHING : dollars(amount));
  const columns = [
    column("#", null, "place", place),
    exported("Place", (run) => run.standing.rank),
    column("Run", "key", "run", who),
    ...["agent", "model", "agent_revision", "citation"].map((name) => exported(name, name)),
    exported("Marks", (run) => run.standing.notes.join("; ")),
    exported("Tags", (run) => run.tags.join("; ")),
    { ...number(headline, null, mean), about: MEANINGS[headline] },
    ...exportedEstimate(headline, estimateOf),
    column(percentAxis(), null, "bar", (run) => scale(run, runs)),
    column("Toolset", "toolset", "", (run) => h("code", run.toolset || "none")),
    figure("Cases", (run) => run.cases),
    figure("Attempts", (run) => run.attempts),
    column("No answer", null, "", unanswered),
    figure("Cost", (run) => run.cost.usage.dollars, dollars),
    figure("Per correct", (run) => run.cost.dollars_per_correct_answer, ifAny, { result: "correct" }),
  ];
  const rowClass = (run) => {
    const first = runs.find((other) => other.standing.rank === run.standing.rank) === run;
    return run.standing.rank === null ? "unranked" : run.standing.tied && (first ? "tied" : "tied continued");
  };
  const about = "Mean and 95% interval. Runs share a place (=) until one is clearly behind them all, case by case.";
  // It opens on the newest run, against the one before it.
  const tools = order.length > 1 && h("a.button", { href: href(["compare", ...order.slice(-2)]) }, "Compare runs");
  return tableCard("Leaderboard", about, columns, runs, { rowClass, tools, classes: "leaderboard full" });
}

export function allMetrics(runs) {
  const metrics = [...new Set(runs.flatMap((run) => Object.keys(run.metrics).filter((key) => run.metrics[key].count)))];
  const runColumns = (run) => {
    const cell = (metric) => {
      const estimate = run.metrics[metric];
      if (!estimate?.count) return NOTHING;
      return [
        toAttempts(run, { scores: metric }, score(metric, estimate.mean)),
        h(".dim.small", `${interval(metric, estimate)}, n=${estimate.count}`),
      ];
    };
    const title = [run.key, ...run.marks.map((mark) => `(${mark})`)].join(" ");
    return [number(title, null, cell), ...exportedEstimate(title, (metric) => run.metrics[metric])];
  };
  const name = column("Metric", String, "", (metric) => [h("code", metric), h(".dim.small", MEANINGS[metric])]);
  const about = "Mean, 95% interval and the number of cases.";
  return tableCard("All metrics", about, [name, ...runs.flatMap(runColumns)], metrics);
}
