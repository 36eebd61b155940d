// The small parts that every screen uses.

import { LeftOut } from "viewer/data.js";
import { fill, h, isShortcut, percentOf } from "viewer/dom.js";
import { capital, count, missing, spaced } from "viewer/format.js";

const TONES = {
  good: ["passed", "correct", "healthy", "ok"],
  bad: ["failed", "wrong", "cause_found", "error", "fatal", "missed", "app"],
  warn: ["warn", "abstained", "insufficient_evidence", "no_submission", "invalid_submission", "unexplained", "flaky"],
  "in-test": ["test", "test_fault", "stale_test"],
  "in-setup": ["setup", "setup_fault"],
};
export const COLOURS = 10;

export const tone = (word) => Object.keys(TONES).find((name) => TONES[name].includes(word)) ?? "plain";
export const badge = (word, text = capital(spaced(word))) => h("span.badge", { class: tone(word) }, text);
export const empty = (text) => h("p.empty", prose(text));
export const colour = (place) => `var(--series-${place % COLOURS})`;
export const swatch = (value) => h("span.swatch", { style: { "--colour": value } });
export const button = (text, onclick, attributes = {}) => h("button", { type: "button", onclick, ...attributes }, text);
export const block = (text) => h("pre.block", text);
export const section = (title, ...content) => h("section.part", h("h3", title), ...content);

export const paragraphs = (lines, selector = "p") => lines.filter(Boolean).map((line) => h(selector, prose(line)));
export const meter = (share, tint) =>
  h(".meter", h(".", { style: { width: percentOf(share), "--colour": tint ?? "" } }));

/** `entries` holds [colour, text] pairs. An entry with no colour is a remark. */
export function legend(entries) {
  const entry = ([tint, text]) => h("span", tint && swatch(tint), text);
  return h(".legend", entries.filter(Boolean).map(entry));
}

/** With `retry`, it offers to try again, unless that cannot help. */
export function problem(error, retry) {
  const isLeftOut = error instanceof LeftOut;
  const again = retry && !isLeftOut && button("Try again", retry, { class: "retry" });
  return h("p.notice", { class: isLeftOut ? "plain" : "bad", role: "alert" }, prose(error.message), again);
}

export const showProblem = (place, error, retry) => fill(place, problem(error, retry));

/** Warnings, folded into one line that can be closed. */
export function warnings(lines) {
  if (!lines.length) return null;
  const [first, ...rest] = new Set(lines);
  const summary = h("summary", prose(first), rest.length > 0 && h("span.dim", ` and ${count(rest.length)} more`));
  const text = rest.length ? h("details", summary, h(".", paragraphs(rest))) : h("p", prose(first));
  const close = button("×", () => banner.remove(), { class: "quiet", "aria-label": "Close the warnings" });
  const banner = h(".notice.warn.warnings", text, close);
  return banner;
}

export function leftOutNotice(rows, noun) {
  return rows > 0 && h("p.notice.plain", `This report leaves out ${count(rows)} more ${noun}.`);
}

/** Our own sentences put code between backticks. */
export function prose(text) {
  return text.split(/`([^`\n]+)`/).map((part, place) => (place % 2 ? h("code", part) : part));
}

/** A place that shows what `make` resolves to, or why it could not. */
export function later(make) {
  const place = h(".later");
  const attempt = () => {
    fill(place, h("p.empty.waiting", "Loading…"));
    make().then(
      (content) => fill(place, content),
      (error) => showProblem(place, error, attempt),
    );
  };
  attempt();
  return place;
}

/** A value of several lines, such as a stack trace, stands below its name and has the whole width. */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => !missing(value) && value !== false);
  const fact = ([name, value]) => {
    const width = { class: typeof value === "string" && value.trim().includes("\n") && "whole" };
    return [h("dt", width, name), h("dd", width, value)];
  };
  return known.length > 0 && h("dl.facts", known.map(fact));
}

export function disclosure(summary, make, open = false) {
  const details = h("details", { open }, h("summary", summary));
  const show = () => details.open && details.childElementCount === 1 && details.append(h(".", make()));
  details.addEventListener("toggle", show);
  show();
  return details;
}

/** `options` holds [value, text] pairs. */
export function choice(label, options, onchange, chosen) {
  const items = options.map(([value, text]) => h("option", { value, selected: value === chosen }, text));
  if (options[0]?.[0] === "") items[0].value = "";
  return h("select", { "aria-label": label, onchange: (event) => onchange(event.target.value) }, items);
}

/** Previous and next, with `text` between them. `move` is given -1 or 1. */
export function stepper(noun, move) {
  const text = h("span.dim");
  const previous = button("‹", () => move(-1), { "aria-label": `Previous ${noun}` });
  const next = button("›", () => move(1), { "aria-label": `Next ${noun}` });
  const show = (said, isFirst, isLast) => {
    [text.textContent, previous.disabled, next.disabled] = [said, isFirst, isLast];
    previous.hidden = next.hidden = isFirst && isLast;
  };
  show("", true, true);
  return Object.assign(h("span.pager", previous, text, next), { show });
}

/** A stepper for the item at `place` of `total`, counted from 1. */
export function pagerAt(noun, place, total, move) {
  const pager = stepper(noun, move);
  pager.show(`${capital(noun)} ${count(place)} of ${count(total)}`, place === 1, place >= total);
  return pager;
}

/** A key handler that gives `move` -1 for ← and 1 for →. */
export const sideways = (move) => (event) => {
  const by = isShortcut(event) && { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (by) move(by);
};

export function searchBox(placeholder, onchange) {
  let timer;
  const oninput = (event) => {
    clearTimeout(timer);
    timer = setTimeout(() => onchange(event.target.value), 150);
  };
  return h("input", { type: "search", placeholder, "aria-label": placeholder, oninput });
}

export function cause({ component, layer, type }) {
  return h("span.cause", h("strong", component), h("span.badge", layer), h("span.badge", spaced(type)));
}

/** A screenshot that fills the window when it is clicked. */
export function picture(url, description) {
  if (!url) return problem(new LeftOut());
  const enlarge = () => {
    const dialog = h("dialog.lightbox", { onclick: () => dialog.close(), onclose: () => dialog.remove() });
    document.body.append(fill(dialog, h("img", { src: url, alt: description })));
    dialog.showModal();
  };
  return button(h("img", { src: url, alt: description }), enlarge, { class: "picture", title: "Enlarge" });
}

export function sourceBlock({ file, function: name, start_line, end_line, first_line, lines, reason }) {
  const range = start_line === end_line ? start_line : `${start_line}-${end_line}`;
  const rows = lines.map((line, place) => {
    const number = first_line + place;
    return h(".line", { class: number >= start_line && number <= end_line && "suspect" }, h("span", number), line);
  });
  return h(
    "figure.source",
    h("figcaption", h("code", `${file}:${range}`), name && h("span.dim", name)),
    reason && h("p", prose(reason)),
    rows.length ? h("pre", rows) : empty("The source of these lines is not at hand."),
  );
}
