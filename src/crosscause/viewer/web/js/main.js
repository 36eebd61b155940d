// Shows the screen that the address names. A screen is {title, element}, with `update` and `onkey` if it needs them.

import { auditedRunScreen } from "viewer/audit/run.js";
import { auditScreen } from "viewer/audit/screen.js";
import { casesScreen } from "viewer/cases.js";
import { causesScreen } from "viewer/causes.js";
import { load, remembered, settings } from "viewer/data.js";
import { fill, h } from "viewer/dom.js";
import { plural } from "viewer/format.js";
import { incidentScreen } from "viewer/incident/screen.js";
import { reviewScreen } from "viewer/review/screen.js";
import { currentRoute, href } from "viewer/route.js";
import { attemptScreen } from "viewer/runs/attempt.js";
import { attemptsScreen } from "viewer/runs/attempts.js";
import { compareScreen, sideBySideScreen } from "viewer/runs/compare.js";
import { runsScreen } from "viewer/runs/screen.js";
import { button, prose, showProblem } from "viewer/widgets.js";

// By the first part of the address, and the number of names after it.
const SCREENS = new Map([
  ["cases", { 0: casesScreen, 1: incidentScreen }],
  ["causes", { 0: causesScreen }],
  ["runs", { 0: runsScreen }],
  ["attempts", { 0: attemptsScreen, 2: attemptScreen }],
  ["compare", { 2: compareScreen, 3: sideBySideScreen }],
  ["audits", { 1: auditScreen, 3: auditedRunScreen }],
  ["queues", { 1: reviewScreen }],
]);
const page = document.getElementById("page");
const nav = h("nav.tabs");
let index = {};
let sections = [];
let shown = {};
let latest = 0;

/** A section is a link in the top bar. It is current on its `screens`, or else at and below its `path`. */
function sectionsOf({ cases, runs, audits, audits_in_review, queues, test_run }) {
  const each = (title, kind, keys) =>
    keys.map((key) => ({ title: keys.length > 1 ? `${title} ${key}` : title, path: [kind, key] }));
  const ofCases =
    cases.length === 1 ? { title: "Incident", path: ["cases", cases[0]] } : { title: "Cases", path: ["cases"] };
  // Whoever sees an audit is not blind, so its queue is offered only at the reviewers' address.
  const offered = queues.filter((key) => !Object.values(audits_in_review).includes(key));
  return [
    runs.length > 0 && { title: "Runs", path: ["runs"], screens: ["runs", "attempts", "compare"] },
    test_run && { title: "Causes", path: ["causes"], screens: ["causes", "cases"] },
    !test_run && cases.length > 0 && { ...ofCases, screens: ["cases"] },
    ...each("Audit", "audits", audits),
    ...each("Review", "queues", offered),
  ].filter(Boolean);
}

function drawNav(path) {
  const holds = (part) => part.screens?.includes(path[0]) ?? part.path.every((name, place) => name === path[place]);
  const link = (part) => h("a", { href: href(part.path), "aria-current": holds(part) && "page" }, part.title);
  fill(nav, sections.map(link)).querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
}

const sheet = () => fill(page, h(".sheet")).firstChild;

async function show() {
  const asked = ++latest;
  try {
    if (!currentRoute().path.length) history.replaceState(null, "", href(sections[0]?.path ?? ["cases"]));
    const { path, parameters } = currentRoute();
    if (shown.update && shown.address === href(path)) return await shown.update(parameters);
    drawNav(path);
    const makeScreen = SCREENS.get(path[0])?.[path.length - 1];
    if (!makeScreen) throw new Error("There is no such page.");
    shown = {};
    fill(page, h("p.empty.waiting", "Loading…"));
    const screen = await makeScreen(path.slice(1), parameters, index);
    if (asked !== latest) return;
    shown = { ...screen, address: href(path) };
    document.title = `${screen.title} · Crosscause`;
    fill(page, screen.element).scrollTop = history.state?.scrollTop ?? 0;
    page.focus({ preventScroll: true }); // Page Down and Space scroll what has the focus.
    await shown.update?.(parameters);
  } catch (error) {
    if (asked !== latest) return;
    shown = {};
    document.title = "Crosscause";
    showProblem(sheet(), error, show);
  }
}

function themeButton() {
  const root = document.documentElement;
  const toggle = () => {
    const dark = (root.dataset.theme || (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
    root.dataset.theme = remembered("theme", dark ? "light" : "dark");
  };
  return button("◐", toggle, { class: "quiet theme", "aria-label": "Switch between light and dark" });
}

function dropDown(title, lines, ...more) {
  const items = lines.map((line) => h("li", prose(line)));
  return h("details.left-out", h("summary", title), h(".", h("ul", items), ...more));
}

function whatIsMissing({ skipped }) {
  if (settings.served) return skipped.length > 0 && dropDown(`${plural(skipped.length, "file")} skipped`, skipped);
  if (!settings.left_out.length) return h("span.dim.minor", "Nothing is left out of this report");
  return dropDown("What this report leaves out", settings.left_out, h("p.dim", prose("`crosscause view` shows more.")));
}

function start(given) {
  index = given;
  sections = sectionsOf(index);
  document.getElementById("bar").append(nav, h(".end", whatIsMissing(index), themeButton()));
  addEventListener("hashchange", show);
  addEventListener("keydown", (event) => document.querySelector("dialog[open]") || shown.onkey?.(event));
  // Any click may lead elsewhere, and Back should return to the same place.
  addEventListener("click", () => history.replaceState({ scrollTop: page.scrollTop }, ""), { capture: true });
  // A link to what is already on screen, such as a citation clicked twice, should still jump to it.
  addEventListener("click", (event) => event.target.closest("a")?.hash === location.hash && shown.update && show());
  show();
}

document.documentElement.dataset.theme = remembered("theme") ?? "";
load(["index"]).then(start, (error) => showProblem(sheet(), error, () => location.reload()));
