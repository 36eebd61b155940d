// A whole test run: its failed tests, gathered by their cause.

import { h } from "viewer/dom.js";
import { count, plural } from "viewer/format.js";
import { chain, leads, nextStep, statement } from "viewer/incident/diagnosis.js";
import { href } from "viewer/route.js";
import { badge, cause, disclosure,  section, tone, warnings } from "viewer/widgets.js";

const TESTS_IN_VIEW = 5;
const OUTCOMES = ["app", "test", "setup", "unexplained", "flaky", "passed", "skipped", "unknown"];

/** All the run's tests as one bar. */
function outcomes(counts) {
  const part = (kind) => h("span", { class: tone(kind), style: { "flex-grow": counts[kind] } });
  return h(".outcomes", { "aria-hidden": true }, OUTCOMES.filter((kind) => counts[kind]).map(part));
}

function testLink(test) {
  const content = [
    h("span.test-title", test.title),
    test.project && h("span.badge", test.project),
    h(
      "code.dim",
      test.place,
      test.failed_at && `, failed at ${test.failed_at.replace(test.place.replace(/\d+$/, ""), "line ")}`,
    ),
  ];
  return h("li", test.case ? h("a", { href: href(["cases", test.case]) }, content) : content);
}

function testList(tests) {
  const list = (some) => h("ul.tests.ruled", some.map(testLink));
  const rest = tests.length > TESTS_IN_VIEW + 1 ? tests.slice(TESTS_IN_VIEW) : [];
  return [
    list(tests.slice(0, tests.length - rest.length)),
    rest.length > 0 && disclosure(`${count(rest.length)} more tests`, () => list(rest)),
  ];
}

/** Its reasoning is that of its first test, which has the clearest evidence. */
function group({ kind, title, history, summary, analysis, tests }, isAlone) {
  const [{ case: key, differences }] = tests;
  const isOpen = analysis?.verdict === "insufficient_evidence";
  const reasons = () => [chain(key, analysis.chain), isOpen && leads(key, analysis)];
  return h(
    "section.card.verdict.group",
    { class: tone(kind) },
    statement(
      [
        badge(kind, title),
        history && badge(history === "new" ? "warn" : "plain", history),
        analysis?.causes.slice(0, 1).map(cause),
        h("span.dim", analysis?.sureness),
      ],
      summary,
      analysis && nextStep(analysis),
      differences.length > 0 && section("What differed on the retry", chain(key, differences)),
      analysis?.chain.length > 0 && disclosure(isOpen ? "What was seen" : "Why", reasons, isAlone),
    ),
    section(plural(tests.length, "test"), testList(tests)),
  );
}

export async function causesScreen(_, __, { test_run }) {
  if (!test_run) throw new Error("There is no such page.");
  const { headline, other_tests, counts, groups } = test_run;
  return {
    title: headline,
    element: h(
      ".sheet.causes",
      h("header", h(".title", h("h1", headline), h("span.dim.where", other_tests)), outcomes(counts)),
      warnings(test_run.warnings),
      groups.map((each) => group(each, groups.length === 1)),
    ),
  };
}
