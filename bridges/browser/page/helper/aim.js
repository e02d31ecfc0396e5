// Hit tests: where an element takes the pointer, and what is at a point.

import { areaBox, boxFrom, boxOf, frameOrigin, meet, overlap, pointsIn, viewport } from "./boxes.js";
import { attr, elementAt, getClientRects, holds, own, parentOf } from "./dom.js";
import { clicks } from "./markup.js";
import { entries, memory, rootID } from "./memory.js";
import { labelsOf } from "./names.js";
import { clipWithin, hasBox, range } from "./paint.js";

/** @param {number} id @returns {Seen} */
export function find(id) {
  const found = memory.seen.get(id);
  if (!found || !own(found.entry.element, "isConnected")) throw new Error("stale");
  return found;
}

/** The controls from an element up to, and without, one that holds it. @param {Element | null} inner @param {Element} outer */
export function controlBetween(inner, outer) {
  for (; inner && inner !== outer; inner = parentOf(inner)) {
    const found = memory.seen.get(entries.get(inner)?.id ?? 0);
    if (found && (found.node.actions & clicks || found.node.role === "iframe")) return found;
  }
  return null;
}

/** Whether the pointer, on hit, is on a target or on what draws it. @param {Seen} target @param {Element | null} hit */
export function reaches({ entry, node }, hit) {
  if (!hit) return false;
  if (holds(entry.element, hit) || labelsOf(entry)?.some((label) => holds(label, hit))) return true;
  return node.actions === 0 && holds(hit, entry.element) && getComputedStyle(entry.element).pointerEvents === "none";
}

/** @param {Seen} target @returns {Box[]} */
function boxesOf({ entry, piece }) {
  if (piece?.node.isConnected) {
    range.selectNodeContents(piece.node);
    return [...range.getClientRects()].map(boxFrom);
  }
  if (entry.element instanceof HTMLAreaElement && entry.parent) return [areaBox(entry.element, boxOf(entry.parent.element))];
  if (!hasBox(entry.element)) range.selectNodeContents(entry.element);
  const rects = hasBox(entry.element) ? getClientRects.call(entry.element) : range.getClientRects();
  return [...rects, ...(labelsOf(entry) ?? []).flatMap((label) => [...label.getClientRects()])].map(boxFrom);
}

/** Names what lies over a target: the outermost part of it that does not hold the target too. @param {Element} hit @param {Element} target */
export function coverOf(hit, target) {
  let cover = hit;
  for (let up; (up = parentOf(cover)) && !holds(up, target);) cover = up;
  const [id, classes] = [attr(cover, "id"), attr(cover, "class")?.trim().split(/\s+/).slice(0, 2).join(".")];
  const tag = own(cover, "localName") + (id ? `#${id}` : classes ? `.${classes}` : "");
  const box = boxOf(cover);
  const bar = /fixed|sticky/.test(getComputedStyle(cover).position) && box.y1 - box.y0 < 0.9 * innerHeight;
  return { tag: tag.slice(0, 80), bar, id: holds(cover, target) ? 0 : entries.get(cover)?.stands };
}

/** The part of the viewport in which an element's scrolling and clipping ancestors let it be seen. @param {Entry} entry */
function windowOn(entry) {
  let view = viewport();
  for (let at = entry; at.parent && at.paint?.position !== "fixed" && at.paint?.position !== "top"; at = at.parent) {
    const { paint, element } = at.parent;
    const escapes = at.paint?.position === "absolute" && paint?.position === "static";
    if (paint && !escapes) view = clipWithin({ view, reach: view }, boxOf(element), paint, undefined).view;
  }
  return view;
}

/**
 * Finds points at which the pointer is on a node, and on no other control inside it.
 * @param {number} id @param {boolean} all Whether to go on after the first.
 */
