// What stands above the evidence: the test, the diagnosis, and the label for those who ask.

import { citations, foldedBlocks, labelFacts } from "viewer/answers.js";
import { load } from "viewer/data.js";
import { h } from "viewer/dom.js";
import { percent, plural } from "viewer/format.js";
import { placeOf } from "viewer/incident/inspector.js";
import { href } from "viewer/route.js";
import { badge, button, cause, disclosure, later, paragraphs, prose, section, tone, warnings } from "viewer/widgets.js";

/** The ids that the answer rests on, the strongest first. */
export function citedBy(analysis) {
  return analysis ? [...analysis.causes, ...analysis.chain].flatMap((part) => part.evidence_ids) : [];
}

export function heading(incident) {
  const { title, status, alert, headline, app, started, notes, has_label } = incident.about;
  const { group, test } = incident.inRun ?? {};
  const outcome = test?.outcome ?? status;
  const where = [app, app && incident.key, started && `${started.slice(0, 19).replace("T", " ")} UTC`];
  return h(
    "header",
    h(
      ".title",
      group && h("a.back", { href: href(["causes"]) }, "‹ All causes"),
      h("h1", test?.title ?? title ?? incident.key),
      outcome && outcome !== "unknown" && badge(outcome),
      test?.project && h("span.badge", test.project),
      h("span.alert.text.dim", { title: alert.slice(0, 1000) }, headline),
      h("span.dim.where", where.filter(Boolean).join(" · ")),
      has_label && labelButton(incident),
    ),
    context(incident),
    warnings(notes),
  );
}

/** Where the test failed: in its code, and in the app. */
function context(incident) {
  const { analysis, dom } = incident.about;
  const { test, page } = analysis ?? {};
  const { group, test: inRun } = incident.inRun ?? {};
  const fact = (name, tab, ...content) => {
    const hasTab = incident.tabs.some((other) => other.name === tab);
    return h(
      "span",
      h("span.dim", name),
      h(hasTab ? "a" : "span", { href: hasTab && href(incident.path(), { tab }) }, content),
    );
  };
  const place = inRun?.failed_at || inRun?.place || (test && placeOf(test));
  const others = group && group.kind !== "unknown" ? group.tests.length - 1 : 0;
  return h(
    ".context",
    place && fact("Test", "test", h("code", place)),
    (page?.title || page?.url) &&
      fact("Page", dom.length && "dom", page.title && `“${page.title}” `, h("code", page.url)),
    others > 0 && h("a", { href: href(["causes"]) }, `Same cause as ${plural(others, "other test")}`),
    group?.history && badge(group.history === "new" ? "warn" : "plain", group.history),
  );
}

function labelButton(incident) {
  let card;
  const toggle = ({ target }) => {
    card ??= labelCard(incident);
    if (card.isConnected) card.remove();
    else target.closest("header").after(card);
    target.textContent = card.isConnected ? "Hide label" : "Show label";
  };
  return button("Show label", toggle);
}

function labelCard(incident) {
  const content = later(async () => {
    const label = await load(incident.path("label"));
    const groups = label.decisive.map((group) => h(".", citations(incident.key, group.evidence_ids)));
    return [
      labelFacts(label, ["Decisive evidence", groups.length > 0 && groups]),
      foldedBlocks(label.blocks, "gold block"),
    ];
  });
  return h("section.card.label", content);
}

export function chain(caseKey, links) {
  const item = (link) => h("li", prose(link.text), " ", citations(caseKey, link.evidence_ids));
  return h("ol.chain", links.map(item));
}

export function nextStep({ next_step }) {
  return next_step && h("p.next-step", h("strong", "Next step"), " ", prose(next_step));
}

/** The other candidates, each with its probability. */
export function leads(caseKey, { alternatives }) {
  const lead = (other) =>
    h(
      "li",
      h("span.number.dim", other.sureness),
      h(
        ".",
        h("strong", other.title),
        ": ",
        prose(other.explanation),
        other.against && h("span.dim", " ", prose(other.against)),
        " ",
        citations(caseKey, other.evidence_ids.slice(0, 3)),
      ),
    );
  return alternatives.length > 0 && h("ul.leads", alternatives.map(lead));
}

