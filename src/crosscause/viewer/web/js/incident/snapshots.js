// The page's DOM after each step, with its iframes. It is shown as text and never rendered.

import { fill, h } from "viewer/dom.js";
import { remember } from "viewer/route.js";
import { block, choice, later, section } from "viewer/widgets.js";

const title = ({ id, step, format, url }) =>
  [id, step && `after step ${step}`, format, url].filter(Boolean).join(" · ");

function content({ format, content, frames }) {
  const text = (markup) => block(format === "html" ? markup.replaceAll("><", ">\n<") : markup);
  const frame = ({ url, content }, place) => section(`Frame ${place}${url ? `: ${url}` : ""}`, text(content));
  return h(".stack", frames.length ? section("The page", text(content)) : text(content), frames.map(frame));
}

export class SnapshotsView {
  query = {};
  body = h(".padded");

  constructor(incident) {
    this.incident = incident;
    const options = incident.about.dom.map((snapshot) => [snapshot.id, title(snapshot)]);
    this.chooser = choice("Snapshot", options, (snapshot) => {
      remember({ evidence: "", snapshot });
      this.update({ snapshot });
    });
    this.element = h(".", h(".toolbar.sticky", this.chooser), this.body);
  }

  /** Without a snapshot in the address, the last one is shown. */
  update(query) {
    const { dom } = this.incident.about;
    const { id } = dom.find((snapshot) => snapshot.id === query.snapshot) ?? dom.at(-1);
    this.query = query;
    if (id === this.shown) return;
    this.shown = this.chooser.value = id;
    fill(
      this.body,
      later(async () => content((await this.incident.find(id)).record)),
    );
  }

  locate({ record }) {
    if (record.type === "dom") this.update({ snapshot: record.id });
  }
}
