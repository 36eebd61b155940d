// A run against a baseline: the cases that it fixed and broke, and two attempts at one case side by side.

import { labelFacts } from "viewer/answers.js";
import { load } from "viewer/data.js";
import { h } from "viewer/dom.js";
import { capital, count, percent, plural } from "viewer/format.js";
import { go, href } from "viewer/route.js";
import { attemptColumn } from "viewer/runs/attempt.js";
import { MEANINGS, points, tableCard } from "viewer/runs/common.js";
import { FAILURE_MODES } from "viewer/runs/sweep.js";
import { column, number } from "viewer/table.js";
import { badge, button, choice, empty, pagerAt, problem, sideways } from "viewer/widgets.js";

function changedCases(title, about, { baseline, run }, cases) {
  const link = (row) => href(["compare", baseline, run, row.case]);
  const score = (side) => (row) => row[side].score;
  const columns = [
    column("Case", "case", "", (row) => h("a.mono", { href: link(row), tabindex: -1 }, row.case)),
    ...["before", "after"].map((side) => number(capital(side), score(side), (row) => percent(row[side].score, 0))),
    ...["before", "after"].map((side) => column(`Answer ${side}`, (row) => row[side].answer, "mono wrap")),
    column("Label", "truth", "mono wrap"),
    cases.some((row) => row.failure) && column("Failure", (row) => FAILURE_MODES[row.failure]?.[0]),
  ].filter(Boolean);
  return tableCard(title, about, columns, cases, { onpick: (row) => (location.hash = link(row)) });
}

function differences({ metrics }) {
  const change = (metric, value) => value !== null && (metric === "extra_calls" ? value.toFixed(1) : points(value));
  const columns = [
    column("Metric", "metric", "", ({ metric }) => [h("code", metric), " ", h("span.dim.small", MEANINGS[metric])]),
    ...Object.entries({ mean: "Difference", low: "Low", high: "High" }).map(([part, title]) =>
      number(title, part, (row) => change(row.metric, row[part])),
    ),
    number("Cases", "count"),
  ];
  const rows = Object.entries(metrics).flatMap(([metric, estimate]) => (estimate.count ? { metric, ...estimate } : []));
  return tableCard("Differences", "The run minus the baseline, in points, with its 95% interval.", columns, rows);
}

function conclusion({ cases, unpaired_cases, fixed, broken, p_worse, worse }) {
  if (p_worse === null) return h("p.notice.warn", "No case has a score in both runs.");
  const p = p_worse < 0.001 ? "p < 0.001" : `p = ${p_worse.toFixed(3)}`;
  return h(
    "p.notice",
    { class: worse ? "bad" : "plain" },
    h("strong", `${count(broken.length)} broken and ${count(fixed.length)} fixed of ${plural(cases, "case")}. `),
    `${worse ? "Worse" : "Not shown to be worse"} by the paired test (${p}).`,
    unpaired_cases > 0 && ` ${count(unpaired_cases)} more were in one run only.`,
  );
}

export async function compareScreen([baseline, run]) {
  const { runs } = await load(["index"]);
  const options = runs.map((key) => [key, key]);
  const title = h(
    ".title",
    h("h1", "Compare"),
    choice("Run", options, (key) => go(["compare", baseline, key]), run),
    h("span.dim", "against the baseline"),
    choice("Baseline", options, (key) => go(["compare", key, run]), baseline),
    button("Swap", () => go(["compare", run, baseline]), { class: "quiet" }),
  );
  const draw = (found) => [
    conclusion(found),
    h(
      ".cards",
      changedCases("Broken", "The score fell. Choose a case to see both attempts.", found, found.broken),
      changedCases("Fixed", "The score rose.", found, found.fixed),
      differences(found),
    ),
  ];
  const content =
    baseline === run ? empty("Choose two runs.") : await load(["compare", baseline, run]).then(draw, problem);
  return { title: "Compare", element: h(".sheet", title, content) };
}

export async function sideBySideScreen([baseline, run, caseId]) {
  const { broken, fixed } = await load(["compare", baseline, run]);
  const changed = [...broken, ...fixed];
  const place = changed.findIndex((row) => row.case === caseId);
  if (place < 0) throw new Error(`The score of ${caseId} did not change between these runs.`);
  const { before, after } = changed[place];
  const open = (key, side) => load(["attempts", key, side.attempt]).catch((error) => ({ error }));
  const attempts = await Promise.all([open(baseline, before), open(run, after)]);
  const move = (by) =>
    changed[place + by] && location.replace(href(["compare", baseline, run, changed[place + by].case]));

  const known = attempts.find((attempt) => !attempt.error);
  const title = h(
    ".title",
    h("h1", h("a", { href: href(["compare", baseline, run]) }, "Compare"), h("span.dim", " / "), caseId),
    place < broken.length ? badge("failed", "Broken") : badge("ok", "Fixed"),
    h("span.dim.where", `${percent(before.score, 0)} → ${percent(after.score, 0)}`),
    known && h("a.button", { href: href(["cases", known.case_key]) }, "Open the incident"),
    pagerAt("case", place + 1, changed.length, move),
  );
  const column = (attempt, side) => (attempt.error ? h(".", problem(attempt.error)) : attemptColumn(attempt, side));
  const element = h(
    ".sheet",
    title,
    known?.label && h("section.card.stack", h("h2", "Label"), h("p.dim.clamped", known.alert), labelFacts(known.label)),
    h(".side-by-side", column(attempts[0], "Baseline"), column(attempts[1], "Run")),
  );
  return { title: caseId, element, onkey: sideways(move) };
}
