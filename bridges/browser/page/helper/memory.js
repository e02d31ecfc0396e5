// What is remembered between looks.
//
// An element's style is read again when it has changed size or lies under a changed
// attribute, or is in view and has moved or changed colour. See also reuse.js.

import { nowhere } from "./boxes.js";
import { childrenOf, own, parentOf, tellGo } from "./dom.js";
import { silentTags } from "./markup.js";
import { generatedText, labelIndex } from "./names.js";

/** @type {WeakMap<Element, Entry>} */
export const entries = new WeakMap();
export const memory = {
  /** @type {Map<number, Seen>} The nodes of the latest look. */
  seen: new Map(),
  /** @type {Set<Document | ShadowRoot>} */
  roots: new Set(),
  /** @type {Set<Entry>} */
  fields: new Set(),
  /** @type {Element[]} */
  scrollers: [],
  /** @type {number[]} The ids of elements that were collected since then. */
  freed: [],
  /** @type {Set<string>} The ids, names and latest values of password fields, by which a stand-in is known. */
  passwords: new Set(),
  /** Something is laid under the page's text, so no background is known. */
  underlaid: false,
  mutations: 0,
  allStale: true,
  /** Go has looked, and there has been no change to tell it of. */
  watched: false,
};
const ids = new FinalizationRegistry((/** @type {number} */ id) => memory.freed.push(id));
export const rootID = 1;
let lastID = rootID;

/** @param {Element} owner */
export function newID(owner) {
  ids.register(owner, ++lastID);
  return lastID;
}

/** @param {Element} element @returns {Entry} */
export function entryOf(element) {
  let entry = entries.get(element);
  if (!entry) {
    entries.set(element, entry = {
      element, id: 0, parent: null, content: null, markup: null, paint: null, stale: true, plain: false, width: 0,
      height: 0, listens: false, secret: false, pinned: false, name: null, nameKey: "", runs: null, stands: 0,
      dirty: true, touched: 0, reusable: false, generated: "", wraps: null, style: null, tint: "", x: 0, y: 0, live: null, namedAt: 0, sources: [],
    });
  }
  return entry;
}

/** @param {Element} element @returns {(Entry | Piece)[]} */
export function readContent(element) {
  /** @type {(Entry | Piece)[]} */
  const content = [];
  for (const node of childrenOf(element)) {
    if (node instanceof Text) content.push({ node, text: "", blank: !/\S/.test(node.data), verbatim: false, box: nowhere });
    else if (node instanceof Element && !silentTags.has(own(node, "localName"))) content.push(entryOf(node));
  }
  return content;
}

/**
 * What a style sheet writes around an element's text, or into an empty one, less
 * bullets and the private characters of icon fonts.
 * @param {Element} element
 */
export function readGenerated(element) {
  return /** @type {const} */ (["::before", "::after"]).map((which) => generatedText(element, which))
    .map((text) => /[\p{L}\p{N}\p{Sc}%°+−-]/u.test(text) ? text : "");
}

/** @param {string} text @returns {Piece[]} */
export const generatedPieces = (text) => text ? [{ node: new Text(text), text: "", blank: false, verbatim: false, box: nowhere }] : [];

/** Makes the next look walk down to an element. @param {Entry | null | undefined} entry */
export function markDirty(entry) {
  for (; entry; entry = entry.parent) entry.dirty = true;
}

export function announce() {
  if (memory.watched) tellGo({ changed: true });
  memory.watched = false;
}

/** @param {MutationRecord[]} records */
export function noteMutations(records) {
  if (records.length === 0) return;
  memory.mutations++;
  labelIndex.clear();
  for (const { type, target, addedNodes, attributeName, oldValue } of records) {
    const holder = type === "characterData" ? target.parentNode : target;
    const element = holder instanceof ShadowRoot ? holder.host : holder;
    if (!(element instanceof Element)) continue;
    if (element instanceof HTMLStyleElement || element === document.head) memory.allStale = true;
    for (const added of addedNodes) {
      const moved = added instanceof Element && entries.get(added);
      if (moved) moved.stale = true;
    }
    if (attributeName === "type" && oldValue === "password") entryOf(element).secret = true;
    let entry = entries.get(element) ?? null;
    if (entry && type === "attributes") entry.stale = true;
    else if (entry) entry.content = null;
    // The walk never enters a select or what is hidden.
    for (let up = parentOf(element); !entry && up; up = parentOf(up)) entry = entries.get(up) ?? null;
    for (; entry && entry.touched !== memory.mutations; entry = entry.parent) {
      entry.touched = memory.mutations;
      entry.dirty = true;
      entry.name = null;
    }
  }
  announce();
}

export const observer = new MutationObserver(noteMutations);
export const everything = { subtree: true, childList: true, attributes: true, attributeOldValue: true, characterData: true };
