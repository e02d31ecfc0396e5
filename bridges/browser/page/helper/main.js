// The helper that AgentKit injects into every frame, in an isolated world that the
// page can neither see nor change. It reads the page into nodes, finds where to
// click, and guards each gesture. script.go joins these modules into one script.

import { aim, at, find, middle, reveal, through } from "./aim.js";
import { listen } from "./events.js";
import { choose, focus, fullscreen, held, pick, scrollBy, takesFiles } from "./fields.js";
import { aimAndArm, arm, begin, hasMoved, report } from "./guard.js";
import { isStill, look, query } from "./look.js";
import { fillsScreen, players } from "./media.js";
import { busy, nextFrame } from "./wait.js";
import { witness } from "./witness.js";

listen();

/** What Go calls; see document.go. */
export const helper = {
  look, isStill, query, aim, aimAndArm, middle, through, reveal, at, arm, begin, report, hasMoved, nextFrame, busy, focus, pick, choose, held, scrollBy,
  fullscreen, takesFiles, witness, players, fillsScreen,
  element: (/** @type {number} */ id) => find(id).entry.element,
  camera: () => ({ x: scrollX, y: scrollY, width: innerWidth, height: innerHeight, scale: 1 / devicePixelRatio }),
};
