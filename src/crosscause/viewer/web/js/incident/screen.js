// One incident: the diagnosis on top, the evidence in tabs, and the chosen record beside them.

import { imageUrl, load, loadRecord } from "viewer/data.js";
import { fill, h, reveal } from "viewer/dom.js";
import { compact } from "viewer/format.js";
import { citedBy, diagnosis, heading } from "viewer/incident/diagnosis.js";
import { details } from "viewer/incident/inspector.js";
import { TAB_OF_TYPE, tabsOf } from "viewer/incident/tabs.js";
import { go, remember } from "viewer/route.js";
import { button, colour, empty, later, sideways } from "viewer/widgets.js";

const LEAST_PIXELS_IN_VIEW = 260;
const isFarDown = (element) => element.getBoundingClientRect().top > innerHeight - LEAST_PIXELS_IN_VIEW;

class Incident {
  views = new Map();
  scrolled = new Map();
  tab = null;
  selected = null;
  latest = 0;

  /** `inRun` is {group, test}, if the case is one of a run's tests. */
  constructor(key, about, inRun) {
    Object.assign(this, { key, about, inRun, cited: citedBy(about.analysis), tabs: tabsOf(about) });
    this.tabButtons = this.tabs.map((tab) => this.tabButton(tab));
    this.tabList = h(".tabs", { role: "tablist", onkeydown: sideways((by) => this.walkTabs(by)) }, this.tabButtons);
    this.pane = h(".pane", { role: "tabpanel" });
    this.inspector = h("aside.inspector.closed", { "aria-label": "Details" });
  }

  path(...rest) {
    return ["cases", this.key, ...rest];
  }

  imageUrl(name) {
    return imageUrl(this.path("images", name));
  }

  colourOf(service) {
    const place = this.about.services.indexOf(service);
    return place < 0 ? "var(--browser)" : colour(place);
  }

  /** Views are kept, so that a tab is found as it was left. */
  tabButton(tab) {
    const size = tab.count?.(this.about);
    const open = () => go(this.path(), { tab: tab.name, ...this.views.get(tab)?.query });
    return button([tab.title, size > 0 && h("span.badge.count", compact(size))], open, { role: "tab" });
  }

  walkTabs(by) {
    const next = this.tabButtons.at((this.tabButtons.indexOf(document.activeElement) + by) % this.tabButtons.length);
    next.focus();
    next.click();
  }

  openTab(name) {
    const tab = this.tabs.find((other) => other.name === name) ?? this.tabs[0];
    if (!this.views.has(tab)) this.views.set(tab, tab.view(this));
    const view = this.views.get(tab);
    view.element.querySelectorAll(".retry").forEach((retry) => retry.click());
    if (this.tab === tab) return view;
    this.scrolled.set(this.tab, this.pane.scrollTop);
    this.tab = tab;
    fill(this.pane, view.element).scrollTop = this.scrolled.get(tab) ?? 0;
    const chosen = this.tabButtons[this.tabs.indexOf(tab)];
    for (const other of this.tabButtons) {
      Object.assign(other, { ariaSelected: other === chosen, tabIndex: other === chosen ? 0 : -1 });
    }
    this.tabList.scrollLeft = chosen.offsetLeft - (this.tabList.clientWidth - chosen.offsetWidth) / 2;
    return view;
  }

  /** `found` is the record's document, if that is at hand. */
  inspect(id, found) {
    this.selected = id;
    const close = button("×", () => this.closeInspector(), { class: "quiet close", "aria-label": "Close" });
    const content = later(async () => details(this, found ?? (await this.find(id))));
    fill(this.inspector, close, content).scrollTop = 0;
    this.markSelected();
  }

  /** It closes only where it covers the evidence, in a narrow window. */
  closeInspector() {
    this.inspector.classList.add("closed");
  }

