// One audited run: its steps, its findings, what people said of it, and the maintainer's own label.

import { labelBadge, named, runHref, suspicionBar, verdictBadge } from "viewer/audit/common.js";
import { load, loadAll, settings } from "viewer/data.js";
import { fill, h } from "viewer/dom.js";
import { spaced } from "viewer/format.js";
import { knownAuthor, nameForm, renameButton } from "viewer/review/author.js";
import { Frames } from "viewer/review/frames.js";
import { focusPage, handleKey, keyHelp } from "viewer/review/keys.js";
import { Label } from "viewer/review/label.js";
import { currentRoute, href, remember } from "viewer/route.js";
import { pagerAt, problem, prose, section } from "viewer/widgets.js";

const NOT_BLIND = "You can see the findings, so your label is not blind. It changes no rate and no kappa.";
const sameName = (one, other) => one.toLowerCase() === other.toLowerCase().replace(/\s+/g, " ");

// The list as it was when its first run was opened: labelling a run must not move it, or drop it from a filter.
let walked = {};
addEventListener("hashchange", () => currentRoute().path.length < 4 && (walked = {}));

async function idsInList(key, query, id) {
  const name = href([key], query);
  if (walked.name !== name || !walked.ids.includes(id)) {
    walked = { name, ids: (await loadAll(["audits", key, "runs"], query)).map((row) => row.id) };
  }
  return walked.ids;
}

class RunScreen {
  labelPlace = h(".stack.own-label");
  body = h(".review.with-aside");

  constructor(key, shown, query, ids) {
    Object.assign(this, { key, query, ids, ...shown });
    const notesOn = (number) => this.findingsAt(number).map((found) => h("p.notice.warn", this.describe(found)));
    const onshow = (step) => remember({ step: String(step) });
    this.frames = new Frames(["audits", key], this.item, { notesOn, onshow });
    if (this.problem) this.frames.element.append(problem(new Error(`The steps cannot be shown. ${this.problem}`)));
    const aside = h("aside.card.stack", this.findings(), this.othersLabels(), this.sameTask(), this.labelPlace);
    this.element = h(".sheet.roomy.audit", this.head(), fill(this.body, this.frames.element, aside));
    this.drawLabel();
  }

  findingsAt(number) {
    return this.run.findings.filter((found) => found.steps.includes(number));
  }

  describe({ kind, detail }) {
    return [h("strong", `${named(kind)}. `), detail];
  }

  head() {
    const { run, ids } = this;
    const place = ids.indexOf(run.id) + 1;
    const pager = pagerAt("run", place, ids.length, (by) => this.move(by));
    return h(
      ".title",
      h("a", { href: href(["audits", this.key], this.query) }, "‹ All verdicts"),
      h("h1", run.agent, run.attempt && h("span.dim", ` attempt ${run.attempt}`)),
      verdictBadge(run.verdict),
      suspicionBar(run),
      place > 0 && h("span.where", pager),
    );
  }

  findings() {
    const { findings, signals } = this.run;
    const line = (found) => {
      const link = found.step && h("a", { href: runHref(this.key, this.run.id, { ...this.query, step: found.step }) });
      return h("p", this.describe(found), " ", link && fill(link, `Step ${found.step}`));
    };
    return section(
      "Findings",
      findings.length ? findings.map(line) : h("p.dim", "None."),
      signals.length > 0 && h("p.dim", `The suspicion comes from: ${signals.map(spaced).join(", ")}.`),
    );
  }

  isOwn({ author, blind }) {
    return !blind && sameName(author, knownAuthor() ?? "");
  }

  othersLabels() {
    const { people, labelled_by, label } = this.run;
    const lines = people
      .filter((person) => !settings.served || !this.isOwn(person))
      .map(({ author, blind, verdict, category, note }) =>
        h(
          "p",
          labelBadge(verdict),
          ` ${author}${blind ? "" : " (not blind)"}`,
          category && `, ${spaced(category)}`,
          note && h("span.dim.text-as-written", `: ${note}`),
        ),
      );
    if (labelled_by === "judges") lines.push(h("p", labelBadge(label), " The judges agree"));
    return lines.length > 0 && section("Labels", lines);
  }

  sameTask() {
    const line = (row) => {
      const link = h("a", { href: runHref(this.key, row.id) }, row.agent, row.attempt && ` (${row.attempt})`);
      return h("p.tags", verdictBadge(row.verdict), link, labelBadge(row.label));
    };
    return this.same_task.length > 0 && section("Other runs of this task", h(".same-task", this.same_task.map(line)));
  }

  drawLabel() {
    const author = knownAuthor();
    if (!settings.served || this.run.verdict === "unscored") {
      const reason = settings.served ? "This run has no verdict to label." : "To label runs, use `crosscause view`.";
      return fill(this.labelPlace, h("p.dim", prose(reason)), keyHelp("runs"));
    }
    if (!author) {
      const onname = () => {
        this.drawLabel();
        focusPage();
      };
      return fill(this.labelPlace, nameForm("Label this run", NOT_BLIND, onname));
    }
    const own = this.run.people.find((person) => this.isOwn(person));
    const saved = own && { verdict: own.verdict, category: own.category ?? "", note: own.note ?? "" };
    this.label = new Label({ path: ["audits", this.key], author, item: this.item, saved });
    const form = this.label.draw(() => this.advance());
    const by = h("p.dim", `Labelling as ${author}. ${NOT_BLIND}`, renameButton());
    fill(this.labelPlace, form, by, keyHelp("runs", "next run"));
  }

  /** Until the next page is on screen, keys do nothing: one meant for it must not relabel this run. */
  async leaveFor(address) {
    this.body.inert = true;
    if ((await this.label?.flush()) ?? true) location.hash = address;
    else this.body.inert = false;
  }

  neighbour(by) {
    const id = this.ids[this.ids.indexOf(this.run.id) + by];
    return id && id !== this.run.id && runHref(this.key, id, this.query);
  }

  move(by) {
    if (this.neighbour(by)) this.leaveFor(this.neighbour(by));
  }

  advance() {
    if (this.label?.submit() ?? true) this.leaveFor(this.neighbour(1) || href(["audits", this.key], this.query));
  }
}

export async function auditedRunScreen([key, , id], { step, ...query }) {
  const [shown, ids] = await Promise.all([load(["audits", key, "runs", id]), idsInList(key, query, id)]);
  const screen = new RunScreen(key, shown, query, ids);
  return {
    title: shown.item.title,
    element: screen.element,
    update: (parameters) => screen.frames.showStep(Number(parameters.step ?? shown.run.step)),
    onkey: (event) => handleKey(event, screen),
  };
}
