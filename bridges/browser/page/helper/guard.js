// Guards a gesture.
//
// The page can change between a hit test and the input that follows it. So the
// test is made again on the event itself, before the page hears of it.

import { aim, controlBetween, coverOf, find, reaches } from "./aim.js";
import { activeElement, askPage, elementAt, hears, holds, tellGo } from "./dom.js";
import { circumstances } from "./look.js";

/** @type {{target: Seen | undefined, keys: boolean, until: number, blocked: boolean} | null} */
let guard = null;
/** @type {{gesture: number, animations: Set<Animation>, circumstances: string} | null} How things stood before the gesture. */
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
 * @param {number} span In ms. Should Go never call again, a person at a visible browser gets it back.
 */
export function arm(input, id, span = 30000) {
  guard = input ? { target: id ? find(id) : undefined, keys: input === "keys", until: performance.now() + span, blocked: false } : null;
}

/**
 * Arms the guard, and notes that what happens from now on is a gesture's doing.
 * @param {number} gesture Its number. @param {"" | "pointer" | "keys"} input @param {number} id @param {number} [span]
 * @returns {boolean} Whether this frame will tell where the pointer lands.
 */
export function begin(gesture, input, id, span) {
  arm(input, id, span);
  if (outset?.gesture !== gesture) {
    outset = { gesture, animations: new Set(document.getAnimations()), circumstances: circumstances() };
    askPage("record");
  }
  return hears();
}

/** Saves a click a round trip. @param {number} id @param {number} gesture */
export function aimAndArm(id, gesture) {
  const found = aim(id, false);
  return { ...found, armed: found.points.length > 0 && begin(gesture, "pointer", found.id, 3000) };
}
