// The part that runs in the page's own world, for what is visible only from there: closed
// shadow roots, listeners, timers, and who waits for a frame. It talks to the helper
// through events on the DOM that they share.

/** @returns {boolean} Whether the hooks are new, and so may have missed something. */
export function installHooks() {
  if (token in window) return false;
  const { apply } = Reflect;
  const { Comment, Event, FocusEvent, Proxy } = window;
  const { addEventListener, dispatchEvent } = EventTarget.prototype;
  const { appendChild, removeChild } = Node.prototype;
  const { composedPath, preventDefault } = Event.prototype;
  const { keys } = Object;

  // A person would take a timer up to this long for part of the response, as a debounce is.
  const longestTimer = 500;
  const longestChain = 3;
  const background = longestChain + 1;
  /** @type {Set<unknown>} */
  const timers = new Set();
  let recording = false;
  let chain = 0;
  // An observer may be called at any frame, and a callback at the next.
  const frameWanted = { always: document.documentElement !== null, next: false };

  /** @typedef {(target: EventTarget) => Record<string, unknown>} Inspect */
  /** @type {Inspect | null} */
  let listenersOf = null;

  /** @param {Event} event */
  function answerListens(event) {
    const types = listenersOf?.(apply(composedPath, event, [])[0]) ?? {};
    const clicks = "click" in types || "mousedown" in types || "mouseup" in types || "pointerdown" in types ||
      "pointerup" in types || "dblclick" in types || "contextmenu" in types;
    // A framework's root listens for everything, on behalf of others.
    if (clicks && keys(types).length < 20) apply(preventDefault, event, []);
  }

  /** @param {Event} event */
  function answerBusy(event) {
    if (timers.size > 0) apply(preventDefault, event, []);
  }

  /** @param {Event} event */
  function answerFrame(event) {
    if (frameWanted.always || frameWanted.next) apply(preventDefault, event, []);
    frameWanted.next = false;
  }

  /** @param {object} owner @param {string} method @param {keyof typeof frameWanted} when */
  function noteFrameUse(owner, method, when) {
    const original = Reflect.get(owner, method);
    if (!original) return;
    Reflect.set(owner, method, new Proxy(original, {
      apply(call, self, args) {
        frameWanted[when] = true;
        return apply(call, self, args);
      },
    }));
  }

  /** @param {Event} event */
  const confirm = (event) => apply(preventDefault, event, []);

  /** What was set before a gesture is not its doing. */
  function record() {
    recording = true;
    timers.clear();
    frameWanted.next = false;
  }

  /**
   * No object can be handed to another world, but a node that both hold can be put into the root.
   * @param {ShadowRoot} root
   */
  function reveal(root) {
    apply(addEventListener, root, [token + "listens", answerListens, true]);
    const carrier = new Comment();
    apply(dispatchEvent, window, [new FocusEvent(token + "carrier", { relatedTarget: carrier })]);
    apply(appendChild, root, [carrier]);
    apply(dispatchEvent, carrier, [new Event(token)]);
    apply(removeChild, root, [carrier]);
  }

  /** @param {Inspect} inspect The console's getEventListeners. */
  function start(inspect) {
    listenersOf = inspect;
    apply(addEventListener, window, [token + "listens", answerListens, true]);
    apply(addEventListener, window, [token + "busy", answerBusy]);
    apply(addEventListener, window, [token + "frame", answerFrame]);
    apply(addEventListener, window, [token + "record", record]);
    apply(addEventListener, window, [token + "alive", confirm]);
  }

  noteFrameUse(window, "requestAnimationFrame", "next");
  noteFrameUse(Document.prototype, "startViewTransition", "next");
  noteFrameUse(IntersectionObserver.prototype, "observe", "always");
  noteFrameUse(ResizeObserver.prototype, "observe", "always");
  Element.prototype.attachShadow = new Proxy(Element.prototype.attachShadow, {
    apply(attach, host, args) {
      /** @type {ShadowRoot} */
      const root = apply(attach, host, args);
      if (root.mode === "closed") reveal(root);
      return root;
    },
  });
  window.setTimeout = new Proxy(window.setTimeout, {
    apply(set, self, args) {
      const callback = args[0];
      if (typeof callback !== "function") return apply(set, self, args);
      const counted = recording && chain < longestChain && !(args[1] > longestTimer);
      const link = counted ? chain + 1 : background;
      args[0] = /** @this {unknown} @param {unknown[]} rest */ function (...rest) {
        chain = timers.delete(id) ? link : background;
        try {
          return apply(callback, this, rest);
        } finally {
          chain = 0;
        }
      };
      const id = apply(set, self, args);
      if (counted) timers.add(id);
      return id;
    },
  });
  for (const name of /** @type {const} */ (["clearTimeout", "clearInterval"])) {
    window[name] = new Proxy(window[name], {
      apply(clear, self, args) {
        timers.delete(args[0]);
        return apply(clear, self, args);
      },
    });
  }
  Object.defineProperty(window, token, { value: Object.freeze({ start, reveal }) });
  return true;
}
