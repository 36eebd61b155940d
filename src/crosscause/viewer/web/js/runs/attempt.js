// One attempt: the transcript, beside the answer, the label and the decisive evidence that it saw or missed.

import { citations, foldedBlocks, labelFacts } from "viewer/answers.js";
import { imageUrl, load, loadPage } from "viewer/data.js";
import { h } from "viewer/dom.js";
import { capital, dollars, duration, firstLine, percent, plural, readable, spaced } from "viewer/format.js";
import { href } from "viewer/route.js";
import { attemptHref, MEANINGS, modelOf, repeatDots, score } from "viewer/runs/common.js";
import { FAILURE_MODES } from "viewer/runs/sweep.js";
import {
  badge,
  block,
  button,
  cause,
  disclosure,
  empty,
  facts,
  pagerAt,
  picture,
  prose,
  sideways,
} from "viewer/widgets.js";

const OPEN_AT_FIRST = 30;

/** A tool's result, with the lines that hold decisive evidence marked. */
function result(text, decisive) {
  const holds = (line) => line.match(/\b[a-z]+-\d+\b/g)?.some((id) => decisive.includes(id));
  return h(
    "pre.block",
    decisive.length ? text.split("\n").map((line) => (holds(line) ? h("mark", line) : `${line}\n`)) : text,
  );
}

function toolEvent(attempt, event, open) {
  const decisive = attempt.decisive
    .flatMap((group) => group.evidence_ids)
    .filter((id) => event.evidence_ids.includes(id));
  const shots = event.tool === "view_screenshot" ? event.evidence_ids.filter((id) => id.startsWith("shot-")) : [];
  const summary = [
    h("strong.mono", event.tool),
    h("span.mono.dim.arguments", event.arguments),
    event.is_error && badge("error"),
    decisive.length > 0 && h("span.badge.warn.decisive", `decisive: ${decisive.slice(0, 4).join(" ")}`),
  ];
  const content = () => [
    result(event.text, decisive),
    shots.map((id) => picture(imageUrl(["cases", attempt.case_key, "images", id]), id)),
  ];
  return disclosure(summary, content, open || decisive.length > 0);
}

function replyEvent(attempt, event) {
  // A call that a tool answered is shown with its result. The others, such as the submission, are shown here.
  const unanswered = event.calls.filter((call) => !attempt.events.some((other) => other.call_id === call.id));
  return h(
    ".said",
    h(".dim.small", `Model · ${plural(event.tokens, "token")}`),
    event.text && h("p.text-as-written", event.text),
    unanswered.map((call) => disclosure(h("strong.mono", call.tool), () => block(readable(call.arguments)), true)),
  );
}

function transcript(attempt) {
  const draw = (event, place) => {
    if (event.event === "tool") return toolEvent(attempt, event, place < OPEN_AT_FIRST);
    if (event.event === "reply") return replyEvent(attempt, event);
    const title = event.event === "prompt" ? `${capital(event.role)} prompt` : `Note: ${event.kind}`;
    return disclosure([h("strong", title), h("span.dim.text", firstLine(event.text))], () => block(event.text));
  };
  return attempt.events.map((event, place) => h("li", { class: event.event }, draw(event, place)));
}

function answer({ diagnosis, reason, case_key, unseen_citations }) {
  if (!diagnosis) return h("p.text-as-written", reason ?? "Nothing was submitted.");
  const { verdict, causes, explanation, evidence_ids, confidence, blocks } = diagnosis;
  return [
    causes.length ? causes.map((found) => h(".", cause(found))) : h(".", badge("plain", capital(spaced(verdict)))),
    explanation && h("p.text-as-written", prose(explanation)),
    facts([
      ["Cites", evidence_ids.length > 0 && citations(case_key, evidence_ids)],
      ["Never shown", unseen_citations.length > 0 && unseen_citations.join(", ")],
      ["Confidence", confidence !== null && percent(confidence, 0)],
    ]),
    foldedBlocks(blocks, "source block"),
  ];
}

