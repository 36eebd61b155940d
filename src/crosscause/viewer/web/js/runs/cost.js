// Accuracy against what an attempt costs.

import { fill, h, svg } from "viewer/dom.js";
import { compact, percent } from "viewer/format.js";
import { plot } from "viewer/plot.js";
import { attemptsHref, card, estimateOf, exportedEstimate, interval, RUN } from "viewer/runs/common.js";
import { exportButtons, exported } from "viewer/table.js";
import { choice, colour } from "viewer/widgets.js";

const SIZE = [560, 260];
const LINE_HEIGHT = 13;
const COSTS = { dollars: "Dollars", tokens: "Tokens", calls: "Tool calls", seconds: "Seconds" };

function scatter(runs, unit) {
  const known = runs.filter((run) => run.per_attempt[unit] !== null);
  const most = 1.15 * Math.max(0, ...known.map((run) => run.per_attempt[unit])) || 1;
  const named = [];
  const point = (run, x, y) => {
    const [estimate, cost] = [estimateOf(run), run.per_attempt[unit]];
    const cx = x(cost);
    const name = { x: cx, y: y(estimate.mean) + 4 };
    while (named.some((other) => Math.abs(other.x - cx) < 100 && Math.abs(other.y - name.y) < LINE_HEIGHT))
      name.y -= LINE_HEIGHT * Math.sign(0.5 - estimate.mean || 1);
    named.push(name);
    const flipped = cx > 0.75 * SIZE[0];
    return svg(
      "a.point",
      { href: attemptsHref(run, {}), style: { "--colour": colour(runs.indexOf(run)) } },
      svg("title", `${run.key}: ${percent(estimate.mean)} (${interval("", estimate)}) at ${compact(cost)} ${unit}`),
      svg("line", { x1: cx, x2: cx, y1: y(estimate.low ?? estimate.mean), y2: y(estimate.high ?? estimate.mean) }),
      svg("circle", { cx, cy: y(estimate.mean), r: 5 }),
      svg("text", { x: cx + (flipped ? -9 : 9), y: name.y, class: flipped && "end" }, run.key),
    );
  };
  const unknown = runs.filter((run) => !known.includes(run)).map((run) => run.key);
  const across = { range: [0, most], text: compact, title: `${COSTS[unit]} per attempt` };
  const up = { range: [0, 1], text: (share) => percent(share, 0) };
  return [
    plot(SIZE, across, up, (x, y) => known.map((run) => point(run, x, y))),
    unknown.length > 0 && h("p.dim", `No price is known for ${unknown.join(", ")}.`),
  ];
}

export function accuracyAgainstCost(given) {
  const runs = given.filter((run) => estimateOf(run).mean !== null);
  // Agents without a model cost no money, so begin with the first unit that tells the runs apart.
  const first = Object.keys(COSTS).find((unit) => runs.some((run) => run.per_attempt[unit])) ?? "dollars";
  const place = h(".", scatter(runs, first));
  const costs = Object.entries(COSTS).map(([unit, title]) =>
    exported(`${title} per attempt`, (run) => run.per_attempt[unit]),
  );
  const tools = [
    choice("Cost in", Object.entries(COSTS), (unit) => fill(place, scatter(runs, unit)), first),
    exportButtons("accuracy-against-cost", [...RUN, ...exportedEstimate("Score", estimateOf), ...costs], () => runs),
  ];
  return runs.length > 0 && card("Accuracy against cost", "Up and to the left is better.", tools, place);
}
