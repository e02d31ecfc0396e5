// Tells Go what a person does, while a recording runs. See witness.go.
//
// These listeners capture at the window and were added before the page ran, so the look that
// goes with a gesture shows the page as the person saw it, whatever the gesture then destroys.

import { at } from "./aim.js";
import { viewport } from "./boxes.js";
import { activeElement, attr, closedRoots, elementAt, holds, maxText, own, parentOf, setOf, tellGo } from "./dom.js";
import { hoverOver } from "./hover.js";
import { look } from "./look.js";
import { pickedInputs, pressedInputs, readMarkup } from "./markup.js";
import { entries, entryOf, memory, rootID } from "./memory.js";
import { editedText } from "./nodes.js";
import { walk } from "./walk.js";

/** A frame with more nodes than this sends none with a gesture, and Go uses its latest look. */
const maxWitnessed = 20000;
/** How far the pointer may stray, in pixels, between the two ends of a click. */
const maxStray = 10;
const steeringKeys = setOf("ArrowUp ArrowDown ArrowLeft ArrowRight");
const idleKeys = setOf("Shift Control Alt AltGraph Meta CapsLock NumLock Dead Process Unidentified");

let witnessing = false;
/** @type {{x: number, y: number, control: Element | null} | null} Where the main button went down. */
let pressedAt = null;
/** A click event that comes now follows from a gesture that was already told of. */
let explained = false;
/** @type {Element | null} The field whose look Go has, since the last gesture was typing in it. */
let typedIn = null;
/** @type {{field: Element, before: string} | null} A mask or an editor may take a key with no input event. */
let awaited = null;

/** @param {boolean} on */
export function witness(on) {
  witnessing = on;
  if (!on) pressedAt = typedIn = awaited = null;
}

/** @param {object} deed */
const tellDeed = (deed) => witnessing && tellGo({ deed });

/** The whole frame, and not what changed: Go's own look may be on its way. */
function lookNow() {
  if (memory.seen.size > maxWitnessed) return undefined;
  const answer = look({ version: -1, origin: walk.origin, view: viewport(), covered: false });
  memory.freed = answer.freed;
  return answer.size > maxWitnessed ? undefined : answer;
}

/** @param {Element | null} element */
function idAround(element) {
  for (; element; element = parentOf(element)) {
    const id = entries.get(element)?.id ?? 0;
    if (memory.seen.has(id)) return id;
  }
  return rootID;
}

/** An event from a closed shadow root names only its host. @param {Event} event */
function sourceOf(event) {
  const [first] = event.composedPath();
  return first instanceof Element && !closedRoots.has(first) ? first : activeElement();
}

/** @param {Element | null} element */
const takesText = (element) => element instanceof HTMLTextAreaElement ||
  (element instanceof HTMLInputElement ? !pressedInputs.has(element.type) : element instanceof HTMLElement && own(element, "isContentEditable"));
/** These are worked through a pop-up or a thumb, and only the outcome counts. @param {Element | null | undefined} element */
const isPicked = (element) => element instanceof HTMLSelectElement || element instanceof HTMLOptionElement ||
  (element instanceof HTMLInputElement && pickedInputs.has(element.type));
/** @param {Element} field */
const textIn = (field) => field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement ? field.value : editedText(field);

/** @param {Element} field @param {boolean} newLine Whether Enter made this edit. */
function tellText(field, newLine) {
  const sight = field === typedIn ? undefined : lookNow();
  [typedIn, awaited] = [field, null];
  const entry = entryOf(field);
  readMarkup(entry); // It decides what is secret, also where there was no look.
  const text = textIn(field);
  const secret = entry.secret && text !== "";
  tellDeed({ kind: "type", id: idAround(field), sight, newLine, secret, text: entry.secret ? "" : text.slice(0, maxText) });
}

function settleAwaited() {
  const last = awaited;
  awaited = null;
  if (last && textIn(last.field) !== last.before) tellText(last.field, false);
}

/** @param {Element | null} field */
function awaitEdit(field) {
  if (field && takesText(field)) awaited ??= { field, before: textIn(field) };
}

/** @param {Element | null} element @param {object} deed */
function tellOn(element, deed) {
  typedIn = null;
  const sight = lookNow();
  tellDeed({ ...deed, id: idAround(element), sight });
}

/** @param {PointerEvent} event */
function sawPress(event) {
  settleAwaited();
  [explained, pressedAt, typedIn] = [true, null, null];
  const [x, y] = [event.clientX, event.clientY];
  const hit = elementAt([x, y]);
  if (!hit || event.button > 2 || onScrollBar(hit, event)) return;
  const sight = lookNow();
  const { id } = at([x, y]);
  if (isPicked(memory.seen.get(id)?.entry.element)) return;
  const link = Element.prototype.closest.call(hit, "a[href]");
  const newTab = link && (event.ctrlKey || event.metaKey);
  if (!newTab && (event.ctrlKey || event.metaKey || event.altKey || event.shiftKey) && !takesText(hit)) {
    return void tellDeed({ kind: "chord" });
  }
  if (event.button === 0) pressedAt = { x, y, control: Element.prototype.closest.call(hit, "a[href], button, label, summary, [role=button]") };
  tellDeed({ kind: "down", id, sight, text: newTab ? "middle" : ["left", "middle", "right"][event.button], over: hoverOver(hit) });
}

