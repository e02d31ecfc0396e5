// What is done to an element directly, and not through input events.

import { find } from "./aim.js";
import { activeElement, holds, own } from "./dom.js";
import { pickedInputs } from "./markup.js";
import { rootID } from "./memory.js";
import { editedText } from "./nodes.js";

/** Gives a node the keyboard, and says whether it kept it. @param {number} id */
export function focus(id) {
  const { element } = find(id).entry;
  own(/** @type {HTMLElement} */ (element), "focus").call(element);
  return holds(element, activeElement());
}

/** @param {Element} element */
function announceInput(element) {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

/**
 * Sets a date, colour or range, which take keys only in the order of the user's locale, or not at all.
 * @param {number} id @param {string} text
 * @returns {{picked: boolean, wants?: string}} With wants, the text does not fit.
 */
export function pick(id, text) {
  const { element } = find(id).entry;
  if (!(element instanceof HTMLInputElement) || !pickedInputs.has(element.type)) return { picked: false };
  const trial = /** @type {HTMLInputElement} */ (element.cloneNode());
  trial.value = text;
  const fits = element.type === "range" ? text !== "" && Number(text) === trial.valueAsNumber
    : element.type === "color" ? trial.value === text.toLowerCase() : trial.value !== "" || text === "";
  if (!fits) {
    const forms = { date: "2030-12-31", time: "23:59", "datetime-local": "2030-12-31T23:59", month: "2030-12", week: "2030-W52", color: "#ff8800" };
    const form = Reflect.get(forms, element.type);
    return {
      picked: true,
      wants: form ? `a value such as ${form}` : `a number from ${element.min || 0} to ${element.max || 100} in steps of ${element.step || 1}`,
    };
  }
  element.focus();
  element.value = text;
  announceInput(element);
  return { picked: true };
}

/** @param {number} id @param {number[]} options */
export function choose(id, options) {
  const select = find(id).entry.element;
  const chosen = options.map((option) => find(option).entry.element);
  if (!(select instanceof HTMLSelectElement)) return false;
  select.focus();
  for (const option of select.options) option.selected = chosen.includes(option);
  announceInput(select);
  return true;
}

/** @param {number} id */
export function held(id) {
  const { element } = find(id).entry;
  return "value" in element && typeof element.value === "string" ? element.value : editedText(element);
}

/** @param {number} id */
export function takesFiles(id) {
  const { element } = find(id).entry;
  return element instanceof HTMLInputElement && element.type === "file" ? element.multiple ? "many" : "one" : "";
}

/** @param {number} id @param {number} left @param {number} top */
export function scrollBy(id, left, top) {
  const area = id === rootID ? document.scrollingElement ?? document.documentElement : find(id).entry.element;
  Element.prototype.scrollBy.bind(area)({ left, top, behavior: "instant" });
}

/** @param {number} id @param {boolean} on */
export async function fullscreen(id, on) {
  if (on) await Element.prototype.requestFullscreen.call(find(id || rootID).entry.element);
  else if (document.fullscreenElement) await document.exitFullscreen();
}