/** The way from the user to the component at fault, and the place in it. */
function whereabouts(incident, found, path) {
  const hop = (name, place) => [place > 0 && h("span.dim", " → "), name];
  const hasGraph = incident.tabs.some((tab) => tab.name === "services");
  const route = { href: hasGraph && href(incident.path(), { tab: "services" }) };
  const { summary, next_step } = incident.about.analysis;
  const place = !`${summary} ${next_step}`.includes(found.where) && h("code.dim", found.where);
  return [
    h(".route", path.length > 1 && h(hasGraph ? "a.path" : "span", route, path.map(hop)), place),
    found.doubts.map((doubt) => h("p.dim.doubt", "Against it: ", prose(doubt))),
  ];
}

/** What the page showed, as far as the chain has not quoted it. */
function notices({ page, chain: links }) {
  const unsaid = page?.notices.filter((notice) => !links.some((link) => link.text.includes(notice))) ?? [];
  const quotes = unsaid.map((notice) => h("q.clamped", notice));
  return quotes.length > 0 && section("The page showed", quotes);
}

/** A verdict as its tags, its sentence and whatever is said below that. */
export const statement = (tags, sentence, ...more) =>
  h(".answer", h(".tags", tags), h("h2.sentence", prose(sentence)), more);

function answer(incident, analysis) {
  const { verdict, headline, summary, sureness, causes, paths, alternatives, others_heading } = analysis;
  const links = analysis.chain.filter((link) => link.text !== summary || link.evidence_ids.length);
  const retry = incident.inRun?.test.differences ?? [];
  return h(
    ".finding",
    statement(
      [badge(verdict, headline), causes.slice(0, 1).map(cause), h("span.dim", sureness)],
      summary,
      causes.length > 0 && whereabouts(incident, causes[0], paths[0]),
      nextStep(analysis),
      retry.length > 0 && section("What differed on the retry", chain(incident.key, retry)),
    ),
    h(
      ".reasons",
      chain(incident.key, links),
      notices(analysis),
      isOpen(analysis) && alternatives.length > 0 && section(others_heading, leads(incident.key, analysis)),
    ),
  );
}

function furtherCause(incident, found, path) {
  const sureness = h("span.dim", `confidence ${percent(found.confidence, 0)}`);
  const tags = [badge("cause_found", "Further cause"), cause(found), sureness];
  const said = statement(tags, found.explanation, whereabouts(incident, found, path));
  return h(".finding", said, h(".reasons", chain(incident.key, found.chain)));
}

/** With no verdict the leads are the answer, so they are not folded away. */
const isOpen = (analysis) => analysis.verdict === "insufficient_evidence";

function foldButton() {
  const fold = ({ target }) => (target.ariaExpanded = !target.parentElement.classList.toggle("folded"));
  return button("", fold, { class: "toggle", "aria-label": "The reasoning", "aria-expanded": "true" });
}

export function diagnosis(incident) {
  const { analysis, has_source } = incident.about;
  if (!analysis) return null;
  const { verdict, causes, alternatives, others_heading, collect, paths, basis, model } = analysis;
  const advice = () => paragraphs(collect);
  const more = h(
    ".more",
    has_source && h("a", { href: href(incident.path(), { tab: "source" }) }, "Suspect source lines"),
    alternatives.length > 0 &&
      !isOpen(analysis) &&
      disclosure(`${others_heading} (${alternatives.length})`, () => leads(incident.key, analysis)),
    collect.length > 0 && disclosure("What else to collect", advice, isOpen(analysis)),
    basis && disclosure("What this rests on", () => h("p", basis)),
    model && h("span.dim", `Diagnosed by ${model.name}`),
  );
  return h(
    "section.card.verdict.diagnosis",
    { class: tone(verdict), "aria-label": "Diagnosis" },
    answer(incident, analysis),
    causes.slice(1).map((found, place) => furtherCause(incident, found, paths[place + 1])),
    more,
    foldButton(),
  );
}
