// Fills a node in, once its children are known.

import { attr, matches, maxText, tidy } from "./dom.js";
import { newNode } from "./flow.js";
import { cellRoles, clicks, opaqueTags, pressedRoles, rangeRoles, rememberPassword, sets, textRoles } from "./markup.js";
import { entryOf, newID } from "./memory.js";
import { nameOf } from "./names.js";
import { isPlain } from "./paint.js";
import { seenOf, walk } from "./walk.js";

/** @param {TreeNode[]} nodes @returns {string} */
const textOf = (nodes) => nodes.length === 1 && !nodes[0].children ? nodes[0].name ?? "" : nodes.map((node, i) =>
  (i === 0 ? "" : node.state & flag.inline ? " " : "\n") + (node.children ? textOf(nodesOf(node.children)) : node.name ?? "")).join("");
/** @param {number[]} list */
const nodesOf = (list) => list.flatMap((id) => seenOf(id)?.node ?? []);
/** @param {TreeNode} node @returns {boolean} */
const isDecor = (node) => node.actions === 0 && !node.scroll &&
  (node.role === "label" || node.role === "image" || node.role === "genericContainer") &&
  !seenOf(node.id)?.entry.pinned && (!node.children || nodesOf(node.children).every(isDecor));
/** @param {string} text */
export const squeeze = (text) => text.replace(/\s+/g, "").toLowerCase();

/** @param {Element} element */
function tooltipIn(element) {
  const icon = Element.prototype.querySelector.call(element, "[title]");
  return icon && isPlain(icon) ? tidy(attr(icon, "title") ?? "") : "";
}

/** @param {TreeNode} node */
function forget(node) {
  if (node.children) nodesOf(node.children).forEach(forget);
  walk.seen.delete(node.id);
}

/**
 * Gives a node its name, value and children. It returns null for one that says nothing.
 * @param {TreeNode} node @param {Entry} entry @param {Markup} markup @param {TreeNode[]} children
 */
export function complete(node, entry, markup, children) {
  const { role } = markup;
  const pressed = pressedRoles.has(role);
  const onlyText = children.length === 1 && children[0].role === "label" && !children[0].fixed &&
    walk.seen.get(children[0].id)?.piece !== null;
  const text = onlyText || pressed || role === "heading" || role === "comboBox" ? textOf(children) : "";
  const named = markup.labelled || markup.actions !== 0 || (role !== "" && !textRoles.has(role) && role !== "row" &&
    role !== "listItem" && role !== "paragraph");
  let name = named ? nameOf(entry, markup, pressed ? text : "") : "";
  if (role === "" && onlyText && !name) {
    if (node.actions === 0 && !node.scroll) node.role = "label";
    name = text;
  } else if (textRoles.has(role) && text && attr(entry.element, "aria-label") === null) {
    name = onlyText ? text : tidy(text);
  }
  // An icon with a listener is known by its tooltip.
  if (role === "" && node.actions & clicks && !name && children.length === 0) name = tooltipIn(entry.element);
  const saysName = children.length > 0 &&
    ((onlyText && name === text) || (pressed && children.every(isDecor) && name.toLowerCase().includes(tidy(text).toLowerCase())));
  if (saysName || markup.editor) {
    children.forEach(forget);
    children = [];
  }
  if (markup.actions !== 0 || rangeRoles.has(role)) children = readValue(node, entry, markup, text) ?? children;
  node.name = name || undefined;
  node.fixed = markup.fixed;
  node.children = children.length > 0 ? children.map((child) => child.id) : undefined;
  const holdsPlace = cellRoles.has(role) || (opaqueTags.has(markup.tag) && role !== "image") || rangeRoles.has(role);
  return node.name || node.children || node.actions || node.fixed?.author || entry.pinned || holdsPlace ? node : null;
}

/**
 * Reads what a script can change without a mutation. It returns a select's options.
 * @param {TreeNode} node @param {Entry} entry @param {Markup} markup @param {string} text
 */
function readValue(node, entry, markup, text) {
  const { element } = entry;
  let value = "";
  if (markup.tag === "select") {
    const select = /** @type {HTMLSelectElement} */ (element);
    node.value = Array.from(select.selectedOptions, (option) => option.label).join(", ") || undefined;
    return Array.from(select.options).filter((option) => !option.hidden).map((option) => optionNode(option, entry, node));
  } else if (markup.tag === "input" || markup.tag === "textarea") {
    const input = /** @type {HTMLInputElement} */ (element);
    if (input.type === "checkbox" || input.type === "radio") {
      node.state &= ~(flag.checked | flag.unchecked | flag.mixed);
      node.state |= input.indeterminate ? flag.mixed : input.checked ? flag.checked : flag.unchecked;
    } else if (input.type === "file") {
      value = Array.from(input.files ?? [], (file) => file.name).join(", ");
    } else if (entry.secret) {
      if (input.value !== "") node.state |= flag.filled;
      if (input.value.length > 3) rememberPassword(`=${input.value}`);
    } else if (markup.actions & sets) {
      value = input.value;
      if (input.type === "range") node.range = [Number(input.min) || 0, Number(input.max || 100) || 0, input.valueAsNumber];
    }
    if (node.box && matches.call(input, ":is(:user-invalid)")) node.state |= flag.invalid;
  } else if (element instanceof HTMLProgressElement || element instanceof HTMLMeterElement) {
    node.range = ["min" in element ? element.min : 0, element.max, element.value];
    value = String(element.value);
  } else if (rangeRoles.has(markup.role) && attr(element, "aria-valuenow")) {
    node.range = [["min", 0], ["max", 100], ["now", 0]].map(([key, usual]) => Number(attr(element, `aria-value${key}`) ?? usual) || 0);
    value = attr(element, "aria-valuetext") ?? String(node.range[2]);
  } else if (markup.editor) {
    value = editedText(element);
  } else if (markup.role === "comboBox") {
    value = text;
  }
  node.value = value.slice(0, maxText) || undefined;
  return null;
}

/** What a rich editor holds. An empty one may hold a placeholder, and a character to put the caret by. @param {Element} editor */
export function editedText(editor) {
  // The whole's innerText puts an empty line between paragraphs.
  const blocks = [...editor.childNodes].every((child) => child instanceof HTMLParagraphElement) ? [...editor.children] : [editor];
  const text = blocks.map((block) => /** @type {HTMLElement} */ (block).innerText.replaceAll("\ufeff", "").replace(/\n+$/, "")).join("\n");
  const fixed = editor.querySelector("[contenteditable=false]");
  return fixed && getComputedStyle(fixed).position === "absolute" && tidy(text) === tidy(fixed.textContent ?? "") ? "" : text;
}

/** @param {HTMLOptionElement} option @param {Entry} owner @param {TreeNode} select */
function optionNode(option, owner, select) {
  const entry = entryOf(option);
  const node = newNode(entry.id ||= newID(option), select.role === "listBox" ? "listBoxOption" : "menuListOption", null);
  node.state = (select.state & flag.offscreen) | (option.selected ? flag.selected : 0) | (option.matches(":disabled") ? flag.disabled : 0);
  node.name = attr(option, "aria-label") || option.label || undefined;
  node.value = option.value === option.label ? undefined : option.value;
  entry.parent = owner;
  entry.stands = node.id;
  walk.seen.set(node.id, { node, entry, piece: null });
  return node;
}
