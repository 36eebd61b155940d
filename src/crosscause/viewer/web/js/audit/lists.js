// The audit's three lists: verdicts, tasks to mend, and tasks that no agent solves.

import { labelBadge, named, runHref, suspicionBar, verdictBadge, verdictName } from "viewer/audit/common.js";
import { h } from "viewer/dom.js";
import { filter, PagedList } from "viewer/list.js";
import { column, exported, sortable } from "viewer/table.js";

const EVIDENCE_SHOWN = 3;

const lines = (name) => (row) => row[name].join("\n");
const open = (address) => (location.hash = address);

export function verdictList(key, { filters }) {
  const address = (row, step = row.step) => runHref(key, row.id, { ...list.query, tab: "", offset: "", step });
  const findings = (row) => {
    const link = ([kind, step]) =>
      h("a.citation", { href: address(row, step ?? row.step), tabindex: -1 }, kind, step && ` @${step}`);
    return h("span.citations", Object.entries(row.kinds).map(link));
  };
  const columns = [
    sortable("Suspicion", "suspicion", "number", suspicionBar),
    column("Verdict", "verdict", "", (row) => verdictBadge(row.verdict)),
    exported("Benchmark", "benchmark"),
    sortable("Task", "task_id", "wide", (row) => taskCell(row, address(row))),
    sortable("Agent", "agent", "agent"),
    column("Findings", (row) => Object.keys(row.kinds).join(", "), "wrap", findings),
    exported("Details", lines("details")),
    sortable("Label", "label", "", (row) => labelBadge(row.label)),
    exported("Labelled by", "labelled_by"),
  ];
  const choices = [
    filter("verdict", "Verdict", "Any verdict", filters.verdict, verdictName),
    filter("benchmark", "Benchmark", "Any benchmark", filters.benchmark),
    filter("agent", "Agent", "Any agent", filters.agent),
    filter("kinds", "Finding", "Any finding", filters.kinds),
    filter("label", "Label", "Any label", filters.label, named),
  ];
  const onpick = (row) => open(address(row));
  const list = new PagedList({ path: ["audits", key, "runs"], noun: "runs", columns, filters: choices, onpick });
  return list;
}

function taskCell({ task_id, goal }, address) {
  return [h("a", { href: address, tabindex: -1, title: task_id }, task_id), goal && h("p.dim.text", goal)];
}

function taskList(key, name, noun, more, filters) {
  const address = (row) => runHref(key, row.runs[0]);
  const task = sortable("Task", "task_id", "wide task", (row) => taskCell(row, address(row)));
  const columns = [
    exported("Benchmark", "benchmark"),
    task,
    exported("Goal", "goal"),
    ...more,
    exported("Runs", lines("runs")),
  ];
  return new PagedList({ path: ["audits", key, name], noun, columns, filters, onpick: (row) => open(address(row)) });
}

export function mendList(key) {
  const status = (row) => h("span.badge", { class: row.status === "confirmed" && "warn" }, named(row.status));
  const problems = (row) => row.problems.map((name) => h("p", h("code", name)));
  const evidence = (row) => [
    row.evidence.slice(0, EVIDENCE_SHOWN).map((line) => h("p", line)),
    row.evidence.length > EVIDENCE_SHOWN && h("p.dim", `${row.evidence.length - EVIDENCE_SHOWN} more in the export`),
  ];
  const columns = [
    column("Status", "status", "", status),
    column("Problems", lines("problems"), "problems", problems),
    column("Evidence", lines("evidence"), "wrap sentences", evidence),
    exported("Sources", lines("sources")),
  ];
  const filters = [filter("status", "Status", "Any status", ["confirmed", "suspected"], named)];
  return taskList(key, "mend", "tasks to mend", columns, filters);
}

export function unsolvedList(key) {
  return taskList(key, "unsolved", "unsolved tasks", [
    sortable("Agents", "agents", "number"),
    column("What the failures share", "shared_failure", "wrap sentences"),
  ]);
}
