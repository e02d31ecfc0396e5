// Gathers the children of a node, and joins the text of a line into runs.

import { overlap, span } from "./boxes.js";
import { maxText } from "./dom.js";
import { newID } from "./memory.js";
import { walk } from "./walk.js";

/** @param {Entry} owner @param {boolean} shown @returns {Flow} */
export const newFlow = (owner, shown) => ({
  owner, shown, nodes: [], text: "", piece: null, box: null, last: null, midLine: false, runs: 0,
  extent: { x0: Infinity, y0: Infinity, x1: -Infinity, y1: -Infinity },
});

/** @param {Flow} flow @param {Box} box */
export function extend({ extent }, box) {
  if (box.x0 < extent.x0) extent.x0 = box.x0;
  if (box.y0 < extent.y0) extent.y0 = box.y0;
  if (box.x1 > extent.x1) extent.x1 = box.x1;
  if (box.y1 > extent.y1) extent.y1 = box.y1;
}

/** @param {number} id @param {string} role @param {Box | null} box In view. @returns {TreeNode} */
export function newNode(id, role, box) {
  const { x, y, scale } = walk.origin;
  return {
    id, role, state: box ? 0 : flag.offscreen, actions: 0, name: undefined, value: undefined, fixed: undefined,
    submits: undefined, range: undefined, scroll: undefined, children: undefined,
    box: box ? [x + scale * box.x0, y + scale * box.y0, x + scale * box.x1, y + scale * box.y1].map(Math.round) : undefined,
  };
}

/** @param {Flow} flow @param {TreeNode} node @param {boolean} inline */
export function append(flow, node, inline) {
  node.state = inline && flow.midLine ? node.state | flag.inline : node.state & ~flag.inline;
  flow.nodes.push(node);
  flow.midLine = inline;
}

/** Makes a node of the text gathered so far. @param {Flow} flow */
export function endRun(flow) {
  const { owner, piece } = flow;
  if (!piece) return;
  const runs = owner.runs ??= [];
  const node = newNode(runs[flow.runs++] ??= newID(owner.element), "label", flow.box);
  node.name = flow.text.trim().slice(0, maxText);
  walk.seen.set(node.id, { node, entry: owner, piece });
  append(flow, node, true);
  flow.text = "";
  flow.piece = flow.box = flow.last = null;
}

/**
 * Whether two pieces with no space between them read as two words: there is a gap, or one number is raised beside another.
 * @param {Box} left @param {Box} right @param {string} before @param {string} after
 */
function isApart(left, right, before, after) {
  if (/\s$/.test(before) || /^\s/.test(after)) return false;
  const shifted = Math.abs(left.y1 - right.y1) > 2 && Math.abs(left.x1 - right.x0) < 3;
  return right.x0 - left.x1 > 0.2 * (right.y1 - right.y0) || (shifted && /\d$/.test(before) && /^\d/.test(after));
}

/** @param {Flow} flow @param {Piece} piece @param {Box} corner @param {Clip} clip */
export function addPiece(flow, piece, corner, clip) {
  if (!piece.blank) {
    const { x0, y0, x1, y1 } = piece.box;
    const box = { x0: corner.x0 + x0, y0: corner.y0 + y0, x1: corner.x0 + x1, y1: corner.y0 + y1 };
    if (piece.text === "" || !overlap(box, clip.reach)) return;
    if (flow.last && isApart(flow.last, box, flow.text, piece.text)) flow.text += " ";
    flow.piece ??= piece;
    flow.last = piece.node.isConnected ? box : null;
    extend(flow, box);
    if (overlap(box, clip.view)) flow.box = flow.box ? span(flow.box, box) : box;
  } else if (!flow.piece) {
    return;
  }
  const doubled = flow.text !== "" && !piece.verbatim && piece.text[0] === " " && flow.text.endsWith(" ");
  flow.text += doubled ? piece.text.slice(1) : piece.text;
}
