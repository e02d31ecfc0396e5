// Names, after the W3C's accessible name computation.

import { attr, childrenOf, maxText, own, tidy } from "./dom.js";
import { pressedInputs, pressedRoles, readMarkup, silentTags } from "./markup.js";
import { entries, entryOf, memory } from "./memory.js";
import { hasBox, isPlain } from "./paint.js";

/** @type {Map<Document | ShadowRoot, Map<Element, HTMLLabelElement[]>>} */
export const labelIndex = new Map();

/** An element's own list of labels costs a search of the whole document. @param {Entry} entry */
export function labelsOf({ element, markup }) {
  const root = markup?.root ?? document;
  let index = labelIndex.get(root);
  if (!index) {
    labelIndex.set(root, index = new Map());
    for (const label of root.querySelectorAll("label")) {
      if (label.control) index.set(label.control, [...index.get(label.control) ?? [], label]);
    }
  }
  return index.get(element);
}

/** @param {Element} element @param {"::before" | "::after"} which */
export function generatedText(element, which) {
  const { content, display } = getComputedStyle(element, which);
  if (content.endsWith("-quote")) return content === "open-quote" ? "“" : content === "close-quote" ? "”" : "";
  if (!content.includes('"') || display === "none") return "";
  /** @type {string[]} */
  const parts = content.replace(/url\(".*?"\)/g, "").match(/"(?:[^"\\]|\\.)*"|\//g) ?? [];
  const text = parts.slice(parts.indexOf("/") + 1).map((part) => part.slice(1, -1))
    .join("").replace(/\\a ?/g, " ").replace(/\\(.)/g, "$1");
  return display === "inline" && !parts.includes("/") ? text : ` ${text} `;
}

/**
 * @param {Element} element
 * @param {Element} subject What is being named; it adds nothing to its own label.
 * @param {boolean} evenHidden
 * @param {boolean} follows Whether aria-labelledby still counts; it is followed only once.
 * @returns {string}
 */
function contentText(element, subject, evenHidden, follows = true) {
  const { visibility, textTransform } = getComputedStyle(element);
  let text = generatedText(element, "::before");
  for (const child of childrenOf(element)) {
    if (child instanceof Text && (evenHidden || visibility === "visible")) {
      text += textTransform === "uppercase" ? child.data.toUpperCase() : child.data;
    } else if (child instanceof Element && child !== subject && !silentTags.has(own(child, "localName"))) {
      const { display } = getComputedStyle(child);
      if (!evenHidden && (display === "none" || attr(child, "aria-hidden") === "true")) continue;
      if (/^(group|menu|tree|listbox)$/.test(attr(child, "role") ?? "")) continue;
      const given = (follows && referredText(child)) || (heldText(child) ?? givenName(child));
      const part = given || contentText(child, subject, evenHidden, follows) || attr(child, "title") || "";
      const joins = !given && !(child instanceof HTMLBRElement) && (display === "inline" || display === "contents");
      text += joins ? part : ` ${part} `;
    }
  }
  return text + generatedText(element, "::after");
}

/** What a field adds to a label that surrounds it. @param {Element} element */
function heldText(element) {
  if (element instanceof HTMLSelectElement) return element.selectedOptions[0]?.label || " ";
  if (element instanceof HTMLTextAreaElement || (element instanceof HTMLInputElement && !pressedInputs.has(element.type))) {
    const entry = entryOf(element);
    entry.markup ??= readMarkup(entry);
    return (!entry.secret && element.value) || " ";
  }
  return null;
}

/** The name that an element's own markup gives. @param {Element} element @returns {string} */
function givenName(element) {
  const label = attr(element, "aria-label")?.trim();
  if (label) return label;
  if (element instanceof HTMLInputElement) {
    const byDefault = { submit: "Submit", image: "Submit", reset: "Reset", file: "Choose File" }[element.type] ?? "";
    if (element.type === "image") return element.alt || element.value || element.title || byDefault;
    return (["button", "submit", "reset"].includes(element.type) && element.value) || byDefault;
  }
  if (element instanceof HTMLImageElement) return /^(none|presentation)$/.test(attr(element, "role") ?? "") ? "" : element.alt;
  return element instanceof SVGElement ? element.querySelector(":scope > title")?.textContent ?? "" : "";
}

/** The text of what an element's aria-labelledby names. @param {Element} element @returns {string} */
function referredText(element) {
  const ids = attr(element, "aria-labelledby");
  if (!ids) return "";
  const root = /** @type {Document | ShadowRoot} */ (own(element, "getRootNode").call(element));
  return tidy(ids.split(/\s+/).flatMap((id) => root.getElementById(id) ?? []).map((other) =>
    (other !== element && heldText(other)?.trim()) || givenName(other) || contentText(other, element, !isPlain(other), false)).join(" "));
}

/** @param {Entry} entry @param {Markup} markup */
export function computeName(entry, { tag, role, fixed }) {
  const { element } = entry;
  const caption = { fieldset: ":scope > legend", table: ":scope > caption", figure: ":scope > figcaption" }[tag];
  const labels = caption ? [...element.querySelectorAll(caption)] : labelsOf(entry) ?? [];
  return referredText(element) ||
    tidy(attr(element, "aria-label") ?? "") ||
    tidy(labels.filter(hasBox).map((label) => givenName(label) || contentText(label, element, false)).join(" ")) ||
    tidy(givenName(element)) ||
    (pressedRoles.has(role) ? tidy(contentText(element, element, false)) : "") ||
    tidy(attr(element, "title") || fixed?.placeholder || "");
}

/** The other elements that an element takes its name from. @param {Entry} entry @returns {Element[]} */
function sourcesOf(entry) {
  const { labelledBy, root } = /** @type {Markup} */ (entry.markup);
  const labels = labelsOf(entry) ?? noElements;
  return labelledBy ? [...labels, ...labelledBy.split(/\s+/).flatMap((id) => root.getElementById(id) ?? [])] : labels;
}
/** @type {Element[]} */
const noElements = [];

/** A mutation inside an element clears its name. This looks for one in its sources. @param {Entry} entry */
export function isNameCurrent(entry) {
  if (entry.namedAt === memory.mutations) return true;
  const sources = sourcesOf(entry);
  const same = sources.length === entry.sources.length && sources.every((source, i) => {
    const known = entries.get(source);
    return source === entry.sources[i] && known?.plain && known.touched <= entry.namedAt && isPlain(source);
  });
  if (same) entry.namedAt = memory.mutations;
  return same;
}

/** @param {Entry} entry @param {Markup} markup @param {string} visibleText */
export function nameOf(entry, markup, visibleText) {
  if (entry.name === null || entry.nameKey !== visibleText || !isNameCurrent(entry)) {
    entry.name = computeName(entry, markup).slice(0, maxText);
    entry.nameKey = visibleText;
    entry.namedAt = memory.mutations;
    entry.sources = sourcesOf(entry);
  }
  return entry.name;
}
