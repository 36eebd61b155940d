// An audit, for its maintainer. The figures follow the labels while the page is open.

import { agreement, headlines, stages, tiersByAgent } from "viewer/audit/figures.js";
import { mendList, unsolvedList, verdictList } from "viewer/audit/lists.js";
import { load, settings } from "viewer/data.js";
import { fill, h } from "viewer/dom.js";
import { count, plural } from "viewer/format.js";
import { currentRoute, go, href } from "viewer/route.js";
import { button, disclosure, paragraphs } from "viewer/widgets.js";

const REFRESH_MS = 3000;
const TABS = [
  { name: "runs", title: "Verdicts", list: verdictList },
  { name: "mend", title: "Tasks to mend", list: mendList },
  { name: "unsolved", title: "Failed by every agent", list: unsolvedList },
  { name: "stages", title: "Stages", draw: stages },
  { name: "tiers", title: "Tiers by agent", draw: (_, overview) => tiersByAgent(overview) },
  { name: "agreement", title: "Agreement", draw: (_, overview) => agreement(overview) },
];

class AuditScreen {
  head = h(".stack");
  tabs = h(".tabs", { role: "tablist" });
  panel = h(".", { role: "tabpanel" });
  element = h(".sheet.audit", this.head, h(".card.flush", this.tabs, this.panel));

  constructor(key, overview, queue) {
    Object.assign(this, { key, overview, queue });
    if (settings.served) this.timer = setInterval(() => this.refresh(), REFRESH_MS);
  }

  async refresh() {
    if (!this.element.isConnected) return clearInterval(this.timer);
    if (document.hidden) return;
    const path = ["audits", this.key];
    const latest = await load([...path, "version"]).catch(() => this.overview);
    if (latest.version === this.overview.version) return;
    this.overview = await load(path);
    this.drawHead();
    if (this.list) await this.list.show(this.list.query);
    else await this.update(currentRoute().parameters);
  }

  async update({ tab: name, ...query }) {
    this.tab = TABS.find((tab) => tab.name === name) ?? TABS[0];
    this.drawHead();
    this.list = this.tab.list?.(this.key, this.overview);
    fill(this.panel, this.list?.element ?? this.tab.draw(this.key, this.overview));
    await this.list?.update(query);
  }

  drawHead() {
    const { summary, warnings, counts } = this.overview;
    const sizes = [plural(summary.runs, "run"), plural(summary.by_agent.length, "agent")];
    if (summary.unscored) sizes.push(`${count(summary.unscored)} unscored`);
    if (summary.skipped) sizes.push(`${count(summary.skipped)} skipped`);
    const reviewers = this.queue && settings.reviewers + href(["queues", this.queue]);
    const about = "It opens only the blind queue. Give it to people who have not seen this page.";
    fill(
      this.head,
      h(
        ".title",
        h("h1", `Audit: ${this.key}`),
        h("span.dim", sizes.join(", ")),
        reviewers && h("a.where", { href: reviewers, title: about }, "Address for reviewers"),
      ),
      h(".headlines", headlines(summary)),
      warnings.length > 0 && disclosure(plural(warnings.length, "warning"), () => paragraphs(warnings)),
    );
    const tabButton = (tab) =>
      button(
        [tab.title, tab.name in counts && h("span.badge.count", count(counts[tab.name]))],
        () => go(["audits", this.key], { tab: tab.name }),
        { role: "tab", "aria-selected": String(tab === this.tab) },
      );
    const hadFocus = this.tabs.contains(document.activeElement);
    fill(this.tabs, TABS.map(tabButton));
    if (hadFocus) this.tabs.querySelector("[aria-selected=true]").focus();
  }
}

export async function auditScreen([key]) {
  const [overview, index] = await Promise.all([load(["audits", key]), load(["index"])]);
  const screen = new AuditScreen(key, overview, settings.served && index.audits_in_review[key]);
  return { title: `Audit: ${key}`, element: screen.element, update: (parameters) => screen.update(parameters) };
}
