// The walk over a frame's elements, which decides which of them become nodes.

import { areaBox, boxOf, everywhere, meet, nowhere, overlap, span, viewport } from "./boxes.js";
import { askPage, attr, hosts, shadowOf } from "./dom.js";
import { addPiece, append, endRun, extend, newFlow, newNode } from "./flow.js";
import { cellRoles, clicks, disguisedInputs, fieldTags, focuses, opaqueTags, readMarkup } from "./markup.js";
import { entryOf, everything, generatedPieces, memory, newID, observer, readContent, readGenerated } from "./memory.js";
import { labelsOf } from "./names.js";
import { complete } from "./nodes.js";
import { clipWithin, isInline, isPlain, readPaint, readPiece, scrollOf, scrolls, tintOf } from "./paint.js";
import { hasShifted, liveValue, noteReusable, reuse } from "./reuse.js";

/** What one look gathers. */
function newWalk() {
  return {
    screen: nowhere,
    origin: { x: 0, y: 0, scale: 1 },
    /** @type {Map<number, Seen>} */
    seen: new Map(),
    /** @type {Seen[]} */
    frames: [],
    /** @type {Element[]} */
    scrollers: [],
    /** @type {Layer[]} */
    layers: [],
    /** @type {{seen: Seen, box: Box}[]} */
    targets: [],
  };
}
export let walk = newWalk();

export function beginWalk() {
  walk = newWalk();
}

/** @param {Document | ShadowRoot} root */
export function enter(root) {
  if (memory.roots.has(root)) return false;
  memory.roots.add(root);
  observer.observe(root, everything);
  return true;
}

/** A node of this walk, or one below a node that it reused. @param {number} id */
export const seenOf = (id) => walk.seen.get(id) ?? memory.seen.get(id);

/**
 * A checkbox is often hidden and drawn by its label, or laid unseen over its picture.
 * @param {Entry} entry @param {Box} box @param {Clip} clip
 */
function disguiseOf(entry, box, clip) {
  const { element, paint } = entry;
  if (!(element instanceof HTMLInputElement || element instanceof HTMLSelectElement) || !disguisedInputs.has(element.type)) return null;
  if (paint?.clear && !paint.hidden && !paint.gone && overlap(box, clip.reach)) return box;
  return labelsOf(entry)?.filter(isPlain).map(boxOf).find((label) => overlap(label, clip.reach)) ?? null;
}

/**
 * Adds an element, and all that is in it, to a flow.
 * @param {Entry} entry @param {Flow} flow @param {Place} outer @param {boolean} stale
 */
export function visit(entry, flow, outer, stale) {
  const { element } = entry;
  const plain = isPlain(element);
  let box = boxOf(element);
  const onScreen = overlap(box, walk.screen);
  stale ||= entry.stale || (plain && !entry.plain);
  const fresh = hasShifted(entry, plain, box, onScreen ? tintOf(entry, outer.background) : null) || stale || !entry.content;
  if (!fresh && reuse(entry, flow, box, outer.clip)) return;
  const style = fresh ? entry.style ?? getComputedStyle(element) : null;
  if (stale) entry.markup = entry.content = entry.name = null;
  const markup = entry.markup ??= readMarkup(entry);
  // What happened below it while it was not drawn went unread.
  stale ||= entry.paint !== null && (entry.paint.gone || entry.paint.clear);
  const paint = entry.paint = style ? readPaint(element, style) : /** @type {Paint} */ (entry.paint);
  entry.stale = entry.dirty = entry.reusable = false;
  entry.wraps = null;
  entry.stands = 0;

  const { position } = paint;
  if (paint.sunken) memory.underlaid = true;
  let clip = outer.clip;
  if (position === "top") clip = { view: walk.screen, reach: span(viewport(), box) };
  else if (position === "fixed") clip = outer.fixed;
  else if (position === "absolute") clip = outer.absolute;
  const drawn = !paint.gone && !paint.clear;
  let shown = plain && drawn && overlap(box, clip.reach);
  if (!shown) {
    const disguise = markup.actions !== 0 && disguiseOf(entry, box, outer.clip);
    if (disguise) [shown, box, clip] = [true, disguise, outer.clip];
  }
  const inView = overlap(box, clip.view);
  // What is transparent still takes the pointer.
  if (inView && !paint.gone && (position !== "static" || paint.transformed)) {
    walk.layers.push({ entry, box: markup.state & flag.modal ? walk.screen : box });
  }
  entry.live = fieldTags.has(markup.tag) && (shown || drawn) ? liveValue(entry) : null;
  if (entry.live !== null) memory.fields.add(entry);
  if (!shown && !drawn) return;
  if (markup.tag === "br") {
    endRun(flow);
    return void (flow.midLine = false);
  }

  let { actions } = markup;
  if (!(actions & clicks) && !outer.inControl && markup.tag !== "label" && markup.tag !== "body" && markup.tag !== "html") {
    const closed = markup.root instanceof ShadowRoot && markup.root.mode === "closed";
    if (fresh || onScreen) entry.listens = askPage("listens", element, !closed);
    if (entry.listens || (paint.pointer && !outer.pointer && !paint.hidden)) actions |= clicks;
  }
  // Until it comes near, it is laid out as if it were empty.
  if (paint.deferred && box.y0 <= clip.reach.y1 && overlap(clip.reach, clip.reach)) clip = { view: clip.view, reach: { ...clip.reach, y1: Infinity } };
  const clips = paint.overflowX !== "visible" || paint.overflowY !== "visible";
  const scroll = clips && (scrolls(paint.overflowX) || scrolls(paint.overflowY)) ? scrollOf(element, box) : null;
  if (scroll) walk.scrollers.push(element);
  const place = placeWithin(outer, clips ? clipWithin(clip, box, paint, scroll?.reach) : clip, markup, paint);

  const meaningful = markup.role !== "" || actions !== 0 || scroll !== null || markup.fixed?.author !== undefined ||
    entry.pinned || (!outer.inControl && (markup.tag === "a" || paint.pointer)) || (markup.labelled && attr(element, "title") === null);
  const merges = !meaningful && (paint.display === "inline" || paint.display === "contents" || paint.display === "ruby");
  const inner = merges ? flow : newFlow(entry, shown);
  if (markup.tag === "img" && shown) visitAreas(entry, inner, inView ? box : null);
  if (opaqueTags.has(markup.tag)) entry.content = [];
  else visitContent(entry, inner, place, box, style, stale);
  // Nothing tells of a change in these, so what holds one is never reused.
  if (scroll || markup.role === "iframe" || markup.tag === "slot" || paint.deferred) extend(inner, everywhere);
  if (shown) extend(flow, box);
  if (merges) return;

  endRun(inner);
  extend(flow, inner.extent);
  if (shown && clip === outer.clip) noteReusable(entry, box, clip, inner);
  const inline = isInline(paint);
  /** @type {TreeNode | null} */
  let node = inner.nodes[0] ?? null;
  // An empty cell still holds its column.
  const wanted = node !== null || shown || (plain && flow.shown && cellRoles.has(markup.role));
  if (wanted && (meaningful || inner.nodes.length > 1)) {
    const visible = (shown && inView) || inner.nodes.some((child) => child.box) ? box : null;
    node = newNode(entry.id ||= newID(element), markup.role || "genericContainer", visible);
    node.state |= markup.state | (place.disabled && actions ? flag.disabled : 0);
    node.actions = actions;
    node.scroll = scroll?.position;
    node = complete(node, entry, markup, inner.nodes);
    if (node) {
      const found = { node, entry, piece: null };
      walk.seen.set(node.id, found);
      if (node.role === "iframe") walk.frames.push(found);
      if (shown && inView && (actions & clicks || node.role === "iframe")) walk.targets.push({ seen: found, box: meet(box, clip.view) });
    }
  }
  if (node || !inline) endRun(flow);
  if (node) append(flow, node, inline);
  else if (!inline && position === "static") flow.midLine = false;
  entry.stands = node?.id ?? 0;
}

