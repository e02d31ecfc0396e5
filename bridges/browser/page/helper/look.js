// One look at a frame, and what of it goes to Go.

import { reaches } from "./aim.js";
import { boxOf, frameOrigin, meet, nowhere, overlap, pointsIn, viewport } from "./boxes.js";
import { activeElement, askPage, elementAt, hears, holds, own, tidy } from "./dom.js";
import { listen } from "./events.js";
import { endRun, newFlow, newNode } from "./flow.js";
import { readMarkup } from "./markup.js";
import { announce, entries, entryOf, markDirty, memory, newID, noteMutations, observer, rootID } from "./memory.js";
import { computeName } from "./names.js";
import { squeeze } from "./nodes.js";
import { range, scrollOf } from "./paint.js";
import { commit, liveValue } from "./reuse.js";
import { beginWalk, enter, visit, walk } from "./walk.js";

const maxNodes = 200000;

/** Whether a layer lays a pseudo-element over its own content. @param {Layer} layer */
const isVeiled = (layer) => layer.veiled ??=
  ["::before", "::after"].some((which) => /absolute|fixed/.test(getComputedStyle(layer.entry.element, which).position));

/** A hit test is dear, so it is made only where a positioned element lies over a control. @param {boolean} all */
function markCovered(all) {
  for (const { seen: target, box } of walk.targets) {
    const [centre, ...others] = pointsIn(box);
    const [x, y] = centre;
    const { element } = target.entry;
    const under = walk.layers.some((layer) => layer.box.x0 <= x && x < layer.box.x1 && layer.box.y0 <= y && y < layer.box.y1 &&
      !holds(element, layer.entry.element) && (!holds(layer.entry.element, element) || isVeiled(layer)));
    if (all || (under && ![centre, others[4], others[7]].some((point) => reaches(target, elementAt(point))))) {
      target.node.state |= flag.covered;
    }
  }
}

/** The name of the button that Enter in a field presses. @param {Element} element */
function submitterOf(element) {
  if (!(element instanceof HTMLInputElement || element instanceof HTMLSelectElement) || !element.form) return undefined;
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  const buttons = /** @type {NodeListOf<HTMLInputElement>} */ (root.querySelectorAll("button, input[type=submit], input[type=image]"));
  const button = [...buttons].find(({ form, type }) => form === element.form && (type === "submit" || type === "image"));
  if (!button) return undefined;
  const entry = entryOf(button);
  const [name, text] = [computeName(entry, readMarkup(entry)), tidy(button.innerText)];
  return squeeze(name).includes(squeeze(text)) ? name : `${name} (${text})`;
}

/** @param {Element} top @param {Box} screen */
function visitDocument(top, screen) {
  const scroll = scrollOf(document.scrollingElement ?? top, viewport());
  const clip = { view: screen, reach: scroll?.reach ?? viewport() };
  const dark = `${getComputedStyle(top).colorScheme} ${document.querySelector("meta[name=color-scheme]")?.outerHTML}`.includes("dark");
  const place = {
    clip, absolute: clip, fixed: { view: screen, reach: viewport() }, disabled: false, inControl: false, pointer: false,
    background: dark || window !== window.top ? "?" : "rgb(255, 255, 255)",
  };
  // The root is not the <html> element, which may be replaced, or be hoisted away.
  const entry = { ...entryOf(top), id: rootID };
  const flow = newFlow(entry, true);
  visit(entryOf(top), flow, place, memory.allStale);
  endRun(flow);
  const root = newNode(rootID, "rootWebArea", overlap(screen, screen) ? viewport() : null);
  let children = flow.nodes.map((node) => node.id);
  const [only] = flow.nodes;
  if (flow.nodes.length === 1 && only.role === "genericContainer" && !only.fixed && !only.scroll && only.children && !only.actions) {
    walk.seen.delete(only.id);
    children = only.children;
  }
  if (document.readyState === "loading") root.state |= flag.busy;
  root.name = document.title || undefined;
  root.fixed = /** @type {Fixed} */ ({ url: location.href.slice(0, 8192) });
  root.scroll = scroll?.position;
  root.children = children;
  walk.seen.set(rootID, { node: root, entry, piece: null });
}

