// Where runs lose: between evidence and answer, between file and block, and between repeats.

import { h, percentOf } from "viewer/dom.js";
import { count, percent } from "viewer/format.js";
import { href } from "viewer/route.js";
import {
  exportedEstimate,
  fullWidth,
  interval,
  intervalBar,
  percentAxis,
  repeatDots,
  RUN,
  tableCard,
  toAttempts,
} from "viewer/runs/common.js";

const MOST_FLAKY_SHOWN = 12;

export function funnel(runs) {
  const reached = (run, stage) => run.stages[stage] ?? 0;
  const figure = (title, stage, about) => ({
    title,
    about,
    value: (run) => reached(run, stage),
    cell: (run) => toAttempts(run, { stages: stage }, count(reached(run, stage))),
    class: "number",
  });
  const step = (title, stage) => {
    const cell = (run) => {
      const share = reached(run, stage) / reached(run, "attempted");
      const content = [
        h(".meter", h(".", { style: { width: percentOf(share) } })),
        h("span", count(reached(run, stage)), h("span.dim", ` (${percent(share, 0)})`)),
      ];
      return toAttempts(run, { stages: stage }, content, { class: `stage ${stage}` });
    };
    return { ...figure(title, stage), cell, class: "stage" };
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
  const about = "From the decisive evidence to a correct answer.";
  return rows.length > 0 && fullWidth(tableCard("Evidence funnel", about, columns, rows));
}

export function coverage(runs) {
  const rows = runs.filter((run) => run.metrics.block_coverage?.count);
  const levels = ["file", "block"];
  const estimate = (run, level) => run.metrics[`${level}_coverage`];
  const column = (level) => {
    const cell = (run) =>
      toAttempts(run, { scores: `${level}_coverage` }, percent(estimate(run, level).mean), {
        title: interval("", estimate(run, level)),
      });
    return [
      { title: level, cell, class: `number of-${level}` },
      ...exportedEstimate(level, (run) => estimate(run, level)),
    ];
  };
  const bars = (run) =>
    levels.map((level) => h(".scale-of-scores.thin", intervalBar(estimate(run, level), `of-${level}`)));
  const columns = [...RUN, { title: percentAxis(), cell: bars, class: "bar" }, ...levels.flatMap(column)];
  const about = "Finding the file is easier than finding the lines in it.";
  return rows.length > 0 && tableCard("File against block coverage", about, columns, rows);
}

export function flakyCases(runs) {
  const rows = runs.filter((run) => run.repeatability);
  const always = (run) => run.repeatability.solved_every_time;
  const flaky = (run) => [
    run.flaky
      .slice(0, MOST_FLAKY_SHOWN)
      .map(({ case: id, attempts }) =>
        h(
          ".flaky",
          h("a.mono", { href: href(["attempts"], { run: run.key, case: id }) }, id),
          repeatDots(run.key, attempts),
        ),
      ),
    toAttempts(run, { flaky: "yes" }, run.flaky.length ? `${count(run.flaky.length)} in all` : "none", {
      class: "dim",
    }),
  ];
  const columns = [
    ...RUN,
    { title: "Repeats", value: (run) => run.repeats, class: "number" },
    {
      title: "Solved every time",
      cell: (run) =>
        toAttempts(run, { always: "yes" }, percent(always(run).mean), { title: interval("", always(run)) }),
      class: "number",
    },
    ...exportedEstimate("Solved every time", always),
    { title: "Flaky cases", value: (run) => run.flaky.map((entry) => entry.case).join(" "), cell: flaky },
  ];
  return rows.length > 0 && tableCard("Flaky cases", "Cases whose score changed between repeats.", columns, rows);
}
