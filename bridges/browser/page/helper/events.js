// The listeners of the helper's world.

import { closedRoots, hosts } from "./dom.js";
import { vet } from "./guard.js";
import { announce, entries, markDirty, memory } from "./memory.js";
import { listenAsWitness } from "./witness.js";

/** @param {Event} event */
const confirm = (event) => event.preventDefault();

/** @param {Event} event */
function takeCarrier(event) {
  const carrier = /** @type {FocusEvent} */ (event).relatedTarget;
  carrier?.addEventListener(token, () => {
    const root = /** @type {Node} */ (carrier).parentNode;
    if (!(root instanceof ShadowRoot)) return;
    closedRoots.set(root.host, root);
    hosts.add(root.host);
    markDirty(entries.get(root.host));
  });
}

function restyle() {
  memory.allStale = true;
  announce();
}

/** @param {Event} event */
function noteLoad(event) {
  if (event.target instanceof HTMLLinkElement) restyle();
  else announce();
}

/** document.open() removes every listener, so a look may have to add them again. */
export function listen() {
  addEventListener(token + "hears", confirm);
  addEventListener(token + "carrier", takeCarrier);
  listenAsWitness();
  addEventListener("resize", restyle);
  document.addEventListener("load", noteLoad, true);
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "auxclick", "dblclick", "contextmenu",
    "keydown", "keypress", "beforeinput", "keyup"]) addEventListener(type, vet, true);
  for (const type of ["input", "change", "focusin", "scroll", "toggle", "transitionend", "animationend", "hashchange", "popstate"]) {
    addEventListener(type, announce, { capture: true, passive: true });
  }
}
