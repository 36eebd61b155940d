// Where runs lose: between evidence and answer, between file and block, and between repeats.

import { h } from "viewer/dom.js";
import { count, percent } from "viewer/format.js";
import { href } from "viewer/route.js";
import {
  attemptsHref,
  exportedEstimate,
  interval,
  intervalBar,
  percentAxis,
  repeatDots,
  RUN,
  tableCard,
  toAttempts,
} from "viewer/runs/common.js";
import { column, number } from "viewer/table.js";
import { meter } from "viewer/widgets.js";

const MOST_FLAKY_SHOWN = 12;

export function funnel(runs) {
  const reached = (run, stage) => run.stages[stage] ?? 0;
  const figure = (title, stage, about) => {
    const value = (run) => reached(run, stage);
    return { ...number(title, value, (run) => toAttempts(run, { stages: stage }, count(value(run)))), about };
  };
  const step = (title, stage) => {
    const cell = (run) => {
      const share = reached(run, stage) / reached(run, "attempted");
      const content = [meter(share), h("span", count(reached(run, stage)), h("span.dim", ` (${percent(share, 0)})`))];
      return toAttempts(run, { stages: stage }, content, { class: `stage ${stage}` });
    };
    return column(title, (run) => reached(run, stage), "stage", cell);
  };
  const columns = [
    ...RUN,
    figure("Attempts", "attempted", "On cases that have decisive evidence"),
    step("Saw it all", "seen"),
    step("and cited it", "cited"),
    step("and was correct", "correct"),
    figure("Saw it, wrong", "seen_but_wrong", "Saw all decisive evidence and still answered wrongly"),
    figure("Correct unseen", "correct_unseen", "Correct without having seen all decisive evidence"),
  ];
  const rows = runs.filter((run) => run.stages.attempted);
  return tableCard("Evidence funnel", "From the decisive evidence to a correct answer.", columns, rows);
}

/** A mean that leads to its attempts, with its interval for an export and on hovering. */
function meanColumns(title, estimateIn, filters, classes = "") {
  const cell = (run) =>
    toAttempts(run, filters, percent(estimateIn(run).mean), { title: interval("", estimateIn(run)) });
  return [column(title, null, `number ${classes}`, cell), ...exportedEstimate(title, estimateIn)];
}

export function coverage(runs) {
  const rows = runs.filter((run) => run.metrics.block_coverage?.count);
  const levels = ["file", "block"];
  const estimate = (run, level) => run.metrics[`${level}_coverage`];
  const means = (level) =>
    meanColumns(level, (run) => estimate(run, level), { scores: `${level}_coverage` }, `of-${level}`);
  const bars = (run) =>
    levels.map((level) => h(".scale-of-scores.thin", intervalBar(estimate(run, level), `of-${level}`)));
  const columns = [...RUN, column(percentAxis(), null, "bar", bars), ...levels.flatMap(means)];
  const about = "Finding the file is easier than finding the lines in it.";
  return tableCard("File against block coverage", about, columns, rows, { classes: "" });
}

export function flakyCases(runs) {
  const rows = runs.filter((run) => run.repeatability);
  const flaky = (run) => {
    const line = ({ case: id, attempts }) =>
      h(".flaky", h("a.mono", { href: attemptsHref(run, { case: id }) }, id), repeatDots(run.key, attempts));
    const all = run.flaky.length ? `${count(run.flaky.length)} in all` : "none";
    return [run.flaky.slice(0, MOST_FLAKY_SHOWN).map(line), toAttempts(run, { flaky: "yes" }, all, { class: "dim" })];
  };
  const columns = [
    ...RUN,
    number("Repeats", "repeats"),
    ...meanColumns("Solved every time", (run) => run.repeatability.solved_every_time, { always: "yes" }),
    column("Flaky cases", (run) => run.flaky.map((entry) => entry.case).join(" "), "", flaky),
  ];
  return tableCard("Flaky cases", "Cases whose score changed between repeats.", columns, rows, { classes: "" });
}
