// The audit's figures: the headline tiles, the stages, the tiers by agent, and agreement.

import { isWrong } from "viewer/audit/common.js";
import { h, percentOf } from "viewer/dom.js";
import { count, NOTHING, percent, plural } from "viewer/format.js";
import { href } from "viewer/route.js";
import { column, exportButtons, exported, number, table } from "viewer/table.js";
import { colour, empty, legend, paragraphs } from "viewer/widgets.js";

const interval = ({ low, high }) => `95% interval ${percent(low)} to ${percent(high)}`;
const outOf = ({ count: some, total }) => `${count(some)} of ${count(total)}`;
const sum = (counts, keep = () => true) =>
  Object.entries(counts).reduce((total, [name, number]) => total + (keep(name) ? number : 0), 0);

function tile(title, figure, ...lines) {
  return h("section.card.headline", h("h3", title), h("strong", figure), paragraphs(lines, "p.dim.small"));
}

function correctedTile({ corrected, corrected_by, review }) {
  if (!corrected) {
    const reason = review.sampled ? "No sampled run has a blind label yet." : "It needs a sample: `--sample N`.";
    return tile("Corrected success", NOTHING, reason);
  }
  const basis = corrected_by === "people" ? "people" : "judges alone";
  const from = `from ${plural(corrected.reviewed, "run")} labelled by ${basis}`;
  const spread = corrected.low < corrected.high && interval(corrected);
  return tile("Corrected success", percent(corrected.share), spread, from);
}

export function headlines(summary) {
  const { success, flagged_fails, flagged_passes, labels, maintainer_labels: own, review } = summary;
  const wrongOf = (counts) => (sum(counts) ? `${count(sum(counts, isWrong))} wrong of ${count(sum(counts))}` : NOTHING);
  return [
    tile("Success by the verdicts", percent(success.share), success.total > 0 && interval(success), outOf(success)),
    correctedTile(summary),
    tile(
      "Flagged by the detectors",
      count(flagged_fails.count + flagged_passes.count),
      `${outOf(flagged_fails)} FAILs`,
      `${outOf(flagged_passes)} PASSes`,
    ),
    tile(
      "Blind labels",
      wrongOf(labels),
      review.queued > 0 && `${count(review.awaiting_people)} of ${count(review.queued)} queued runs are waiting`,
    ),
    tile("Labels given here", wrongOf(own), "Not blind, so no rate uses them"),
  ];
}

function titledTable(title, columns, rows) {
  const exports = exportButtons(title, columns, () => rows);
  return rows.length > 0 && h("section.part", h("header", h("h3", title), exports), table(columns, rows));
}

/** A table that the server has already put into words. */
function textTable({ title, columns, rows }) {
  const shown = columns.map((name, place) => column(name, String(place), name === "Reason" && place > 0 && "wrap"));
  return titledTable(title, shown, rows);
}

export function stages(key, overview) {
  const link = ({ kind }) => h("a.citation", { href: href(["audits", key], { kinds: kind }) }, kind);
  const columns = [
    column("Finding", "kind", "kind", link),
    number("Runs", (row) => count(row.runs)),
    column("Meaning", "meaning", "wrap meaning"),
  ];
  return overview.stages.map(({ title, remedy, findings, tables }, place) =>
    h(
      "section.padded.figures",
      h("h2", `${place + 1}. ${title}`),
      findings.length
        ? [table(columns, findings), h("p", h("strong", "Remedy: "), remedy)]
        : h("p.dim", "No findings."),
      tables.map(textTable),
    ),
  );
}

function tierBars(title, byAgent, tiers) {
  const segment = ([tier, { share, count: some }]) =>
    some > 0 &&
    h(
      "span",
      { style: { width: percentOf(share), "--colour": colour(tier - 1) }, title: `${tiers[tier]}: ${some}` },
      share >= 0.07 && percent(share, 0),
    );
  const rows = Object.entries(byAgent).map(([agent, breakdown]) => ({ agent, ...breakdown }));
  const columns = [
    column("Agent", "agent", "agent"),
    number("Failures", "failures"),
    column("Share in each tier", null, "wide", (row) => h(".tier-bar", Object.entries(row.tiers).map(segment))),
    ...Object.entries(tiers).map(([tier, name]) => exported(name, (row) => row.tiers[tier].count)),
  ];
  return titledTable(title, columns, rows);
}

export function tiersByAgent({ summary, tiers }) {
  if (!Object.keys({ ...summary.detected_failures_by_agent, ...summary.labelled_failures_by_agent }).length) {
    return empty("No run is a genuine failure.");
  }
  const entries = Object.entries(tiers).map(([tier, name]) => [colour(tier - 1), `${tier}: ${name}`]);
  return h(
    "section.padded.figures",
    h("h2", "Why each agent's genuine failures failed"),
    legend([...entries, ["var(--line)", "Other or unclear"]]),
    tierBars("From the detectors", summary.detected_failures_by_agent, tiers),
    tierBars("From the blind labels", summary.labelled_failures_by_agent, tiers),
  );
}

export function agreement(overview) {
  if (!overview.agreement.length) return empty("Agreement needs blind labels, from people or judges.");
  return h("section.padded.figures", overview.agreement.map(textTable));
}
