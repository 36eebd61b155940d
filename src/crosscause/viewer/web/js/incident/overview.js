// The whole journey at a glance: screenshots, steps, requests and console errors. Dragging over it zooms the waterfall.

import { fill, h } from "viewer/dom.js";
import { Axis, placed, timed } from "viewer/incident/axis.js";
import { tone } from "viewer/widgets.js";

const MOST_THUMBNAILS = 14;
const MOST_BARS = 1500;

function thumbnails(incident, [from, to], jump) {
  // Of the screenshots that would cover each other, the last is kept. One without a time goes to the end.
  const shots = incident.about.screenshots.map((shot) => ({ ...shot, at: shot.at ?? to }));
  const slots = new Map(shots.map((shot) => [Math.floor(((shot.at - from) / (to - from)) * MOST_THUMBNAILS), shot]));
  return [...slots.values()].map((shot) => {
    const src = incident.imageUrl(shot.id);
    const attributes = { "data-id": shot.id, title: shot.caption, onclick: () => jump(shot.id) };
    return (
      src &&
      fill(placed("button.shot", shot, attributes), h("img", { src, alt: shot.caption || shot.id, draggable: "false" }))
    );
  });
}

/** `jump(id)` goes to a row, and `zoom(range)` shows a range of the waterfall. */
export function overview(incident, whole, { jump, zoom }) {
  const { steps, requests, complaints, screenshots } = incident.about;
  const element = h(".overview");
  const axis = new Axis(element, whole);
  const mark = (selector, row, attributes) =>
    placed(selector, row, { "data-id": row.id, onclick: () => jump(row.id), ...attributes });
  const stepBar = (step) => fill(mark(".step-bar", step, { class: step.status, title: step.title }), step.title);
  const failedFirst = requests.length > MOST_BARS ? requests.filter((request) => request.failed) : requests;
  const requestBar = (request, place) =>
    placed(".thread", request, { class: request.failed && "failed", style: { "--lane": place % 5 } });
  const dot = (message) => mark(".dot", message, { class: tone(message.level), title: message.text });
  const lanes = [
    screenshots.length > 0 && ["Screenshots", "shots", thumbnails(incident, whole, jump)],
    steps.some(timed) && ["Steps", "steps", steps.filter(timed).slice(0, MOST_BARS).map(stepBar)],
    ["Requests", "network", [failedFirst.slice(0, MOST_BARS).map(requestBar), complaints.map(dot)]],
  ].filter(Boolean);

  const window = h(".window");
  const tracks = h(
    ".tracks",
    axis.ruler,
    lanes.map(([, name, content]) => h(".lane", { class: name }, content)),
    window,
  );
  axis.ondrag(tracks, zoom);
  tracks.addEventListener("dblclick", () => zoom(whole));
  const names = lanes.map(([title, name]) => h(".lane", { class: name }, title));
  const showWindow = ([from, to]) =>
    fill(window, (from !== whole[0] || to !== whole[1]) && placed(".frame", { at: from, duration_ms: to - from }));
  return { element: fill(element, h(".lane-names", names), tracks), showWindow };
}
