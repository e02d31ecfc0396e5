// Guards a gesture.
//
// The page can change between a hit test and the input that follows it. So the
// test is made again on the event itself, before the page hears of it.

import { aim, controlBetween, coverOf, find, reaches } from "./aim.js";
import { boxOf } from "./boxes.js";
import { activeElement, askPage, elementAt, hears, holds, tellGo } from "./dom.js";
import { circumstances } from "./look.js";
import { hasBox } from "./paint.js";

/** @type {Guard | null} */
let guard = null;
/** @type {{gesture: number, animations: Set<Animation>, circumstances: string} | null} How things stood before the gesture. */
export let outset = null;

/** @param {Seen | undefined} target @param {Element | null} hit */
const takes = (target, hit) => target !== undefined && reaches(target, hit) &&
  !(hit && holds(target.entry.element, hit) && controlBetween(hit, target.entry.element));

/** Whether the guarded element is still there, but not where it was pressed. */
export function hasMoved() {
  if (!guard?.target || !guard.pressed || !hasBox(guard.target.entry.element)) return false;
  const now = boxOf(guard.target.entry.element);
  return Math.abs(now.x0 - guard.pressed.x0) + Math.abs(now.y0 - guard.pressed.y0) > 3;
}

/** Tells Go of a press that landed, unless it knows. @param {object} [more] */
export function report(more) {
  if (guard?.owed) tellGo({ landed: true, ...more });
  if (guard) guard.owed = false;
}

/** @param {Guard} state @param {PointerEvent} event */
function vetPointer(state, event) {
  const { target } = state;
  const hit = elementAt([event.clientX, event.clientY]);
  if (event.type === "pointerdown") {
    state.blocked = !takes(target, hit);
    state.owed = !state.blocked;
    state.pressed = target && !state.blocked ? boxOf(target.entry.element) : null;
    if (state.blocked) tellGo({ landed: false, cover: target && hit ? coverOf(hit, target.entry.element) : undefined });
  } else if (state.pressed && takes(target, hit)) {
    report();
  } else if (state.pressed) {
    // The press changed the page. A menu that opened on it is in order, but no other control gets the release.
    const slipped = hasMoved();
    state.blocked = slipped || controlBetween(hit, document.documentElement) !== null;
    report({ slipped, parted: true });
  }
}

/** @param {Event} event */
export function vet(event) {
  if (!guard || !event.isTrusted || guard.keys === event instanceof MouseEvent || performance.now() > guard.until) return;
  if (guard.keys) guard.blocked = !guard.target || !holds(guard.target.entry.element, activeElement());
  else if (event instanceof PointerEvent && event.type.startsWith("pointer")) vetPointer(guard, event);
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
  report();
  const target = id ? find(id) : undefined;
  guard = input ? { target, keys: input === "keys", until: performance.now() + span, blocked: false, pressed: null, owed: false } : null;
}

/**
 * Arms the guard, and notes that what happens from now on is a gesture's doing.
 * @param {number} gesture Its number. @param {"" | "pointer" | "keys"} input @param {number} id @param {number} [span]
 * @returns Whether this frame will tell where the pointer lands, and whether a press takes the keyboard from another element.
 */
export function begin(gesture, input, id, span) {
  arm(input, id, span);
  if (outset?.gesture !== gesture) {
    outset = { gesture, animations: new Set(document.getAnimations()), circumstances: circumstances() };
    askPage("record");
  }
  const active = activeElement();
  return { tells: hears(), blurs: active !== null && active !== document.body && active !== guard?.target?.entry.element };
}

/** Saves a click a round trip. @param {number} id @param {number} gesture */
export function aimAndArm(id, gesture) {
  const found = aim(id, false);
  return { ...found, armed: found.points.length > 0 ? begin(gesture, "pointer", found.id, 3000) : undefined };
}
