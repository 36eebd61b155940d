// What differs from a passing run, with what the diagnosis cites on top.

import { citations } from "viewer/answers.js";
import { loadAll } from "viewer/data.js";
import { h } from "viewer/dom.js";
import { capital } from "viewer/format.js";
import { empty, later, prose, section } from "viewer/widgets.js";

export function differencesView(incident) {
  const isCited = (row) => row.evidence_ids.some((id) => incident.cited.includes(id));
  const line = (row) =>
    h(
      "li",
      { class: isCited(row) && "cited" },
      h("span.dim", capital(row.part)),
      h("span", prose(row.text), " ", citations(incident.key, row.evidence_ids)),
    );
  const part = (title, rows) => rows.length > 0 && section(title, h("ul.lines.ruled", rows.map(line)));
  const element = later(async () => {
    const rows = await loadAll(incident.path("differences"));
    if (!rows.length) return empty("Nothing differs from the passing run.");
    const [cited, others] = [rows.filter(isCited), rows.filter((row) => !isCited(row))];
    return h(
      ".padded",
      part("Differences from the passing run that the diagnosis cites", cited),
      part(cited.length ? "Other differences" : "Differences from the passing run", others),
    );
  });
  return { element };
}
