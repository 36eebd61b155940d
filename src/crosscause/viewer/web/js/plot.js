// The frame of a plot: its scales, grid lines and the figures along both axes.
import { svg } from "viewer/dom.js";
import { ticks } from "viewer/format.js";

const [LEFT, RIGHT, TOP] = [42, 16, 10];

/**
 * `across` and `up` are {range, text(value, step)}, and `across` may have a `title`.
 * `draw(x, y)` gives the marks, placed by those two scales.
 */
export function plot([width, height], across, up, draw) {
  const floor = height - (across.title ? 38 : 20);
  const scale = ([low, high], from, to, value) => from + ((value - low) / (high - low || 1)) * (to - from);
  const x = (value) => scale(across.range, LEFT, width - RIGHT, value);
  const y = (value) => scale(up.range, floor, TOP, value);
  const { step, values } = ticks(...across.range, 5);
  return svg(
    "svg.plot",
    { viewBox: `0 0 ${width} ${height}` },
    ticks(...up.range, height / 50).values.map((value) => [
      svg("line.grid", { x1: LEFT, x2: width - RIGHT, y1: y(value), y2: y(value) }),
      svg("text.end", { x: LEFT - 6, y: y(value) + 3 }, up.text(value)),
    ]),
    values.map((value) => svg("text.middle", { x: x(value), y: floor + 15 }, across.text(value, step))),
    across.title && svg("text.middle", { x: (LEFT + width - RIGHT) / 2, y: height - 4 }, across.title),
    draw(x, y),
  );
}
