// What a person can see, from style.

import { boxFrom, meet, overlap } from "./boxes.js";
import { checkVisibility, getClientRects, matches, own, parentOf } from "./dom.js";
import { memory } from "./memory.js";

const strictly = { checkOpacity: true, checkVisibilityCSS: true };
/** @param {Element} element */
export const hasBox = (element) => getClientRects.call(element).length > 0;
/** It has a box, and is neither hidden nor transparent. @param {Element} element */
export const isPlain = (element) => checkVisibility.call(element, strictly);

/** @type {Map<string, ArrayLike<number>>} */
const colours = new Map();

/** A colour in any notation as red, green, blue and alpha, each up to 255. @param {string} colour */
function channels(colour) {
  let known = colours.get(colour);
  if (known) return known;
  if (colour.startsWith("rgb")) {
    const [r, g, b, a = 1] = (colour.match(/[\d.]+/g) ?? []).map(Number);
    known = [r, g, b, 255 * a];
  } else {
    const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true }));
    pen.fillStyle = colour;
    pen.fillRect(0, 0, 1, 1);
    known = pen.getImageData(0, 0, 1, 1).data;
  }
  if (colours.size > 1000) colours.clear();
  colours.set(colour, known);
  return known;
}

/** @param {string} colour */
const isClear = (colour) => channels(colour)[3] < 12;
/** @param {string} ink @param {string} background */
const blends = (ink, background) => background !== "?" && !memory.underlaid &&
  [0, 1, 2].every((i) => Math.abs(channels(ink)[i] - channels(background)[i]) < 4);

/** @type {Paint} */
const unpainted = {
  display: "none", position: "static", overflowX: "visible", overflowY: "visible", background: "",
  gone: true, clear: false, deferred: false, sunken: false, hidden: false, transformed: false, pointer: false,
};

/** @param {Element} element @param {CSSStyleDeclaration} style @returns {Paint} */
export function readPaint(element, style) {
  const { display } = style;
  if (display === "none") return unpainted;
  const { backgroundColor, overflow, contentVisibility } = style;
  let { position } = style;
  const placed = position === "absolute" || position === "fixed";
  if (placed && matches.call(element, ":is(:modal, :popover-open)")) position = "top";
  const cutAway = (placed && /^rect\(([01]px,? ?){4}\)$/.test(style.getPropertyValue("clip"))) ||
    /^(inset\(([5-9]\d|100)%\)|circle\(0(px|%)?[ )])/.test(style.clipPath);
  // The root's overflow, or else the body's, belongs to the viewport.
  const isRoot = element === document.documentElement ||
    (element === document.body && getComputedStyle(document.documentElement).overflow === "visible");
  const [overflowX, overflowY = overflowX] = isRoot || display === "inline" || display === "contents" ? ["visible"] : overflow.split(" ");
  // A positioned element may lie over anything, or have anything under its text.
  let background = isClear(backgroundColor) ? "" : channels(backgroundColor)[3] === 255 ? backgroundColor : "?";
  if (style.backgroundImage !== "none" || position !== "static" || display.endsWith("grid")) background = "?";
  return {
    display, position, overflowX, overflowY, background,
    gone: cutAway || contentVisibility === "hidden",
    deferred: contentVisibility === "auto",
    clear: Number(style.opacity) < 0.05 || style.filter.includes("opacity(0)"),
    hidden: style.visibility !== "visible",
    sunken: position !== "static" && Number(style.zIndex) < 0,
    transformed: style.transform !== "none",
    pointer: style.cursor === "pointer" || style.cursor === "grab",
  };
}

/** @param {Entry} entry @param {string} background */
export function tintOf(entry, background) {
  const style = entry.style ??= getComputedStyle(entry.element);
  return style.color + style.backgroundColor + style.clipPath + background;
}

/** @param {Element} element @param {CSSStyleDeclaration} style @param {string} background */
function isLegible(element, style, background) {
  if (style.visibility !== "visible") return false;
  if (element instanceof SVGElement) return style.fill !== "none" || style.stroke !== "none";
  const ink = style.getPropertyValue("-webkit-text-fill-color");
  if (!isClear(ink) && !blends(ink, background)) return true;
  if (style.textShadow !== "none" || parseFloat(style.getPropertyValue("-webkit-text-stroke-width")) > 0) return true;
  for (let at = /** @type {Element | null} */ (element); at; at = parentOf(at)) {
    if (getComputedStyle(at).backgroundClip.includes("text")) return true;
  }
  return false;
}

export const range = new Range();

/** @param {Piece} piece @param {Element} parent @param {CSSStyleDeclaration} style @param {Box} corner @param {string} background */
export function readPiece(piece, parent, style, corner, background) {
  const collapse = style.getPropertyValue("white-space-collapse") || (style.whiteSpace.startsWith("pre") ? "preserve" : "collapse");
  piece.verbatim = collapse !== "collapse";
  piece.text = piece.verbatim ? piece.node.data : piece.node.data.replace(/[ \t\r\n\f]+/g, " ");
  if (piece.blank) return;
  const generated = !piece.node.isConnected;
  range.selectNodeContents(piece.node);
  const box = generated ? corner : boxFrom(range.getBoundingClientRect());
  piece.box = { x0: box.x0 - corner.x0, y0: box.y0 - corner.y0, x1: box.x1 - corner.x0, y1: box.y1 - corner.y0 };
  if (box.y1 - box.y0 < 3 || !isLegible(parent, style, background)) piece.text = "";
}

/** The box that scrolling can bring into an element, and how far it has. @param {Element} element @param {Box} box */
export function scrollOf(element, box) {
  const [left, top] = [own(element, "scrollLeft"), own(element, "scrollTop")];
  const maxX = own(element, "scrollWidth") - own(element, "clientWidth");
  const maxY = own(element, "scrollHeight") - own(element, "clientHeight");
  if (maxX <= 1 && maxY <= 1) return null;
  // Right-to-left text and reversed columns count from the far end.
  const { direction, flexDirection } = getComputedStyle(element);
  const x = direction === "rtl" || flexDirection === "row-reverse" || left < 0 ? left + maxX : left;
  const y = flexDirection === "column-reverse" || top < 0 ? top + maxY : top;
  return {
    position: [x, y, maxX, maxY].map(Math.round),
    reach: { x0: box.x0 - x, y0: box.y0 - y, x1: box.x1 + maxX - x, y1: box.y1 + maxY - y },
  };
}

/** @param {Paint} paint */
export const isInline = ({ display }) => display.startsWith("inline") || display === "contents";
/** @param {string} overflow */
export const scrolls = (overflow) => overflow === "auto" || overflow === "scroll";

/** @param {Clip} outer @param {Box} box @param {Paint} paint @param {Box | undefined} scrolled @returns {Clip} */
export function clipWithin(outer, box, { overflowX, overflowY }, scrolled) {
  const edge = { ...box };
  if (overflowX === "visible") [edge.x0, edge.x1] = [-Infinity, Infinity];
  if (overflowY === "visible") [edge.y0, edge.y1] = [-Infinity, Infinity];
  const reach = meet(outer.reach, edge);
  if (scrolled && overlap(reach, reach)) {
    if (scrolls(overflowX)) [reach.x0, reach.x1] = [scrolled.x0, scrolled.x1];
    if (scrolls(overflowY)) [reach.y0, reach.y1] = [scrolled.y0, scrolled.y1];
  }
  return { view: meet(outer.view, edge), reach };
}