export function aim(id, all) {
  const target = find(id);
  const { element } = target.entry;
  const view = windowOn(target.entry);
  /** @type {Point[]} */
  const points = [];
  /** @type {Map<number, Point[]>} */
  const inner = new Map();
  let cover;
  const boxes = boxesOf(target).map((box) => overlap(box, view) ? meet(box, view) : meet(box, viewport()));
  for (const point of boxes.filter((box) => overlap(box, box)).slice(0, 8).flatMap(pointsIn)) {
    const hit = elementAt(point);
    if (!reaches(target, hit)) {
      cover ??= hit && coverOf(hit, element);
      continue;
    }
    const control = controlBetween(hit, labelsOf(target.entry)?.find((label) => holds(label, hit)) ?? element);
    if (control && control !== target && holds(element, hit)) inner.set(control.node.id, [...inner.get(control.node.id) ?? [], point]);
    else if ((!control || !holds(control.entry.element, hit) || holds(control.entry.element, element)) && points.push(point) && !all) break;
  }
  if (points.length > 0) return { id, points };
  // A list item that is all one link means that link.
  const [first] = inner;
  if (first && !cover) return { id: inner.size === 1 ? first[0] : id, points: first[1], crowded: inner.size > 1 };
  return { id, points, cover };
}

/** A place to drop on a node, whatever covers it: the middle, unless that is on a control inside it. @param {number} id */
export function middle(id) {
  const target = find(id);
  const view = windowOn(target.entry);
  const box = boxesOf(target).find((candidate) => overlap(candidate, view));
  const { element } = target.entry;
  const points = box ? pointsIn(meet(box, view)) : [];
  const free = points.find((point) => !holds(element, elementAt(point)) || !controlBetween(elementAt(point), element));
  return { id, points: free ? [free] : points.slice(0, 1) };
}

/**
 * Carries points from inside a frame into this document.
 * @param {number} id @param {Point[]} inside @param {boolean} test Whether to keep only those where the frame is on top.
 */
export function through(id, inside, test) {
  const { element } = find(id).entry;
  const { x, y, scale } = frameOrigin(element);
  let cover;
  const points = inside.map((point) => /** @type {Point} */ ([x + scale * point[0], y + scale * point[1]])).filter((point) => {
    const hit = elementAt(point);
    if (hit && hit !== element) cover ??= coverOf(hit, element);
    return hit === element || (hit !== null && !test);
  });
  return { points, cover };
}

/** Scrolls to a node, and says whether it moved. @param {number} id @param {number} place A share of the view's height. */
export function reveal(id, place) {
  const { entry, piece } = find(id);
  const drawn = [piece?.node.parentElement, entry.element, ...labelsOf(entry) ?? [], entry.parent?.element]
    .find((element) => element && hasBox(element));
  const before = boxOf(drawn ?? entry.element);
  Element.prototype.scrollIntoView.call(drawn ?? entry.element, { block: "center", inline: "center", behavior: "instant" });
  let area = entry.parent;
  while (area && !memory.seen.get(area.id)?.node.scroll) area = area.parent;
  const scroller = area?.element ?? document.scrollingElement;
  if (scroller) Element.prototype.scrollBy.bind(scroller)({ top: (0.5 - place) * own(scroller, "clientHeight"), behavior: "instant" });
  const after = boxOf(drawn ?? entry.element);
  return before.x0 !== after.x0 || before.y0 !== after.y0;
}

/** The innermost node at a point; for a frame, also that point inside it. @param {Point} point */
export function at(point) {
  const hit = elementAt(point);
  let found;
  for (let element = hit; element && !found; element = parentOf(element)) {
    const entry = entries.get(element);
    const drawn = element instanceof HTMLLabelElement && element.control ? entries.get(element.control) : undefined;
    found = memory.seen.get(drawn?.id ?? 0) ?? memory.seen.get(entry?.id ?? 0) ?? (entry?.runs?.length === 1 ? memory.seen.get(entry.runs[0]) : undefined);
  }
  if (hit && found?.node.role === "iframe") {
    const { x, y, scale } = frameOrigin(hit);
    return { id: found.node.id, points: [[(point[0] - x) / scale, (point[1] - y) / scale]] };
  }
  return { id: hit ? found?.node.id ?? rootID : 0 };
}
