// Runs in order of their headline score. Those that tie share a place, a bracket and a band.

import { h, percentOf } from "viewer/dom.js";
import { count, dollars, NOTHING, percent, plural } from "viewer/format.js";
import { href } from "viewer/route.js";
import {
  exportedEstimate,
  fullWidth,
  interval,
  intervalBar,
  MARKS,
  MEANINGS,
  modelOf,
  percentAxis,
  points,
  score,
  tableCard,
  toAttempts,
} from "viewer/runs/common.js";
import { FAILURE_MODES } from "viewer/runs/sweep.js";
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
  const headline = (other) => other.metrics[other.headline];
  const means = runs.filter((other) => other.standing.rank === run.standing.rank).map((other) => headline(other).mean);
  const [low, high] = [Math.min(...means), Math.max(...means)];
  const band = run.standing.tied && h(".tie-band", { style: { left: percentOf(low), width: percentOf(high - low) } });
  return toAttempts(run, { scores: run.headline }, [band, intervalBar(headline(run))], {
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

/** Opens on the newest run, against the one before it. */
function compareLink(order) {
  return order.length > 1 && h("a.button", { href: href(["compare", ...order.slice(-2)]) }, "Compare runs");
}

export function leaderboard({ runs, order }) {
  const headline = runs[0].headline;
  const estimate = (run) => run.metrics[run.headline];
  const figure = (title, value, text = count, filters = {}) => ({
    title,
    value,
    cell: (run) => toAttempts(run, filters, text(value(run))),
    class: "number",
  });
  const exported = (name) => ({ title: name, value: (run) => run[name], hidden: true });
  const mean = (run) => [
    toAttempts(run, { scores: run.headline }, h("strong", percent(estimate(run).mean))),
    h(".dim.small", interval(run.headline, estimate(run))),
  ];
  const columns = [
    { title: "#", cell: place, class: "place" },
    { title: "Place", value: (run) => run.standing.rank, hidden: true },
    { title: "Run", value: (run) => run.key, cell: who, class: "run" },
    ...["agent", "model", "agent_revision", "citation"].map(exported),
    { ...MARKS, value: (run) => run.standing.notes.join("; ") },
    { title: "Tags", value: (run) => run.tags.join("; "), hidden: true },
    { title: headline, about: MEANINGS[headline], cell: mean, class: "number" },
    ...exportedEstimate(headline, estimate),
    {
      title: percentAxis(),
      cell: (run) => scale(run, runs),
      class: "bar",
    },
    { title: "Toolset", value: (run) => run.toolset, cell: (run) => h("code", run.toolset || "none") },
    figure("Cases", (run) => run.cases),
    figure("Attempts", (run) => run.attempts),
    { title: "No answer", cell: unanswered },
    figure("Cost", (run) => run.cost.usage.dollars, dollars),
    figure(
      "Per correct",
      (run) => run.cost.dollars_per_correct_answer,
      (amount) => (amount === null ? NOTHING : dollars(amount)),
      { result: "correct" },
    ),
  ];
  const rowClass = (run) => {
    const first = runs.find((other) => other.standing.rank === run.standing.rank) === run;
    return run.standing.rank === null ? "unranked" : run.standing.tied && (first ? "tied" : "tied continued");
  };
  const about = "Mean and 95% interval. Runs share a place (=) until one is clearly behind them all, case by case.";
  const card = tableCard("Leaderboard", about, columns, runs, { rowClass, tools: compareLink(order) });
  card.classList.add("leaderboard", "full");
  return card;
}

export function allMetrics(runs) {
  const metrics = [...new Set(runs.flatMap((run) => Object.keys(run.metrics).filter((key) => run.metrics[key].count)))];
  const column = (run) => {
    const cell = (metric) => {
      const estimate = run.metrics[metric];
      if (!estimate?.count) return NOTHING;
      return [
        toAttempts(run, { scores: metric }, score(metric, estimate.mean)),
        h(".dim.small", `${interval(metric, estimate)}, n=${estimate.count}`),
      ];
    };
    const title = [run.key, ...run.marks.map((mark) => `(${mark})`)].join(" ");
    return [{ title, cell, class: "number" }, ...exportedEstimate(title, (metric) => run.metrics[metric])];
  };
  const name = {
    title: "Metric",
    value: (metric) => metric,
    cell: (metric) => [h("code", metric), h(".dim.small", MEANINGS[metric])],
  };
  const about = "Mean, 95% interval and the number of cases.";
  return metrics.length > 0 && fullWidth(tableCard("All metrics", about, [name, ...runs.flatMap(column)], metrics));
}
