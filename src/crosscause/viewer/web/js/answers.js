// A label and its citations, as both the incident and the attempt show them.

import { h } from "viewer/dom.js";
import { plural } from "viewer/format.js";
import { href } from "viewer/route.js";
import { badge, cause, disclosure, facts, sourceBlock } from "viewer/widgets.js";

export function citations(caseKey, ids) {
  const link = (id) => h("a.citation", { href: href(["cases", caseKey], { evidence: id.trim().toLowerCase() }) }, id);
  return h("span.citations", ids.map(link));
}

export function foldedBlocks(blocks, noun) {
  return blocks.length > 0 && disclosure(plural(blocks.length, noun), () => blocks.map(sourceBlock));
}

function fault(item) {
  const others = item.alternatives.map(({ component, layer, type }) => `${component}/${layer}/${type}`);
  return h(
    ".fault",
    cause(item),
    item.description && h("p", item.description),
    others.length > 0 && h("p.dim", `Also accepted: ${others.join(", ")}`),
  );
}

export function labelFacts(label, ...more) {
  const { method, author, confirmed } = label.provenance;
  const some = (faults) => faults.length > 0 && faults.map(fault);
  return facts([
    ["Cause", label.healthy || label.verdict ? badge(label.verdict ?? "healthy") : some(label.causes)],
    ["Masked", some(label.masked)],
    ["Decoys", some(label.decoys)],
    ...more,
    ["Family", label.family && [label.family, ...label.mechanisms].join(" · ")],
    ["Established", [method, author && ` by ${author}`, !confirmed && ", not reviewed"]],
  ]);
}
