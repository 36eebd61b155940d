// A run against a baseline: the cases that it fixed and broke, and two attempts at one case side by side.

import { labelFacts } from "viewer/answers.js";
import { load } from "viewer/data.js";
import { h, isShortcut } from "viewer/dom.js";
import { count, percent, plural } from "viewer/format.js";
import { go, href } from "viewer/route.js";
import { attemptColumn } from "viewer/runs/attempt.js";
import { fullWidth, MEANINGS, points, tableCard } from "viewer/runs/common.js";
import { FAILURE_MODES } from "viewer/runs/sweep.js";
import { badge, button, choice, empty, problem, stepper } from "viewer/widgets.js";

function changedCases(title, about, { baseline, run }, cases) {
  const link = (row) => href(["compare", baseline, run, row.case]);
  const score = (name, side) => ({
    title: name,
    value: (row) => row[side].score,
    cell: (row) => percent(row[side].score, 0),
    class: "number",
  });
  const text = (name, value) => ({ title: name, value, class: "mono wrap" });
  const columns = [
    {
      title: "Case",
      value: (row) => row.case,
      cell: (row) => h("a.mono", { href: link(row), tabindex: -1 }, row.case),
    },
    score("Before", "before"),
    score("After", "after"),
    text("Answer before", (row) => row.before.answer),
    text("Answer after", (row) => row.after.answer),
    text("Label", (row) => row.truth),
    cases.some((row) => row.failure) && { title: "Failure", value: (row) => FAILURE_MODES[row.failure]?.[0] },
  ].filter(Boolean);
  const onpick = (row) => (location.hash = link(row));
  return cases.length > 0 && fullWidth(tableCard(title, about, columns, cases, { onpick }));
}

function differences({ metrics }) {
  const change = (metric, value) => (metric === "extra_calls" ? value.toFixed(1) : points(value));
  const number = (title, part) => ({
    title,
    value: (metric) => metrics[metric][part],
    cell: (metric) => metrics[metric][part] !== null && change(metric, metrics[metric][part]),
    class: "number",
  });
  const columns = [
    {
      title: "Metric",
      value: (metric) => metric,
      cell: (metric) => [h("code", metric), " ", h("span.dim.small", MEANINGS[metric])],
    },
    number("Difference", "mean"),
    number("Low", "low"),
    number("High", "high"),
    { title: "Cases", value: (metric) => metrics[metric].count, class: "number" },
  ];
  const rows = Object.keys(metrics).filter((metric) => metrics[metric].count);
  return fullWidth(
    tableCard("Differences", "The run minus the baseline, in points, with its 95% interval.", columns, rows),
  );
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
  const pager = stepper("case", move);
  pager.show(`${count(place + 1)} of ${count(changed.length)}`, place === 0, place === changed.length - 1);
  const known = attempts.find((attempt) => !attempt.error);
  const title = h(
    ".title",
    h("h1", h("a", { href: href(["compare", baseline, run]) }, "Compare"), h("span.dim", " / "), caseId),
    place < broken.length ? badge("failed", "Broken") : badge("ok", "Fixed"),
    h("span.dim.where", `${percent(before.score, 0)} → ${percent(after.score, 0)}`),
    known && h("a.button", { href: href(["cases", known.case_key]) }, "Open the incident"),
    pager,
  );
  const column = (attempt, side) => (attempt.error ? h(".", problem(attempt.error)) : attemptColumn(attempt, side));
  const element = h(
    ".sheet",
    title,
    known?.label && h("section.card.stack", h("h2", "Label"), h("p.dim.clamped", known.alert), labelFacts(known.label)),
    h(".side-by-side", column(attempts[0], "Baseline"), column(attempts[1], "Run")),
  );
  const onkey = (event) => {
    const by = isShortcut(event) && { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (by) move(by);
  };
  return { title: caseId, element, onkey };
}
