// Finds what the pointer must rest on for an element to be shown, as far as style sheets tell.

import { holds, matches, own, parentOf } from "./dom.js";
import { memory } from "./memory.js";

/** @param {CSSRuleList} rules @returns {Generator<CSSStyleRule>} */
function* revealingRules(rules) {
  for (const rule of rules) {
    if (!(rule instanceof CSSStyleRule)) {
      if (rule instanceof CSSGroupingRule) yield* revealingRules(rule.cssRules);
    } else if (rule.selectorText.includes(":hover") && (rule.style.display || rule.style.visibility || rule.style.opacity)) {
      yield rule;
    }
  }
}

/** @param {CSSStyleSheet} sheet */
function rulesOf(sheet) {
  try {
    return [...revealingRules(sheet.cssRules)];
  } catch {
    return []; // The sheet is from another origin.
  }
}

/** Returns the nodes whose hover shows an element, the outermost first. @param {Element} element */
export function hoverOver(element) {
  const root = /** @type {Document | ShadowRoot} */ (own(element, "getRootNode").call(element));
  const selectors = [...root.styleSheets, ...root.adoptedStyleSheets].flatMap(rulesOf).flatMap((rule) => rule.selectorText.split(","));
  /** @type {number[]} */
  const found = [];
  for (let shown = /** @type {Element | null} */ (element); shown; shown = parentOf(shown)) {
    for (const selector of selectors) {
      const [, hovered] = /^([^()]*:hover)[\s>]+[^()+~]+$/.exec(selector) ?? [];
      const holder = hovered && matches.call(shown, selector) && parentOf(shown)?.closest(hovered);
      // What is outside the part that opens is there all the time, and so can be found.
      const handle = holder && [...memory.seen.values()].find(({ node, entry }) =>
        node.name && holds(holder, entry.element) && !holds(/** @type {Element} */ (shown), entry.element));
      if (handle && !found.includes(handle.node.id)) found.unshift(handle.node.id);
    }
  }
  return found;
}