let version = 0;
/** @type {WeakRef<Element> | null} */
let lastActive = null;

/**
 * Returns the nodes that differ from those of the look that Go has.
 * @param {{version: number, origin: typeof walk.origin, view: Box, covered: boolean}} request
 */
export function look(request) {
  noteMutations(observer.takeRecords());
  if (!hears()) listen();
  if (!hears()) [memory.allStale, memory.mutations] = [true, memory.mutations + 1];
  enter(document);
  // Only the focused node says what Enter would press.
  const active = activeElement();
  for (const element of [active, lastActive?.deref()]) markDirty(element && entries.get(element));
  lastActive = active && new WeakRef(active);
  // What lies under the text may be found after it.
  for (let underlaid = !memory.underlaid; underlaid !== memory.underlaid; memory.allStale = true) {
    underlaid = memory.underlaid;
    beginWalk();
    walk.origin = request.origin;
    walk.screen = meet(viewport(), request.view);
    visitDocument(document.documentElement ?? document.createElement("html"), walk.screen);
  }
  range.selectNodeContents(document);
  markCovered(request.covered);

  const focused = active && walk.seen.get(entries.get(active)?.id ?? 0)?.node;
  if (focused) focused.submits = submitterOf(active);
  const changed = commit();
  const whole = request.version !== version++;
  if (memory.seen.size > maxNodes) throw new Error(`the page has ${memory.seen.size} elements, and the limit is ${maxNodes}`);
  const nodes = (whole ? Array.from(memory.seen.values(), ({ node }) => node) : changed).filter((node) => node.role !== "iframe");
  const frames = walk.frames.filter(({ node }) => walk.seen.has(node.id)).map(({ node, entry }) => ({
    node, origin: frameOrigin(entry.element), view: walk.targets.find((target) => target.seen.node === node)?.box ?? nowhere,
  }));
  for (const root of memory.roots) if (!root.isConnected) memory.roots.delete(root);
  for (const entry of memory.fields) if (!memory.seen.has(entry.id)) memory.fields.delete(entry);
  memory.scrollers = walk.scrollers;
  lastCircumstances = circumstances();
  const answer = {
    version, root: rootID, focus: focused?.id, size: memory.seen.size, nodes, frames, freed: memory.freed, listening: askPage("alive"),
  };
  Object.assign(memory, { freed: [], allStale: false, watched: true });
  return answer;
}

/** What a look depends on that neither a mutation nor the counters of style and layout tell of. */
export function circumstances() {
  const scrolled = memory.scrollers.map((element) => `${own(element, "scrollLeft")},${own(element, "scrollTop")}`);
  return `${location.href} ${document.readyState} ${scrollX},${scrollY} ${innerWidth},${innerHeight} ${scrolled}`;
}
let lastCircumstances = "";

/** Brings style and layout up to date, so that Go can read their counters. */
export function flush() {
  if (document.documentElement) boxOf(document.documentElement);
}

/**
 * Says whether all but style and layout is as a look found it. See stillness.go.
 * @param {number} since The version of that look.
 */
export function isStill(since) {
  noteMutations(observer.takeRecords());
  flush();
  if (since !== version || !memory.watched || memory.allStale || !hears() || circumstances() !== lastCircumstances) return false;
  if (activeElement() !== (lastActive?.deref() ?? null)) return false;
  for (const entry of memory.fields) if (entry.live !== null && entry.live !== liveValue(entry)) return false;
  return true;
}

/** Gives each element that a selector matches a node of its own, and returns their ids. @param {string} css */
export function query(css) {
  return [...new Set([document, ...memory.roots])].flatMap((root) => [...root.querySelectorAll(css)]).map((element) => {
    const entry = entryOf(element);
    if (!entry.pinned && memory.seen.get(entry.id)?.entry !== entry) {
      entry.pinned = true;
      markDirty(entry);
      announce();
    }
    return entry.id ||= newID(element);
  });
}