function decisiveGroup(attempt, events, { evidence_ids, text, seen, cited, event }) {
  const call = attempt.events.slice(0, event + 1).filter((other) => other.event === "tool").length;
  const show = () => (events[event].querySelector("mark") ?? events[event]).scrollIntoView({ block: "center" });
  return h(
    "li.part",
    h(
      ".tags",
      badge(seen ? "ok" : "missed", seen ? "Seen" : "Missed"),
      badge(cited ? "ok" : "warn", cited ? "Cited" : "Not cited"),
      event !== null && button(`in call ${call}`, show, { class: "quiet" }),
    ),
    citations(attempt.case_key, evidence_ids.slice(0, 8)),
    text && h("p.mono.dim.clamped", { title: text }, text),
  );
}

const part = (title, ...content) => h("section.card.stack", h("h2", title), ...content);

function resultBadges({ result, failure }) {
  const [title, about] = FAILURE_MODES[failure] ?? [];
  const saysMore = failure && ![result, "other"].includes(failure);
  return [badge(result), saysMore && h("span.badge", { title: about }, title)];
}

function transcriptPart(attempt, events, ...preface) {
  const content = events.length ? h("ol.transcript.stack", events) : empty("The agent called no tool and no model.");
  return part(`Transcript, ${plural(attempt.calls, "tool call")}`, ...preface, content);
}

function answerParts(attempt, events) {
  const groups = attempt.decisive.map((group) => decisiveGroup(attempt, events, group));
  return [
    part("Answer", answer(attempt)),
    groups.length > 0 && part("Decisive evidence", h("ul.decisive.stack", groups)),
  ];
}

/** An attempt as one of two columns. */
export function attemptColumn(attempt, side) {
  const events = transcript(attempt);
  const name = h("a", { href: attemptHref(attempt.run, attempt.key) }, `${attempt.run} / ${attempt.key}`);
  return h(
    ".",
    h(
      ".title",
      h("span.dim", side),
      h("strong", name),
      resultBadges(attempt),
      repeatDots(attempt.run, attempt.repeats, attempt.key),
    ),
    answerParts(attempt, events),
    transcriptPart(attempt, events),
  );
}

function heading(attempt, pager) {
  const { run, key, usage } = attempt;
  const about = [attempt.agent, modelOf(attempt), `toolset ${attempt.toolset || "none"}`];
  about.push(duration(1000 * attempt.seconds));
  if (usage.requests) about.push(plural(usage.input_tokens + usage.output_tokens, "token"), dollars(usage.dollars));
  return h(
    ".title",
    h("h1", h("a", { href: href(["attempts"], { run }) }, run), h("span.dim", " / "), key),
    resultBadges(attempt),
    attempt.repeats.length > 1 && repeatDots(run, attempt.repeats, key),
    h("span.dim.where", about.filter(Boolean).join(" · ")),
    h("a.button", { href: href(["cases", attempt.case_key]) }, "Open the incident"),
    pager,
  );
}

function verdicts(attempt, events) {
  const { label } = attempt;
  const scores = Object.entries(attempt.scores).map(([metric, value]) => [
    h("span", { title: MEANINGS[metric] }, metric),
    score(metric, value, 0),
  ]);
  return h(
    "aside.stack",
    answerParts(attempt, events),
    label && part("Label", labelFacts(label), foldedBlocks(label.blocks, "gold block")),
    scores.length > 0 && part("Scores", h(".scores", facts(scores))),
  );
}

/** Steps through the list that led here, in which this attempt is at `place`, counted from 1. */
async function neighbours({ place: given, ...query }) {
  const place = Number(given);
  if (!(place >= 1)) return {};
  const offset = Math.max(0, place - 2);
  const { rows, total } = await loadPage(["attempts"], { ...query, offset, limit: 3 });
  const move = (by) => {
    const row = rows[place - 1 - offset + by];
    if (row) location.replace(attemptHref(row.run, row.key, { ...query, place: place + by }));
  };
  return { pager: pagerAt("attempt", place, total, move), onkey: sideways(move) };
}

export async function attemptScreen([run, key], query) {
  const [attempt, { pager, onkey }] = await Promise.all([load(["attempts", run, key]), neighbours(query)]);
  const events = transcript(attempt);
  const main = transcriptPart(attempt, events, h("p.dim.clamped", attempt.alert));
  const scrollToMarks = () => {
    for (const mark of main.querySelectorAll("mark:first-of-type")) mark.parentElement.scrollTop = mark.offsetTop - 120;
  };
  const element = h(".sheet", heading(attempt, pager), h(".attempt.with-aside", main, verdicts(attempt, events)));
  return { title: key, element, update: scrollToMarks, onkey };
}
