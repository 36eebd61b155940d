// The heat maps and the confusion matrix.

import { load } from "viewer/data.js";
import { fill, h } from "viewer/dom.js";
import { count, NOTHING, percent, plural } from "viewer/format.js";
import { currentRoute, remember } from "viewer/route.js";
import { card, estimateOf, exportedEstimate, interval, RUN, tableCard, tile } from "viewer/runs/common.js";
import { column } from "viewer/table.js";
import { choice, empty, problem } from "viewer/widgets.js";

const ARROW = " → ";
const MOST_LEVEL_HEADINGS = 12;
const PARTS = ["type", "layer", "component"];
// These answers say that the app is not at fault, so they score as right on a healthy case.
const CLEAR_THE_APP = ["(stale test)", "(test fault)", "(setup fault)"];
const FACETS = {
  family: "How the fault was made.",
  app: "The app in which it was made.",
  needs: "The side of the evidence without which a case looks like another.",
};

function heatMap(facet, given, partsOf) {
  const runs = given.filter((run) => estimateOf(run).count);
  const values = [...new Set(runs.flatMap((run) => Object.keys(partsOf(run) ?? {})))].sort();
  const columns = values.flatMap((value) => {
    const estimateIn = (run) => partsOf(run)?.[value]?.[run.headline];
    const cell = (run) => {
      const estimate = estimateIn(run);
      if (!estimate?.count) return NOTHING;
      const title = `${interval(run.headline, estimate)}, ${plural(estimate.count, "case")}`;
      const text = [percent(estimate.mean, 0), h("small", `n=${estimate.count}`)];
      return tile(run, { [facet]: value, scores: run.headline }, text, estimate.mean, title);
    };
    return [column(value, null, "heat", cell), ...exportedEstimate(value, estimateIn)];
  });
  return values.length > 0 && tableCard(`By ${facet}`, FACETS[facet], [...RUN, ...columns], runs, { classes: "" });
}

export function heatMaps(runs) {
  const waiting = empty("Comparing the cases. The first time for a suite, this reads them all.");
  const needs = card("By needs", FACETS.needs, null, waiting);
  load(["needs"]).then(
    (found) => needs.replaceWith(heatMap("needs", runs, (run) => found.runs[run.key]) || ""),
    (error) => waiting.replaceWith(problem(error)),
  );
  return [...["family", "app"].map((facet) => heatMap(facet, runs, (run) => run.breakdowns[facet])), needs];
}

function matrix(run, part, tools) {
  const cells = Object.entries(run.confusion)
    .filter(([cell]) => cell.startsWith(`${part}:`))
    .map(([cell, attempts]) => {
      const [truth, ...answer] = cell.slice(part.length + 1).split(ARROW);
      return { cell, attempts, truth, answer: answer.join(ARROW) };
    });
  const order = (name) => `${name.startsWith("(") ? 2 : Number(name === "healthy")}${name}`;
  const sorted = (names) => [...new Set(names)].sort((a, b) => order(a).localeCompare(order(b)));
  const truths = sorted(cells.map((cell) => cell.truth));
  const answers = sorted([...truths.filter((truth) => truth !== "(extra)"), ...cells.map((cell) => cell.answer)]);
  const answerColumn = (answer) => {
    const find = (truth) => cells.find((cell) => cell.truth === truth && cell.answer === answer);
    const cell = (truth) => {
      const found = find(truth);
      if (!found) return h("span.tile.none", { class: truth === answer && "diagonal" }, "·");
      const inRow = cells.filter((other) => other.truth === truth).reduce((sum, other) => sum + other.attempts, 0);
      const right = truth === answer || (truth === "healthy" && CLEAR_THE_APP.includes(answer));
      const [title, tone] = [`${truth}${ARROW}${answer}`, right ? "diagonal" : "mistaken"];
      return tile(run, { confusion: found.cell }, count(found.attempts), found.attempts / inRow, title, tone);
    };
    return { ...column(answer, (truth) => find(truth)?.attempts ?? 0, "heat", cell), heading: h("span", answer) };
  };
  const columns = [column("Label", String, "run"), ...answers.map(answerColumn)];
  const options = { tools, classes: answers.length > MOST_LEVEL_HEADINGS ? "crowded" : "" };
  return tableCard("Confusion", "Attempts by the label (rows) and the answer (columns).", columns, truths, options);
}

export function confusion(runs) {
  const scored = runs.filter((run) => Object.keys(run.confusion).length);
  if (!scored.length) return null;
  const place = h(".full.confusion");
  const chooser = (name, label, values) => {
    const redraw = (value) => {
      remember({ [name]: value });
      draw();
      element.focus();
    };
    const options = values.map((value) => [value, value]);
    const element = choice(label, options, redraw, currentRoute().parameters[name]);
    return element;
  };
  const keys = scored.map((run) => run.key);
  const [run, part] = [chooser("run", "Run", keys), chooser("part", "Part of the cause", PARTS)];
  const draw = () => fill(place, matrix(scored[run.selectedIndex], part.value, [run, part]));
  return draw();
}
