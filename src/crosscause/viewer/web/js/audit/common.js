// What the audit's screens share: badges, and links to runs.

import { h } from "viewer/dom.js";
import { capital, spaced } from "viewer/format.js";
import { href } from "viewer/route.js";
import { badge, meter } from "viewer/widgets.js";

const WRONG_LABELS = ["false_negative", "false_pass", "broken_task"];
const VERDICTS = { passed: "PASS", failed: "FAIL", unscored: "Unscored" };

export const isWrong = (label) => WRONG_LABELS.includes(label);
export const named = (word) => capital(spaced(word));
export const verdictName = (verdict) => VERDICTS[verdict];
export const verdictBadge = (verdict) => badge(verdict, VERDICTS[verdict]);

export function labelBadge(label) {
  const tone = isWrong(label) ? "warn" : label.startsWith("genuine") && "good";
  return label !== "unlabelled" && h("span.badge", { class: tone }, named(label));
}

export function suspicionBar({ suspicion, verdict }) {
  return verdict !== "unscored" && h("span.suspicion", meter(suspicion, "var(--warn)"), suspicion.toFixed(2));
}

/** `query` is the list's search, filters and order, so that the run's page can step through the same list. */
export const runHref = (key, id, query = {}) => href(["audits", key, "runs", id], query);