/** Adds the links of an image's map. @param {Entry} image @param {Flow} flow @param {Box | null} box */
function visitAreas(image, flow, box) {
  const name = attr(image.element, "usemap")?.slice(1);
  for (const area of name ? image.markup?.root.querySelectorAll(`map[name="${CSS.escape(name)}"] area[href]`) ?? [] : []) {
    const entry = entryOf(area);
    const node = newNode(entry.id ||= newID(area), "link", box && areaBox(area, box));
    if (walk.seen.has(node.id)) continue;
    entry.parent = image;
    node.actions = clicks | focuses;
    node.name = attr(area, "aria-label") || attr(area, "alt") || undefined;
    node.fixed = readMarkup(entry).fixed;
    walk.seen.set(node.id, { node, entry, piece: null });
    append(flow, node, true);
  }
}

/** @param {Place} outer @param {Clip} clip @param {Markup} markup @param {Paint} paint @returns {Place} */
function placeWithin(outer, clip, markup, paint) {
  const top = paint.position === "top";
  return {
    clip,
    absolute: paint.position !== "static" || paint.transformed ? clip : outer.absolute,
    fixed: paint.transformed ? clip : outer.fixed,
    background: paint.background || outer.background,
    disabled: (outer.disabled && !top) || (markup.state & flag.disabled) !== 0,
    inControl: outer.inControl || markup.editor || markup.role === "button" || markup.role === "link",
    pointer: paint.pointer,
  };
}

/**
 * @param {Entry} entry @param {Flow} flow @param {Place} place @param {Box} box
 * @param {CSSStyleDeclaration | null} style Set when what is remembered must be read again.
 * @param {boolean} stale
 */
function visitContent(entry, flow, place, box, style, stale) {
  const { element } = entry;
  // A shadow root can be attached, and a slot filled, with no mutation to tell of it.
  const shadow = style || overlap(box, walk.screen) || entry.markup?.tag.includes("-") || hosts.has(element) ? shadowOf(element) : null;
  if (shadow) hosts.add(element);
  const rewritten = entry.generated !== "" && overlap(box, walk.screen) && entry.generated !== readGenerated(element).join("\n");
  if ((shadow && enter(shadow)) || entry.markup?.tag === "slot" || !entry.content || rewritten) {
    const content = readContent(element);
    const worded = content.length === 0 ? overlap(box, box) : content.some((item) => !("element" in item) && !item.blank);
    const [before, after] = worded ? readGenerated(element) : ["", ""];
    entry.generated = before || after ? `${before}\n${after}` : "";
    entry.content = [...generatedPieces(before), ...content, ...generatedPieces(after)];
    entry.name = null;
    style ??= getComputedStyle(element);
  }
  // Elements with only spaces between them are a row of things, and no sentence.
  const row = !place.inControl && entry.content.length > 2 && entry.content.every((item) => "element" in item || item.blank);
  for (const item of entry.content) {
    if ("element" in item) {
      item.parent = entry;
      visit(item, flow, place, stale);
    } else {
      if (style) readPiece(item, element, style, box, place.background);
      if (row && !item.verbatim) endRun(flow);
      else addPiece(flow, item, box, place.clip);
    }
  }
}
