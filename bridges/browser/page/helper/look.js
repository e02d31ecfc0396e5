// One look at a frame, and what of it goes to Go.

import { reaches } from "./aim.js";
import { frameOrigin, meet, nowhere, overlap, pointsIn, viewport } from "./boxes.js";
import { activeElement, askPage, elementAt, hears, holds, tidy } from "./dom.js";
import { listen } from "./events.js";
import { endRun, newFlow, newNode } from "./flow.js";
import { readMarkup } from "./markup.js";
import { entries, entryOf, memory, newID, noteMutations, observer, rootID } from "./memory.js";
import { computeName } from "./names.js";
import { squeeze } from "./nodes.js";
import { range, scrollOf } from "./paint.js";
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

/** @param {number[] | undefined} a @param {number[] | undefined} b */
const sameList = (a, b) => a === b || (a !== undefined && b !== undefined && a.length === b.length && a.every((n, i) => n === b[i]));
/** @param {TreeNode} a @param {TreeNode} b */
const sameNode = (a, b) => a.state === b.state && a.name === b.name && a.value === b.value && a.role === b.role &&
  a.actions === b.actions && a.submits === b.submits && sameList(a.box, b.box) && sameList(a.children, b.children) &&
  sameList(a.scroll, b.scroll) && sameList(a.range, b.range) &&
  (a.fixed === b.fixed || JSON.stringify(a.fixed) === JSON.stringify(b.fixed));

/** @param {Element} top @param {Box} screen */
function visitDocument(top, screen) {
  const scroll = scrollOf(document.scrollingElement ?? top, viewport());
  const clip = { view: screen, reach: scroll?.reach ?? viewport() };
  const dark = getComputedStyle(top).colorScheme.includes("dark");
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

/**
 * Returns the nodes that differ from those of the look that Go has.
 * @param {{version: number, origin: typeof walk.origin, view: Box | null, covered: boolean}} request
 */
export function look(request) {
  noteMutations(observer.takeRecords());
  listen();
  if (!hears()) [memory.allStale, memory.mutations] = [true, memory.mutations + 1];
  beginWalk();
  walk.origin = request.origin;
  walk.screen = meet(viewport(), request.view ?? viewport());
  enter(document);
  visitDocument(document.documentElement ?? document.createElement("html"), walk.screen);
  range.selectNodeContents(document);
  if (walk.seen.size > maxNodes) throw new Error(`the page has ${walk.seen.size} elements, and the limit is ${maxNodes}`);
  markCovered(request.covered);

  const active = activeElement();
  const focused = active && walk.seen.get(entries.get(active)?.id ?? 0)?.node;
  if (focused) focused.submits = submitterOf(active);
  const nodes = [];
  const frames = [];
  for (const { node, entry } of walk.seen.values()) {
    const before = request.version === version ? memory.seen.get(node.id) : undefined;
    if (node.role === "iframe") {
      const view = walk.targets.find((target) => target.seen.node === node)?.box ?? nowhere;
      frames.push({ node, view, origin: frameOrigin(entry.element) });
    } else if (!before || !sameNode(before.node, node)) {
      nodes.push(node);
    }
  }
  const answer = { version: ++version, root: rootID, focus: focused?.id, nodes, frames, freed: memory.freed, listening: askPage("alive") };
  Object.assign(memory, { seen: walk.seen, roots: walk.roots, freed: [], allStale: false, watched: true });
  return answer;
}

/** Gives each element that a selector matches a node of its own, and returns their ids. @param {string} css */
export function query(css) {
  return [...new Set([document, ...memory.roots])].flatMap((root) => [...root.querySelectorAll(css)]).map((element) => {
    const entry = entryOf(element);
    entry.pinned ||= memory.seen.get(entry.id)?.entry !== entry;
    return entry.id ||= newID(element);
  });
}
