// Spares the walk the parts of a page that are far out of view and have not changed.
//
// Style can change with no mutation, and so can a field. So even such a part has each
// of its elements asked whether it is still visible, and each field for its value.

import { boxOf, overlap } from "./boxes.js";
import { append, endRun, extend } from "./flow.js";
import { memory } from "./memory.js";
import { isNameCurrent } from "./names.js";
import { isInline, isPlain } from "./paint.js";
import { walk } from "./walk.js";

/** How far content may stick out of an element that is to be reused. */
const slack = 100;

/** @param {Box} inner @param {Box} outer @param {number} margin */
const isWithin = (inner, outer, margin) =>
  inner.x0 >= outer.x0 - margin && inner.y0 >= outer.y0 - margin && inner.x1 <= outer.x1 + margin && inner.y1 <= outer.y1 + margin;

/** @param {Box} box @param {Clip} clip */
function isFar(box, clip) {
  const { x0, y0, x1, y1 } = walk.screen;
  const near = x1 > x0 && y1 > y0 && box.x1 + slack > x0 && box.x0 - slack < x1 && box.y1 + slack > y0 && box.y0 - slack < y1;
  return !near && isWithin(box, clip.reach, 1);
}

/**
 * Whether an element's style must be read again, going by what is cheap to ask. It remembers the answers.
 * @param {Entry} entry @param {boolean} plain @param {Box} box @param {string | null} tint Null while it is out of view.
 */
export function hasShifted(entry, plain, box, tint) {
  const [width, height] = [box.x1 - box.x0, box.y1 - box.y0];
  const shifted = plain !== entry.plain || (!plain && width === 0) ||
    Math.abs(width - entry.width) > 0.1 || Math.abs(height - entry.height) > 0.1 ||
    (tint !== null && (tint !== entry.tint || box.x0 !== entry.x || box.y0 !== entry.y || entry.paint?.position !== "static" || entry.paint.gone));
  entry.plain = plain;
  entry.x = box.x0;
  entry.y = box.y0;
  entry.width = width;
  entry.height = height;
  entry.tint = tint ?? "";
  return shifted;
}

/** Notes whether what the walk just made of an element could stand next time. @param {Entry} entry @param {Box} box @param {Clip} clip @param {Flow} inner */
export function noteReusable(entry, box, clip, inner) {
  entry.reusable = isFar(box, clip) && isWithin(inner.extent, box, slack) && !inner.nodes.some((node) => node.box);
}

/** What a script can change in a field without a mutation. @param {Entry} entry */
export function liveValue({ element, markup }) {
  if (markup?.tag === "select") return Array.from(/** @type {HTMLSelectElement} */ (element).selectedOptions, (option) => option.index).join();
  const input = /** @type {HTMLInputElement} */ (element);
  return markup && markup.state & (flag.checked | flag.unchecked | flag.mixed) ? `${input.checked}${input.indeterminate}` : input.value;
}

/** @param {Entry} entry */
function isWrapper(entry) {
  return entry.wraps ??= entry.content?.some((item) => "element" in item && item.plain) === true &&
    entry.content.every((item) => "element" in item || item.blank);
}

/** @param {Entry} entry @returns {boolean} */
function isUnchanged(entry) {
  if (entry.live !== null && entry.live !== liveValue(entry)) return false;
  if (entry.name !== null && !isNameCurrent(entry)) return false;
  for (const item of entry.content ?? []) {
    if (!("element" in item)) continue;
    const { element, paint } = item;
    // A wrapper that was hidden would hide what it holds too.
    if (!paint || ((!item.plain || !isWrapper(item)) && isPlain(element) !== item.plain)) return false;
    const roams = paint.position === "absolute" || paint.position === "fixed" || paint.transformed;
    if (roams && overlap(boxOf(element), walk.screen)) return false;
    if ((item.live !== null || (!paint.gone && !paint.clear)) && !isUnchanged(item)) return false;
  }
  return true;
}

/**
 * Adds an element to a flow as the last look found it, if that still holds.
 * @param {Entry} entry @param {Flow} flow @param {Box} box @param {Clip} clip
 */
export function reuse(entry, flow, box, clip) {
  const last = entry.reusable && !entry.dirty ? memory.seen.get(entry.stands) : undefined;
  if (!last || !entry.paint || !isFar(box, clip) || !isUnchanged(entry)) return false;
  const node = { ...last.node };
  walk.seen.set(node.id, { node, entry: last.entry, piece: last.piece });
  endRun(flow);
  append(flow, node, isInline(entry.paint));
  extend(flow, box);
  return true;
}

/** Drops from memory the nodes that were below one, unless this walk met them elsewhere. @param {TreeNode} node */
function dropChildren(node) {
  for (const id of node.children ?? []) {
    const child = walk.seen.has(id) ? undefined : memory.seen.get(id);
    if (child) {
      memory.seen.delete(id);
      dropChildren(child.node);
    }
  }
}

/** Brings the memory of nodes up to this walk, and returns those that are new or different. */
export function commit() {
  const changed = [];
  for (const [id, seen] of walk.seen) {
    const before = memory.seen.get(id)?.node;
    // A reused node shares its list, and its children were not walked.
    if (before && before.children !== seen.node.children) dropChildren(before);
    if (!before || !sameNode(before, seen.node)) changed.push(seen.node);
    memory.seen.set(id, seen);
  }
  return changed;
}

/** @param {number[] | undefined} a @param {number[] | undefined} b */
const sameList = (a, b) => a === b || (a !== undefined && b !== undefined && a.length === b.length && a.every((n, i) => n === b[i]));
/** @param {TreeNode} a @param {TreeNode} b */
const sameNode = (a, b) => a.state === b.state && a.name === b.name && a.value === b.value && a.role === b.role &&
  a.actions === b.actions && a.submits === b.submits && sameList(a.box, b.box) && sameList(a.children, b.children) &&
  sameList(a.scroll, b.scroll) && sameList(a.range, b.range) &&
  (a.fixed === b.fixed || JSON.stringify(a.fixed) === JSON.stringify(b.fixed));
