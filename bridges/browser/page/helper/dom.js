// The flat tree, read in a way that is safe from forms whose fields are named "id" or "childNodes".

import { entries } from "./memory.js";

export const { getAttribute, getBoundingClientRect, getClientRects, matches, checkVisibility } = Element.prototype;

/**
 * @template {object} T
 * @template {keyof T} K
 * @param {T} object
 * @param {K} key
 * @returns {T[K]}
 */
export const own = (object, key) => /** @type {T[K]} */ (Reflect.get(Object.getPrototypeOf(object), key, object));
/** @param {Element} element @param {string} name */
export const attr = (element, name) => getAttribute.call(element, name);
/** @param {string} words */
export const setOf = (words) => new Set(words.split(" "));
export const maxText = 1 << 20;
/** @param {string} text */
export const tidy = (text) => text.replace(/\s+/g, " ").trim();

/** @param {string} question @param {EventTarget} [target] @param {boolean} [composed] */
export const askPage = (question, target = window, composed = false) =>
  !EventTarget.prototype.dispatchEvent.call(target, new Event(token + question, { cancelable: true, composed }));
/** A frame that may not run scripts calls no listener, timer or observer, even in this world. */
export const hears = () => askPage("hears");
/** @param {object} message */
export const tellGo = (message) => Reflect.get(globalThis, token + "tell")?.(JSON.stringify(message));

/** @type {WeakMap<Element, ShadowRoot>} */
export const closedRoots = new WeakMap();
/** @type {WeakSet<Element>} The elements that are known to have a shadow root. */
export const hosts = new WeakSet();
/** @param {Element} element */
export const shadowOf = (element) => own(element, "shadowRoot") ?? closedRoots.get(element) ?? null;

/** @param {Element} element @returns {Iterable<Node>} Its children in the flat tree. */
export function childrenOf(element) {
  const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  if (assigned.length > 0) return assigned;
  if (element instanceof HTMLDetailsElement && !element.open) return element.querySelectorAll(":scope > summary");
  return own(/** @type {Node} */ (shadowOf(element) ?? element), "childNodes");
}

/** @param {Element} element @returns {Element | null} */
export function parentOf(element) {
  const parent = own(element, "parentNode");
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  return (shadowOf(parent) && entries.get(element)?.parent?.element) || parent;
}

/** @param {Element} outer @param {Element | null} inner */
export function holds(outer, inner) {
  while (inner && inner !== outer) inner = parentOf(inner);
  return inner !== null;
}

export function activeElement() {
  let active = document.activeElement;
  for (let inner; active && (inner = shadowOf(active)?.activeElement);) active = inner;
  return active;
}

/** @param {Point} point */
export function elementAt([x, y]) {
  let hit = document.elementFromPoint(x, y);
  for (let root; hit && (root = shadowOf(hit));) {
    let inner = root.elementFromPoint(x, y);
    // Slotted text answers with its host, and not with what it is drawn in.
    if (inner === hit) inner = root.elementsFromPoint(x, y)[0];
    if (!inner || own(inner, "getRootNode").call(inner) !== root) break;
    hit = inner;
  }
  return hit;
}