/** @param {Element} hit @param {PointerEvent} event */
function onScrollBar(hit, event) {
  const [width, height] = [own(hit, "clientWidth"), own(hit, "clientHeight")];
  const [x, y] = hit === document.documentElement ? [event.clientX, event.clientY] : [event.offsetX, event.offsetY];
  return (own(hit, "scrollHeight") > height && width > 0 && x >= width) || (own(hit, "scrollWidth") > width && height > 0 && y >= height);
}

/** @param {PointerEvent} event */
function sawRelease(event) {
  const from = pressedAt;
  pressedAt = null;
  const [x, y] = [event.clientX, event.clientY];
  const strayed = from && Math.hypot(x - from.x, y - from.y) > maxStray && !(from.control && holds(from.control, elementAt([x, y])));
  const selecting = strayed && (String(getSelection()) !== "" || takesText(elementAt([from.x, from.y])));
  tellDeed({ kind: selecting ? "undo" : strayed ? "drag" : "up" });
}

/** @param {"drag" | "undo"} kind */
function abandonPress(kind) {
  if (pressedAt) tellDeed({ kind });
  pressedAt = null;
}

/** The browser's own menu is no part of the page. @param {Event} event */
function sawMenu(event) {
  setTimeout(() => tellDeed({ kind: event.defaultPrevented ? "menu" : "undo" }));
}

/** A click with no pointer, as from an access key or the arrows in a group of radio buttons. @param {Event} event */
function sawClick(event) {
  if (!explained) tellOn(sourceOf(event), { kind: "click", text: "left" });
  explained = true;
}

/** Whether a key is a step of its own, and not a part of typing, choosing or scrolling. @param {KeyboardEvent} event @param {Element | null} on */
function isCommand({ key }, on) {
  const nowhereInParticular = !on || on === document.body;
  if (key === "Escape" || key === "Enter") return !(on instanceof HTMLSelectElement);
  if (key === "Tab") return on !== null && on === typedIn;
  if (nowhereInParticular || isPicked(on)) return false;
  if (!takesText(on)) return key === " " || (steeringKeys.has(key) && !(on instanceof HTMLInputElement));
  return (key === "ArrowDown" || key === "ArrowUp") && on instanceof HTMLInputElement && !on.list && on.type !== "number";
}

/** @param {KeyboardEvent} event */
function sawKey(event) {
  if (event.isComposing || idleKeys.has(event.key)) return;
  settleAwaited();
  const on = activeElement();
  explained = isCommand(event, on);
  if (explained) {
    const held = [event.ctrlKey && "Control+", event.altKey && "Alt+", event.shiftKey && "Shift+", event.metaKey && "Meta+"];
    tellOn(on === document.body ? null : on, { kind: "key", text: held.filter(Boolean).join("") + (event.key === " " ? "Space" : event.key) });
  } else if (takesText(on)) {
    awaitEdit(on);
  } else if (!isPicked(on) && event.key !== "Tab") {
    // Which key it was is not told: a page may gather a PIN this way.
    const bare = event.key.length === 1 && event.key !== " " && !event.ctrlKey && !event.metaKey && !event.altKey;
    setTimeout(() => (bare || event.defaultPrevented) && tellDeed({ kind: "shortcut" }));
  }
}

/** @param {Event} event */
function sawEdit(event) {
  awaitEdit(activeElement());
  if (event.type !== "beforeinput" || !awaited) return;
  setTimeout(settleAwaited);
}

/** @param {Event} event */
function sawInput(event) {
  const field = sourceOf(event);
  if (field instanceof HTMLSelectElement) {
    tellOn(field, { kind: "select", options: Array.from(field.selectedOptions, (option) => attr(option, "aria-label") || option.label) });
  } else if (field instanceof HTMLInputElement && field.type === "file") {
    tellDeed({ kind: "files" });
  } else if (field && takesText(field)) {
    tellText(field, event instanceof InputEvent && /^insert(LineBreak|Paragraph)$/.test(event.inputType));
  }
}

export function listenAsWitness() {
  if (witnessListeners.length === 0) {
    for (const [type, handle] of Object.entries({
      pointerdown: sawPress, pointerup: sawRelease, contextmenu: sawMenu, click: sawClick, keydown: sawKey, keyup: settleAwaited,
      beforeinput: sawEdit, paste: sawEdit, cut: sawEdit, input: sawInput, focusout: settleAwaited,
      dragstart: () => abandonPress("drag"), pointercancel: () => abandonPress("undo"), dblclick: () => tellDeed({ kind: "double" }),
    })) {
      witnessListeners.push([type, (event) => witnessing && event.isTrusted && Reflect.apply(handle, null, [event])]);
    }
  }
  for (const [type, listener] of witnessListeners) addEventListener(type, listener, { capture: true, passive: true });
}
/** @type {[string, (event: Event) => void][]} They are kept, so that adding them again does nothing. */
const witnessListeners = [];
