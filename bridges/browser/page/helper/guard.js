// Guards a gesture.
//
// The page can change between a hit test and the input that follows it. So the
// test is made again on the event itself, before the page hears of it.

import { controlBetween, coverOf, find, reaches } from "./aim.js";
import { activeElement, askPage, elementAt, hears, holds, tellGo } from "./dom.js";
import { circumstances } from "./look.js";

/** @type {{target: Seen | undefined, keys: boolean, until: number, blocked: boolean} | null} */
let guard = null;
/** @type {{animations: Set<Animation>, circumstances: string} | null} How things stood before the gesture. */
export let outset = null;

/** @param {Event} event */
export function vet(event) {
  if (!guard || !event.isTrusted || guard.keys === event instanceof MouseEvent || performance.now() > guard.until) return;
  const { target } = guard;
  if (event instanceof PointerEvent && event.type === "pointerdown") {
    const hit = elementAt([event.clientX, event.clientY]);
    const control = target && hit && holds(target.entry.element, hit) && controlBetween(hit, target.entry.element);
    guard.blocked = !target || !reaches(target, hit) || Boolean(control);
    tellGo({ landed: !guard.blocked, cover: guard.blocked && target && hit ? coverOf(hit, target.entry.element) : undefined });
  } else if (guard.keys) {
    guard.blocked = !target || !holds(target.entry.element, activeElement());
  }
  if (guard.blocked) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

/**
 * Keeps a kind of input from all but one node; 0 is none in this frame.
 * @param {"" | "pointer" | "keys"} input @param {number} id
 */
export function arm(input, id) {
  // Should Go never call again, a person at a visible browser gets it back.
  guard = input ? { target: id ? find(id) : undefined, keys: input === "keys", until: performance.now() + 30000, blocked: false } : null;
}

/**
 * Arms the guard, and notes that what happens from now on is a gesture's doing.
 * @param {"" | "pointer" | "keys"} input @param {number} id
 * @returns {boolean} Whether this frame will tell where the pointer lands.
 */
export function begin(input, id) {
  arm(input, id);
  outset ??= { animations: new Set(document.getAnimations()), circumstances: circumstances() };
  askPage("record");
  return hears();
}

export function end() {
  guard = outset = null;
  window.dispatchEvent(new Event(token + "record"));
}
