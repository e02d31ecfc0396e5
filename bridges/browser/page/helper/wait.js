// What a page is still doing after a gesture.

import { overlap } from "./boxes.js";
import { askPage, hears } from "./dom.js";
import { arm, outset } from "./guard.js";
import { circumstances, flush } from "./look.js";
import { memory } from "./memory.js";
import { walk } from "./walk.js";

// One channel serves every wait, since a new listener would count as a change of the page.
const channel = new MessageChannel();
/** @type {((value: null) => void)[]} */
const afterFrame = [];
channel.port1.onmessage = () => afterFrame.shift()?.(null);

/** A frame out of view is not drawn, and one that may not run scripts has no callbacks. */
export const nextFrame = () => !hears() ? Promise.resolve() : new Promise((resolve) => {
  const drawn = document.visibilityState === "visible" && (window === window.top || overlap(walk.screen, walk.screen));
  const limit = setTimeout(resolve, drawn ? 1000 : 50);
  requestAnimationFrame(() => {
    clearTimeout(limit);
    afterFrame.push(resolve);
    channel.port2.postMessage(null);
  });
});

/** Whether an animation that the gesture began will soon have moved, shown or hidden something. @param {Animation} animation */
function matters(animation) {
  const { effect } = animation;
  if (outset?.animations.has(animation) || animation.playState !== "running" || !(effect instanceof KeyframeEffect)) return false;
  return Number(effect.getComputedTiming().endTime) <= 1000 && effect.getKeyframes().some((frame) =>
    Object.keys(frame).some((key) => !/offset|easing|composite|color|shadow|background|outline|border|fill|stroke|filter/i.test(key)));
}

/** Only some pages act when they draw, and a frame can be 16 ms away. */
function needsFrame() {
  return askPage("frame") || !askPage("alive") || outset?.circumstances !== circumstances() || document.getAnimations().some(matters);
}

/** Lets the page run what it has queued, and draw if that matters. Then it says what it is still busy with, or "". */
export async function busy() {
  arm("", 0);
  const before = memory.mutations;
  const idles = hears() && "scheduler" in window;
  // A task of the lowest priority runs once no other is ready.
  if (idles) await Reflect.get(window, "scheduler").postTask(() => {}, { priority: "background", signal: AbortSignal.timeout(50) }).catch(() => {});
  if (!idles || needsFrame()) await nextFrame();
  flush();
  if (document.readyState === "loading") return "the page to load";
  if (askPage("busy")) return "a timer";
  if (document.getAnimations().some(matters)) return "an animation";
  return memory.mutations === before ? "" : "changing";
}
