// What a frame's video and audio elements are doing. See playback.go.

import { find } from "./aim.js";
import { holds, matches, parentOf, shadowOf } from "./dom.js";
import { rootID } from "./memory.js";

const maxPlayers = 256;
/** @type {WeakMap<HTMLMediaElement, number>} A hidden player has no node, and so no id. */
const playerKeys = new WeakMap();
let lastPlayerKey = 0;

/** @param {Document | ShadowRoot} root @returns {Generator<HTMLMediaElement>} */
function* playersIn(root) {
  for (const element of root.querySelectorAll("*")) {
    if (element instanceof HTMLMediaElement) yield element;
    const inner = shadowOf(element);
    if (inner) yield* playersIn(inner);
  }
}

/** @param {Element | null} element */
function inFullscreen(element) {
  while (element && !matches.call(element, ":fullscreen")) element = parentOf(element);
  return element !== null;
}

/** One that is "running" means to play, which only its clock can show it to do. @param {HTMLMediaElement} player */
function playerState(player) {
  if (player.error || player.networkState === player.NETWORK_NO_SOURCE) return "failed";
  if (player.ended) return "ended";
  if (player.paused || player.playbackRate === 0) return "paused";
  return player.seeking || player.readyState < player.HAVE_FUTURE_DATA ? "stalled" : "running";
}

/** Describes the players in a node. @param {number} id */
export function players(id) {
  const scope = id === rootID || id === 0 ? null : find(id).entry.element;
  const found = [...playersIn(document)].filter((player) => !scope || holds(scope, player));
  // Those that are cut off are the idle ones.
  return found.sort((a, b) => Number(a.paused) - Number(b.paused)).slice(0, maxPlayers).map((player) => {
    if (!playerKeys.has(player)) playerKeys.set(player, ++lastPlayerKey);
    return {
      key: playerKeys.get(player), state: playerState(player), seconds: player.currentTime,
      fullscreen: inFullscreen(player), muted: player.muted || player.volume === 0,
    };
  });
}

/** Whether a node is, or is in, what fills the screen. @param {number} id */
export const fillsScreen = (id) => inFullscreen(find(id).entry.element);