  /** Show a record that the user chose where it stands. */
  select(id, found) {
    remember({ tab: this.tab.name, evidence: id });
    this.inspect(id, found);
    this.inspector.classList.remove("closed");
    // The details must be seen, and must not cover the row.
    const isBelowRows = this.inspector.offsetLeft === this.pane.offsetLeft;
    if (isBelowRows || isFarDown(this.inspector)) this.showEvidence();
    const row = this.markSelected();
    if (row) reveal(row, this.pane);
  }

  showEvidence() {
    this.inspector.parentElement.scrollIntoView({ block: "nearest" });
  }

  pick(record) {
    this.select(record.id, { record });
  }

  /** Returns the selected row, if it is on screen. */
  markSelected() {
    const rows = [...this.pane.querySelectorAll("[data-id]")];
    rows.forEach((row) => row.classList.toggle("selected", row.dataset.id === this.selected));
    return rows.findLast((row) => row.dataset.id === this.selected && !row.closest(".overview"));
  }

  async find(id) {
    const { steps, screenshots, page_spans, events } = this.about;
    const record = [...steps, ...screenshots, ...page_spans, ...events].find((other) => other.id === id);
    return record ? { record } : loadRecord(this.path(), id);
  }

  /** Follow a citation: open the place where its evidence stands, and select it there. */
  async jump(id, tab, query = {}) {
    const asked = ++this.latest;
    const found = await this.find(id).catch(() => null); // The inspector says why.
    if (asked !== this.latest) return;
    const onTimeline = this.about.requests.some((request) => request.id === found?.tree);
    const view = this.openTab(tab ?? (onTimeline ? "timeline" : TAB_OF_TYPE[found?.record.type]));
    await view.update?.(query);
    if (found && asked === this.latest) await view.locate?.(found);
    if (asked !== this.latest) return;
    this.showEvidence();
    this.select(id, found);
  }

  /** Until something is chosen, the inspector shows where the journey failed. */
  inspectFailure() {
    const { steps, screenshots } = this.about;
    const id = (steps.find((step) => step.status === "failed") ?? screenshots.at(-1))?.id ?? this.cited[0];
    this.selected = null;
    if (id) this.inspect(id);
    else fill(this.inspector, empty("Choose a row or a citation to see it in full."));
  }

  async update({ evidence, tab, ...query }) {
    if (evidence) return this.jump(evidence, tab, query);
    this.latest++;
    this.closeInspector();
    if (!tab || !this.selected) this.inspectFailure();
    const known = this.views.size;
    const view = this.openTab(tab);
    if (tab && isFarDown(this.pane)) this.showEvidence();
    await view.update?.(query);
    if (!tab || this.views.size > known) await view.begin?.();
    this.markSelected();
  }

  onkey(event) {
    if (event.key === "Escape") this.closeInspector();
    // With the focus nowhere, as at first, the arrows belong to the waterfall.
    else if (event.target === document.body) this.pane.querySelector(".waterfall")?.walk(event);
  }
}

/** Dragging it widens the inspector. */
function splitter() {
  const onpointerdown = (event) => event.target.setPointerCapture(event.pointerId);
  const onpointermove = ({ target, pointerId, clientX }) => {
    if (!target.hasPointerCapture(pointerId)) return;
    target.parentElement.style.setProperty("--inspector", `${innerWidth - clientX}px`);
  };
  return h(".splitter", { onpointerdown, onpointermove });
}

export async function incidentScreen([key], _, { test_run }) {
  const tests = test_run?.groups.flatMap((group) => group.tests.map((test) => ({ group, test })));
  const inRun = tests?.find(({ test }) => test.case === key);
  const incident = new Incident(key, await load(["cases", key]), inRun);
  const summary = h(".summary", heading(incident), diagnosis(incident));
  const evidence = h(".evidence", h(".browser", incident.tabList, incident.pane), splitter(), incident.inspector);
  return {
    title: incident.about.title ?? key,
    element: h(".incident", { class: incident.about.kind }, summary, evidence),
    update: (parameters) => incident.update(parameters),
    onkey: (event) => incident.onkey(event),
  };
}
