// Accuracy against what an attempt costs.

import { fill, h, svg } from "viewer/dom.js";
import { compact, percent, ticks } from "viewer/format.js";
import { attemptsHref, card, exportedEstimate, interval, RUN } from "viewer/runs/common.js";
import { exportButtons } from "viewer/table.js";
import { choice, colour } from "viewer/widgets.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [560, 260, 42, 20, 12, 38];
const LINE_HEIGHT = 13;
const COSTS = { dollars: "Dollars", tokens: "Tokens", calls: "Tool calls", seconds: "Seconds" };

const estimateOf = (run) => run.metrics[run.headline];

function scatter(runs, unit) {
  const known = runs.filter((run) => run.per_attempt[unit] !== null);
  const most = 1.15 * Math.max(0, ...known.map((run) => run.per_attempt[unit])) || 1;
  const x = (cost) => LEFT + (cost / most) * (WIDTH - LEFT - RIGHT);
  const y = (share) => HEIGHT - BOTTOM - share * (HEIGHT - TOP - BOTTOM);
  const named = [];
  const point = (run) => {
    const [estimate, cx] = [estimateOf(run), x(run.per_attempt[unit])];
    const name = { x: cx, y: y(estimate.mean) + 4 };
    while (named.some((other) => Math.abs(other.x - cx) < 100 && Math.abs(other.y - name.y) < LINE_HEIGHT))
      name.y -= LINE_HEIGHT * Math.sign(0.5 - estimate.mean || 1);
    named.push(name);
    const flipped = cx > 0.75 * WIDTH;
    return svg(
      "a.point",
      { href: attemptsHref(run, {}), style: { "--colour": colour(runs.indexOf(run)) } },
      svg(
        "title",
        `${run.key}: ${percent(estimate.mean)} (${interval("", estimate)}) at ${compact(run.per_attempt[unit])} ${unit}`,
      ),
      svg("line", { x1: cx, x2: cx, y1: y(estimate.low ?? estimate.mean), y2: y(estimate.high ?? estimate.mean) }),
      svg("circle", { cx, cy: y(estimate.mean), r: 5 }),
      svg("text", { x: cx + (flipped ? -9 : 9), y: name.y, class: flipped && "end" }, run.key),
    );
  };
  const unknown = runs.filter((run) => !known.includes(run)).map((run) => run.key);
  return [
    svg(
      "svg.plot",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}` },
      [0, 0.25, 0.5, 0.75, 1].map((share) => [
        svg("line.grid", { x1: LEFT, x2: WIDTH - RIGHT, y1: y(share), y2: y(share) }),
        svg("text.end", { x: LEFT - 8, y: y(share) + 3 }, percent(share, 0)),
      ]),
      ticks(0, most, 5).values.map((cost) =>
        svg("text.middle", { x: x(cost), y: HEIGHT - BOTTOM + 16 }, compact(cost)),
      ),
      svg("text.middle", { x: (LEFT + WIDTH - RIGHT) / 2, y: HEIGHT - 4 }, `${COSTS[unit]} per attempt`),
      known.map(point),
    ),
    unknown.length > 0 && h("p.dim", `No price is known for ${unknown.join(", ")}.`),
  ];
}

export function accuracyAgainstCost(given) {
  const runs = given.filter((run) => estimateOf(run).mean !== null);
  // Agents without a model cost no money, so begin with the first unit that tells the runs apart.
  const first = Object.keys(COSTS).find((unit) => runs.some((run) => run.per_attempt[unit])) ?? "dollars";
  const plot = h(".", scatter(runs, first));
  const costs = Object.entries(COSTS).map(([unit, title]) => ({
    title: `${title} per attempt`,
    value: (run) => run.per_attempt[unit],
  }));
  const tools = [
    choice("Cost in", Object.entries(COSTS), (unit) => fill(plot, scatter(runs, unit)), first),
    exportButtons("accuracy-against-cost", [...RUN, ...exportedEstimate("Score", estimateOf), ...costs], () => runs),
  ];
  return runs.length > 0 && card("Accuracy against cost", "Up and to the left is better.", tools, plot);
}
