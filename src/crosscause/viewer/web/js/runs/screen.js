// All the runs, suite by suite: scores on different cases are not ranked together.

import { load } from "viewer/data.js";
import { h } from "viewer/dom.js";
import { plural } from "viewer/format.js";
import { accuracyAgainstCost } from "viewer/runs/cost.js";
import { confusion, heatMaps } from "viewer/runs/grids.js";
import { allMetrics, leaderboard } from "viewer/runs/leaderboard.js";
import { coverage, flakyCases, funnel } from "viewer/runs/reasons.js";
import { failureModes, modelsByAgents } from "viewer/runs/sweep.js";
import { paragraphs } from "viewer/widgets.js";

function suite(board) {
  const { name, citation, runs, warnings } = board;
  const about = `${plural(runs.length, "run")} on ${citation}. Every number leads to its attempts.`;
  return [
    h(".title", h("h1", name), h("span.dim", about)),
    h(
      ".cards",
      warnings.length > 0 && h(".full.stack", paragraphs(warnings, "p.notice.warn")),
      modelsByAgents(board),
      leaderboard(board),
      failureModes(board),
      heatMaps(runs),
      accuracyAgainstCost(runs),
      funnel(runs),
      confusion(runs),
      coverage(runs),
      flakyCases(runs),
      allMetrics(runs),
    ),
  ];
}

export async function runsScreen() {
  const { suites } = await load(["runs"]);
  return { title: "Runs", element: h(".sheet", suites.map(suite)) };
}
