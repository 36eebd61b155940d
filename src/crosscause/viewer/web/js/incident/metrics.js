// Metric charts on the journey's clock. A metric that was read only once is drawn as bars.

import { h, svg } from "viewer/dom.js";
import { compact, count, moment } from "viewer/format.js";
import { extent } from "viewer/incident/axis.js";
import { PagedList } from "viewer/list.js";
import { plot } from "viewer/plot.js";
import { colour, COLOURS, legend, meter } from "viewer/widgets.js";

const CHARTS_AT_ONCE = 12;

const bounds = (values) => [Math.min(...values), Math.max(...values)];

function lines(series, journey) {
  const points = series.flatMap((line) => line.points);
  const [times, values] = [bounds(points.map(([at]) => at ?? 0)), bounds([0, ...points.map(([, value]) => value)])];
  return plot([420, 150], { range: times, text: moment }, { range: values, text: compact }, (x, y) => {
    const [from, to] = journey.map((at) => x(Math.min(times[1], Math.max(times[0], at))));
    const band = { x: from, y: y(values[1]), width: to - from, height: y(values[0]) - y(values[1]) };
    const line = ({ name, points, tint }) =>
      svg(
        "g.series",
        { style: { "--colour": tint } },
        svg("polyline", { points: points.map(([at, value]) => `${x(at)},${y(value)}`).join(" ") }),
        points.map(([at, value]) =>
          svg("circle", { cx: x(at), cy: y(value), r: 3 }, svg("title", `${name}: ${compact(value)} at ${moment(at)}`)),
        ),
      );
    return [svg("rect.band", band, svg("title", "The journey")), series.map(line)];
  });
}

function bars(series) {
  const most = Math.max(...series.map(({ points }) => Math.abs(points[0][1]))) || 1;
  const bar = ({ name, points: [[, value]], tint }) => [
    h("span.text", { title: name }, name || "all"),
    meter(Math.abs(value) / most, tint),
    h("span.number", compact(value)),
  ];
  return h(".bars", series.map(bar));
}

function chart(incident, journey, { name, unit, note, series: given, total }) {
  const once = given.every((line) => line.points.length === 1);
  // A service keeps its colour, unless two lines would then look alike.
  const own = given.map((line) => incident.colourOf(line.name.split(" ")[0]));
  const spare = Array.from({ length: COLOURS }, (_, place) => colour(place)).filter((tint) => !own.includes(tint));
  const series = given.map((line, place) => ({
    ...line,
    tint: once || own.indexOf(own[place]) === place ? own[place] : spare.shift(),
  }));
  const about = [
    !unit?.startsWith("{") && unit,
    note,
    total > series.length && `the highest ${series.length} of ${count(total)} series`,
  ];
  return h(
    "figure.chart",
    h("figcaption", h("strong", name), h("span.dim", about.filter(Boolean).join(" · "))),
    once ? bars(series) : [lines(series, journey), legend(series.map((line) => [line.tint, line.name]))],
  );
}

export function metricsView(incident) {
  const journey = extent([...incident.about.steps, ...incident.about.requests]);
  const one = (metric) => chart(incident, journey, metric);
  const draw = (rows) => h(".charts", rows.map(one));
  return new PagedList({ path: incident.path("metrics"), noun: "metrics", limit: CHARTS_AT_ONCE, draw });
}
