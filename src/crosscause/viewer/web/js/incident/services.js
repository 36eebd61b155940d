// The service graph, callers to the left of what they call, with the failing path marked.

import { load } from "viewer/data.js";
import { h, svg } from "viewer/dom.js";
import { count, plural } from "viewer/format.js";
import { layOut, NODE_HEIGHT } from "viewer/incident/layout.js";
import { href } from "viewer/route.js";
import { later, legend } from "viewer/widgets.js";

const NODE_WIDTH = 124;
const COLUMN = 176;
const MARGIN = 10;
const LONGEST_NAME = 17;

const leftOf = (box) => box.column * COLUMN;

function arrow({ edge, stops }) {
  const curves = stops.slice(1).map((stop, place) => {
    const [start, end] = [leftOf(stops[place]) + NODE_WIDTH, leftOf(stop)];
    const bend = (COLUMN - NODE_WIDTH) / 2;
    return `L${start},${stops[place].y} C${start + bend},${stops[place].y} ${end - bend},${stop.y} ${end},${stop.y}`;
  });
  const d = `M${curves.join(" ").slice(1)} m-5,-3 l5,3 l-5,3`;
  return svg("path.call", { d, class: edge.failing && "failing" }, svg("title", `${edge.caller} calls ${edge.callee}`));
}

/** A service that has spans leads to its traces. */
function nodeBox(incident, box) {
  const { name, services, calls, failures, mark } = box.node;
  const traffic = calls > 0 && (failures ? `${count(failures)} of ${count(calls)} failed` : plural(calls, "call"));
  const isTraced = services.length === 1;
  const link = isTraced && href(incident.path(), { tab: "traces", [failures ? "failed_in" : "services"]: services[0] });
  return svg(
    isTraced ? "a.node" : "g.node",
    { class: mark, href: link, transform: `translate(${leftOf(box)},${box.y - NODE_HEIGHT / 2})` },
    svg("title", name),
    svg("rect", { width: NODE_WIDTH, height: NODE_HEIGHT, rx: 6 }),
    svg(
      "text.title",
      { x: 9, y: traffic ? 14 : 21 },
      name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name,
    ),
    traffic && svg("text.traffic", { x: 9, y: 27, class: failures > 0 && "failing" }, traffic),
  );
}

export function servicesView(incident) {
  const element = later(async () => {
    const { nodes, edges, total } = await load(incident.path("services"));
    const { boxes, routes, columns, height } = layOut(nodes, edges);
    const width = (columns - 1) * COLUMN + NODE_WIDTH;
    const size = { "max-width": `${width + 2 * MARGIN}px`, "min-width": `${0.7 * width}px` };
    const viewBox = `${-MARGIN} ${-MARGIN} ${width + 2 * MARGIN} ${height + 2 * MARGIN}`;
    const failingLast = routes.toSorted((a, b) => a.edge.failing - b.edge.failing);
    // In a narrow window the graph scrolls, and the cause is what to see first.
    requestAnimationFrame(() =>
      element.querySelector(".cause")?.scrollIntoView({ block: "nearest", inline: "center" }),
    );
    return h(
      ".padded",
      legend([
        nodes.some((node) => node.mark) && ["var(--bad)", "The failing path, from the user to the cause"],
        [null, "Calls are counted over all users. A service leads to its traces."],
        total > nodes.length && [null, `The busiest ${nodes.length} of ${count(total)} services are drawn.`],
      ]),
      h(
        ".graph",
        svg(
          "svg",
          { viewBox, style: size, role: "group", "aria-label": "Service graph" },
          failingLast.map(arrow),
          boxes.map((box) => nodeBox(incident, box)),
        ),
      ),
    );
  });
  return { element };
}
