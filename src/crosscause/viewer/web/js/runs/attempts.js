// The attempts behind a number.

import { h } from "viewer/dom.js";
import { dollars, duration, spaced } from "viewer/format.js";
import { filter, PagedList } from "viewer/list.js";
import { go } from "viewer/route.js";
import { attemptHref, MARKS, score } from "viewer/runs/common.js";
import { FAILURE_MODES } from "viewer/runs/sweep.js";
import { number, sortable } from "viewer/table.js";
import { badge, button } from "viewer/widgets.js";

const RESULTS = [
  "correct",
  "wrong",
  "abstained",
  "no_submission",
  "invalid_submission",
  "infrastructure_error",
  "unscored",
];
const FILTER_NAMES = { scores: "scored on", stages: "funnel", always: "solved every time" };

function columns(metric, link) {
  const scoreIn = (row) => row.scores[metric];
  return [
    sortable("Attempt", "key", "", (row) => h("a.mono", { href: link(row), tabindex: -1 }, row.key)),
    sortable("Run", "run", "minor"),
    MARKS,
    sortable("Result", "result", "", (row) => badge(row.result)),
    metric && number(metric, scoreIn, (row) => score(metric, scoreIn(row), 0)),
    sortable("Failure", "failure", "minor", (row) => FAILURE_MODES[row.failure]?.[0]),
    sortable("Answer", "answer", "mono wrap"),
    sortable("Label", "truth", "mono wrap"),
    sortable("Family", "family", "minor"),
    sortable("Calls", "calls", "number minor"),
    sortable("Time", "seconds", "number minor", (row) => duration(1000 * row.seconds)),
    sortable("Cost", "dollars", "number minor", (row) => dollars(row.dollars)),
  ].filter(Boolean);
}

export async function attemptsScreen(_, query) {
  // An attempt's address holds the list and its place there, so that it can lead to its neighbours.
  const link = (row) =>
    attemptHref(row.run, row.key, { ...list.query, offset: null, place: list.offset + list.rows.indexOf(row) + 1 });
  const list = new PagedList({
    path: ["attempts"],
    noun: "attempts",
    columns: columns(query.scores, link),
    filters: [filter("result", "Result", "All results", RESULTS, spaced)],
    onpick: (row) => (location.hash = link(row)),
  });
  const chip = ([name, value]) => {
    const remove = () => go(["attempts"], { ...list.query, offset: null, [name]: null });
    const content = [h("span.dim", FILTER_NAMES[name] ?? name), value, h("span.dim", "×")];
    return button(content, remove, { class: "chip", title: "Remove this filter" });
  };
  const filters = Object.entries(query).filter(([name]) => !["q", "sort", "offset", "result"].includes(name));
  await list.update(query);
  const title = h(".title", h("h1", "Attempts"), filters.map(chip));
  return { title: "Attempts", element: h(".sheet", title, h(".card.flush", list.element)) };
}
