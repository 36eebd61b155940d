// The results table, models by agents, and why each of its runs failed.

import { h } from "viewer/dom.js";
import { count, NOTHING, percent } from "viewer/format.js";
import { exportedEstimate, interval, marks, MARKS, tableCard, tile, toAttempts } from "viewer/runs/common.js";
import { column, exported, number } from "viewer/table.js";

export const FAILURE_MODES = {
  runaway_exploration: ["Runaway", "Was still calling tools when it reached a limit"],
  no_submission: ["No submission", "Ended without a valid answer for any other reason"],
  misattributed: ["Misattributed", "Saw all the decisive evidence, and answered wrongly"],
  evidence_not_fetched: ["Not fetched", "Answered wrongly without having fetched all the decisive evidence"],
  tunnel_vision: ["Tunnel vision", "Blamed only the first two services or files that it looked into, both innocent"],
  abstained: ["Abstained", "Answered that the evidence is insufficient"],
  other: ["Other", "Answered wrongly on a case with no decisive evidence, such as a healthy one"],
};
const SHOWN_IF_ANY = ["abstained", "other"];

export function modelsByAgents({ rows, columns, runs, citation }) {
  if (rows.length < 2) return null;
  const agentColumns = (name) => {
    const runIn = (row) => runs.find((run) => run.row === row && run.column === name);
    const estimateIn = (row) => runIn(row)?.metrics[runIn(row).headline];
    const cell = (row) => {
      const [run, estimate] = [runIn(row), estimateIn(row)];
      if (!run) return h("span.tile.none", NOTHING);
      const text = [percent(estimate.mean), h("small", interval(run.headline, estimate)), marks(run)];
      return tile(run, { scores: run.headline }, text, estimate.mean ?? 0, `toolset ${run.toolset}`);
    };
    const noted = exported(`${name} marks`, (row) => runIn(row) && MARKS.value(runIn(row)));
    return [column(name, null, "heat", cell), ...exportedEstimate(name, estimateIn), noted];
  };
  const about = `${runs[0].headline} with its 95% interval, on ${citation}.`;
  return tableCard("Models by agents", about, [column("Model", String, "run"), ...columns.flatMap(agentColumns)], rows);
}

export function failureModes({ rows, columns, runs }) {
  const failed = (run) => Object.values(run.failure_modes).reduce((sum, attempts) => sum + attempts, 0);
  if (!runs.some(failed)) return null;
  const scored = (run) => run.attempts - run.outcomes.infrastructure_error;
  const modeColumn = ([mode, [title, about]]) => {
    const attempts = (run) => run.failure_modes[mode];
    const cell = (run) => {
      const share = attempts(run) / scored(run);
      const text = [count(attempts(run)), h("small", percent(share, 0))];
      return share ? tile(run, { failure: mode }, text, share, null, "mistaken") : h("span.tile.none", "·");
    };
    return { ...column(title, attempts, "heat", cell), about };
  };
  const modes = Object.entries(FAILURE_MODES).filter(
    ([mode]) => !SHOWN_IF_ANY.includes(mode) || runs.some((run) => run.failure_modes[mode]),
  );
  const place = (run) => rows.indexOf(run.row) * columns.length + columns.indexOf(run.column);
  const ordered = runs.toSorted((a, b) => place(a) - place(b));
  const opensRow = (run) => ordered.find((other) => other.row === run.row) === run;
  const shown = [
    column("Model", "row", "run", (run) => opensRow(run) && run.row),
    column("Agent", "column", "run", (run) => [toAttempts(run, {}, run.column), marks(run)]),
    MARKS,
    number("Attempts", scored, (run) => toAttempts(run, {}, count(scored(run)))),
    ...modes.map(modeColumn),
  ];
  const about = "Each failed attempt counts under one mode. Hover over a heading for its meaning.";
  return tableCard("Why attempts failed", about, shown, ordered);
}
