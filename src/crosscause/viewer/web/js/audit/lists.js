// The audit's three lists: verdicts, tasks to mend, and tasks that no agent solves.

import { h } from "viewer/dom.js";
import { labelBadge, named, runHref, suspicionBar, verdictBadge, verdictName } from "viewer/audit/common.js";
import { PagedList } from "viewer/list.js";
import { field } from "viewer/table.js";
import { anyOf } from "viewer/widgets.js";

const EVIDENCE_SHOWN = 3;

const joined = (title, name) => ({ title, value: (row) => row[name].join("\n"), hidden: true });
const open = (address) => (location.hash = address);

export function verdictList(key, { filters }) {
  const address = (row, step = row.step) => runHref(key, row.id, { ...list.query, tab: "", offset: "", step });
  const finding = (row, [kind, step]) =>
    h("a.citation", { href: address(row, step ?? row.step), tabindex: -1 }, kind, step && ` @${step}`);
  const columns = [
    { ...field("Suspicion", "suspicion", "number"), sort: "suspicion", cell: suspicionBar },
    { ...field("Verdict", "verdict"), cell: (row) => verdictBadge(row.verdict) },
    { ...field("Benchmark", "benchmark"), hidden: true },
    { ...field("Task", "task_id"), sort: "task_id", cell: (row) => taskCell(row, address(row)), class: "wide" },
    { ...field("Agent", "agent", "agent"), sort: "agent" },
    {
      title: "Findings",
      value: (row) => Object.keys(row.kinds).join(", "),
      cell: (row) =>
        h(
          "span.citations",
          Object.entries(row.kinds).map((entry) => finding(row, entry)),
        ),
      class: "wrap",
    },
    joined("Details", "details"),
    { ...field("Label", "label"), sort: "label", cell: (row) => labelBadge(row.label) },
    { ...field("Labelled by", "labelled_by"), hidden: true },
  ];
  const filter = (name, label, all, text) => ({ name, label, options: anyOf(all, filters[name], text) });
  const list = new PagedList({
    path: ["audits", key, "runs"],
    noun: "runs",
    columns,
    filters: [
      filter("verdict", "Verdict", "Any verdict", verdictName),
      filter("benchmark", "Benchmark", "Any benchmark"),
      filter("agent", "Agent", "Any agent"),
      filter("kinds", "Finding", "Any finding"),
      filter("label", "Label", "Any label", named),
    ],
    onpick: (row) => open(address(row)),
  });
  return list;
}

function taskCell({ task_id, goal }, address) {
  return [h("a", { href: address, tabindex: -1, title: task_id }, task_id), goal && h("p.dim.text", goal)];
}

function taskList(key, name, noun, columns, filters) {
  const address = (row) => runHref(key, row.runs[0]);
  return new PagedList({
    path: ["audits", key, name],
    noun,
    columns: [
      { ...field("Benchmark", "benchmark"), hidden: true },
      { ...field("Task", "task_id", "wide task"), sort: "task_id", cell: (row) => taskCell(row, address(row)) },
      { ...field("Goal", "goal"), hidden: true },
      ...columns,
      joined("Runs", "runs"),
    ],
    filters,
    onpick: (row) => open(address(row)),
  });
}

export function mendList(key) {
  const status = (row) => h("span.badge", { class: row.status === "confirmed" && "warn" }, named(row.status));
  const problems = (row) =>
    h(
      "span.citations",
      row.problems.map((name) => h("code", name)),
    );
  const evidence = (row) => [
    row.evidence.slice(0, EVIDENCE_SHOWN).map((line) => h("p", line)),
    row.evidence.length > EVIDENCE_SHOWN && h("p.dim", `${row.evidence.length - EVIDENCE_SHOWN} more in the export`),
  ];
  const columns = [
    { ...field("Status", "status"), cell: status },
    { ...joined("Problems", "problems"), hidden: false, cell: problems, class: "problems" },
    { ...joined("Evidence", "evidence"), hidden: false, cell: evidence, class: "wrap sentences" },
    joined("Sources", "sources"),
  ];
  const options = anyOf("Any status", ["confirmed", "suspected"], named);
  return taskList(key, "mend", "tasks to mend", columns, [{ name: "status", label: "Status", options }]);
}

export function unsolvedList(key) {
  return taskList(key, "unsolved", "unsolved tasks", [
    { ...field("Agents", "agents", "number"), sort: "agents" },
    field("What the failures share", "shared_failure", "wrap sentences"),
  ]);
}
