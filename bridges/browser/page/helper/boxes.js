// Rectangles, in the coordinates of this frame's viewport.

import { attr, getBoundingClientRect } from "./dom.js";

/** @type {Box} */
export const nowhere = { x0: 0, y0: 0, x1: 0, y1: 0 };
/** @type {Box} */
export const everywhere = { x0: -Infinity, y0: -Infinity, x1: Infinity, y1: Infinity };
/** @param {DOMRect} rect @returns {Box} */
export const boxFrom = (rect) => ({ x0: rect.left, y0: rect.top, x1: rect.right, y1: rect.bottom });
/** @param {Element} element */
export const boxOf = (element) => boxFrom(getBoundingClientRect.call(element));
/** @param {Box} a @param {Box} b @returns {Box} */
export const meet = (a, b) =>
  ({ x0: Math.max(a.x0, b.x0), y0: Math.max(a.y0, b.y0), x1: Math.min(a.x1, b.x1), y1: Math.min(a.y1, b.y1) });
/** @param {Box} a @param {Box} b @returns {Box} */
export const span = (a, b) =>
  ({ x0: Math.min(a.x0, b.x0), y0: Math.min(a.y0, b.y0), x1: Math.max(a.x1, b.x1), y1: Math.max(a.y1, b.y1) });
/** One pixel is how text is kept for screen readers alone. @param {Box} a @param {Box} b */
export const overlap = (a, b) =>
  Math.min(a.x1, b.x1) - Math.max(a.x0, b.x0) > 1 && Math.min(a.y1, b.y1) - Math.max(a.y0, b.y0) > 1;
/** @returns {Box} */
export const viewport = () => ({ x0: 0, y0: 0, x1: innerWidth, y1: innerHeight });

/** @param {Box} box @returns {Point[]} The centre first. */
export const pointsIn = (box) =>
  [[0.5, 0.5], [0.15, 0.5], [0.85, 0.5], [0.5, 0.15], [0.5, 0.85], [0.05, 0.1], [0.95, 0.1], [0.05, 0.9], [0.95, 0.9]]
    .map(([x, y]) => [box.x0 + x * (box.x1 - box.x0), box.y0 + y * (box.y1 - box.y0)]);

/** The box around one area of an image's map. @param {Element} area @param {Box} image @returns {Box} */
export function areaBox(area, image) {
  const n = (attr(area, "coords") ?? "").split(/[\s,]+/).map(Number);
  const circle = /^circ/i.test(attr(area, "shape") ?? "");
  const xs = circle ? [n[0] - n[2], n[0] + n[2]] : n.filter((_, i) => i % 2 === 0);
  const ys = circle ? [n[1] - n[2], n[1] + n[2]] : n.filter((_, i) => i % 2 === 1);
  if (n.length < 3 || n.some(Number.isNaN)) return image;
  return { x0: image.x0 + Math.min(...xs), y0: image.y0 + Math.min(...ys), x1: image.x0 + Math.max(...xs), y1: image.y0 + Math.max(...ys) };
}

/** Where a frame's content begins in this document, and its scale. @param {Element} element */
export function frameOrigin(element) {
  const frame = /** @type {HTMLElement} */ (element);
  const box = boxOf(frame);
  const style = getComputedStyle(frame);
  const scale = (box.x1 - box.x0) / (frame.offsetWidth || 1);
  return {
    x: box.x0 + scale * (frame.clientLeft + parseFloat(style.paddingLeft)),
    y: box.y0 + scale * (frame.clientTop + parseFloat(style.paddingTop)),
    scale,
  };
}
