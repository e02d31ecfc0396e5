// The one script that AgentKit injects into every frame. It runs in two worlds:
//
//   - installHelper, in an isolated world that the page cannot see or change, reads
//     the page into nodes, finds where to click, and guards each gesture.
//   - installHooks, in the page's own world, reports the three things that are only
//     visible from there: closed shadow roots, listeners and timers.
//
// The two share the DOM, and talk through events whose names hold a random token.
// The Go side is in document.go.

/* exported installHelper, installHooks */

/**
 * @typedef {{x0: number, y0: number, x1: number, y1: number}} Box
 * @typedef {[number, number]} Point
 *
 * @typedef {object} TreeNode A node as Go reads it; see wireNode.
 * @property {number} id
 * @property {string} role
 * @property {number} state
 * @property {number} actions
 * @property {string | undefined} name
 * @property {string | undefined} value
 * @property {Fixed | undefined} fixed
 * @property {string | undefined} submits
 * @property {number[] | undefined} range
 * @property {number[] | undefined} scroll
 * @property {number[] | undefined} box
 * @property {number[] | undefined} children
 *
 * @typedef {object} Fixed The properties that only an attribute can change.
 * @property {string | undefined} author
 * @property {string | undefined} url
 * @property {string | undefined} placeholder
 * @property {string | undefined} description
 * @property {number | undefined} level
 * @property {number | undefined} rows
 * @property {number | undefined} columns
 *
 * @typedef {object} Markup What an element's tag and attributes say.
 * @property {string} tag
 * @property {string} role Empty for an element with no meaning of its own.
 * @property {number} state
 * @property {number} actions
 * @property {Fixed | undefined} fixed
 * @property {Document | ShadowRoot} root
 * @property {boolean} labelled It has aria-label, aria-labelledby or title.
 * @property {boolean} editor It is where editable content begins.
 *
 * @typedef {object} Paint What an element's style says.
 * @property {boolean} gone Nothing in it is drawn.
 * @property {boolean} clear Its own opacity is 0.
 * @property {boolean} hidden
 * @property {string} display
 * @property {string} position Or "top" in the top layer.
 * @property {boolean} transformed
 * @property {string} overflowX
 * @property {string} overflowY
 * @property {boolean} pointer
 * @property {string} background Empty if clear, and "?" if not one solid colour.
 *
 * @typedef {object} Piece One text node.
 * @property {Text} node
 * @property {string} text Empty when it cannot be seen.
 * @property {boolean} blank
 * @property {boolean} verbatim
 * @property {Box} box Relative to its parent's corner.
 *
 * @typedef {object} Entry All that is remembered of one element.
 * @property {Element} element
 * @property {number} id
 * @property {Entry | null} parent In the flat tree.
 * @property {(Entry | Piece)[] | null} content
 * @property {Markup | null} markup
 * @property {Paint | null} paint
 * @property {boolean} stale Its attributes changed, and with them perhaps all below it.
 * @property {boolean} plain
 * @property {number} width
 * @property {number} height
 * @property {boolean} listens
 * @property {boolean} secret
 * @property {boolean} pinned It gets a node even if it means nothing.
 * @property {string | null} name
 * @property {string} nameKey What the name was computed from.
 * @property {number[] | null} runs The ids of its runs of text.
 * @property {number} stands The node that stands for it in the latest look, or 0.
 *
 * @typedef {object} Seen A node of the latest look.
 * @property {TreeNode} node
 * @property {Entry} entry
 * @property {Piece | null} piece The first of a run of text.
 *
 * @typedef {object} Clip
 * @property {Box} view What is on screen now.
 * @property {Box} reach What scrolling could bring there.
 *
 * @typedef {object} Place What an element passes down to its content.
 * @property {Clip} clip
 * @property {Clip} absolute The clip of absolutely positioned content.
 * @property {Clip} fixed
 * @property {string} background
 * @property {boolean} disabled
 * @property {boolean} inControl
 * @property {boolean} pointer
 *
 * @typedef {object} Flow The children of one node, as they are gathered.
 * @property {Entry} owner
 * @property {boolean} shown
 * @property {TreeNode[]} nodes
 * @property {string} text The unfinished run.
 * @property {Piece | null} piece
 * @property {Box | null} box
 * @property {boolean} midLine
 * @property {number} runs
 */

/**
 * @param {string} token
 * @returns {boolean} Whether the hooks are new, and so may have missed something.
 */
function installHooks(token) {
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
  const confirm = (event) => apply(preventDefault, event, []);

  /** @param {Event} event */
  function record(event) {
    recording = event.cancelable;
    if (!recording) timers.clear();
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
    apply(addEventListener, window, [token + "record", record]);
    apply(addEventListener, window, [token + "alive", confirm]);
  }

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

/**
 * @param {string} token
 * @param {Record<string, number>} flag The bits of uitree.State and uitree.Actions, by name.
 */
function installHelper(token, flag) {
  const maxNodes = 200000;
  const maxText = 1 << 20;
  const { click: clicks, focus: focuses, setValue: sets } = flag;

  // ---- The DOM, safe from forms whose fields are named "id" or "childNodes" ----

  const { getAttribute, getBoundingClientRect, getClientRects, matches, checkVisibility } = Element.prototype;

  /**
   * @template {object} T
   * @template {keyof T} K
   * @param {T} object
   * @param {K} key
   * @returns {T[K]}
   */
  const own = (object, key) => /** @type {T[K]} */ (Reflect.get(Object.getPrototypeOf(object), key, object));
  /** @param {Element} element @param {string} name */
  const attr = (element, name) => getAttribute.call(element, name);
  /** @param {string} words */
  const setOf = (words) => new Set(words.split(" "));
  /** @param {string} text */
  const tidy = (text) => text.replace(/\s+/g, " ").trim();

  /** @param {string} question @param {EventTarget} [target] @param {boolean} [composed] */
  const askPage = (question, target = window, composed = false) =>
    !EventTarget.prototype.dispatchEvent.call(target, new Event(token + question, { cancelable: true, composed }));
  /** @param {object} message */
  const tellGo = (message) => Reflect.get(globalThis, token + "tell")?.(JSON.stringify(message));

  /** @type {WeakMap<Element, ShadowRoot>} */
  const closedRoots = new WeakMap();
  /** @param {Element} element */
  const shadowOf = (element) => own(element, "shadowRoot") ?? closedRoots.get(element) ?? null;

  /** @param {Element} element @returns {Iterable<Node>} Its children in the flat tree. */
  function childrenOf(element) {
    const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
    if (assigned.length > 0) return assigned;
    if (element instanceof HTMLDetailsElement && !element.open) return element.querySelectorAll(":scope > summary");
    return own(/** @type {Node} */ (shadowOf(element) ?? element), "childNodes");
  }

  /** @param {Element} element @returns {Element | null} */
  function parentOf(element) {
    const parent = own(element, "parentNode");
    if (parent instanceof ShadowRoot) return parent.host;
    if (!(parent instanceof Element)) return null;
    return (shadowOf(parent) && entries.get(element)?.parent?.element) || parent;
  }

  /** @param {Element} outer @param {Element | null} inner */
  function holds(outer, inner) {
    while (inner && inner !== outer) inner = parentOf(inner);
    return inner !== null;
  }

  function activeElement() {
    let active = document.activeElement;
    for (let inner; active && (inner = shadowOf(active)?.activeElement);) active = inner;
    return active;
  }

  /** @param {Point} point */
  function elementAt([x, y]) {
    let hit = document.elementFromPoint(x, y);
    for (let root; hit && (root = shadowOf(hit));) {
      let inner = root.elementFromPoint(x, y);
      // Slotted text answers with its host, and not with what it is drawn in.
      if (inner === hit) inner = root.elementsFromPoint(x, y)[0];
      if (!inner || own(inner, "getRootNode").call(inner) !== root) break;
      hit = inner;
    }
    return hit;
  }

  // ---- Boxes ----

  /** @type {Box} */
  const nowhere = { x0: 0, y0: 0, x1: 0, y1: 0 };
  /** @param {DOMRect} rect @returns {Box} */
  const boxFrom = (rect) => ({ x0: rect.left, y0: rect.top, x1: rect.right, y1: rect.bottom });
  /** @param {Element} element */
  const boxOf = (element) => boxFrom(getBoundingClientRect.call(element));
  /** @param {Box} a @param {Box} b @returns {Box} */
  const meet = (a, b) =>
    ({ x0: Math.max(a.x0, b.x0), y0: Math.max(a.y0, b.y0), x1: Math.min(a.x1, b.x1), y1: Math.min(a.y1, b.y1) });
  /** @param {Box} a @param {Box} b @returns {Box} */
  const span = (a, b) =>
    ({ x0: Math.min(a.x0, b.x0), y0: Math.min(a.y0, b.y0), x1: Math.max(a.x1, b.x1), y1: Math.max(a.y1, b.y1) });
  /** One pixel is how text is kept for screen readers alone. @param {Box} a @param {Box} b */
  const overlap = (a, b) =>
    Math.min(a.x1, b.x1) - Math.max(a.x0, b.x0) > 1 && Math.min(a.y1, b.y1) - Math.max(a.y0, b.y0) > 1;
  /** @returns {Box} */
  const viewport = () => ({ x0: 0, y0: 0, x1: innerWidth, y1: innerHeight });

  /** @param {Box} box @returns {Point[]} The centre first. */
  const pointsIn = (box) =>
    [[0.5, 0.5], [0.15, 0.5], [0.85, 0.5], [0.5, 0.15], [0.5, 0.85], [0.05, 0.1], [0.95, 0.1], [0.05, 0.9], [0.95, 0.9]]
      .map(([x, y]) => [box.x0 + x * (box.x1 - box.x0), box.y0 + y * (box.y1 - box.y0)]);

  /** Where a frame's content begins in this document, and its scale. @param {Element} element */
  function frameOrigin(element) {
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

  // ---- Roles and states, from markup ----

  /** @param {string} pairs Words of the form key=value, or value alone for its own key in lower case. */
  const tableOf = (pairs) => new Map(pairs.split(/\s+/).map((pair) => {
    const [key, value = key] = pair.split("=");
    return [key.toLowerCase(), value];
  }));
  const ariaRoles = tableOf(`alert alertDialog application article banner blockquote button caption cell checkBox code
    columnHeader comboBox complementary contentInfo definition dialog document feed figure form grid gridcell=cell group
    heading img=image image link list listBox listItem log main marquee math menu menuBar menuItem menuItemCheckBox
    menuItemRadio meter navigation note option=listBoxOption paragraph progressbar=progressIndicator radio=radioButton
    radioGroup region row rowHeader scrollBar search searchbox=searchInput separator=splitter slider spinButton status
    switch tab table tabList tabPanel term textbox=textInput timer toolbar tooltip tree treeGrid treeItem`);
  const tagRoles = tableOf(`article aside=complementary audio blockquote button canvas caption dd=definition details=group
    dialog dl=descriptionList dt=term embed=iframe fieldset=group figure form frame=iframe h1=heading h2=heading h3=heading
    h4=heading h5=heading h6=heading iframe img=image li=listItem main menu=list meter nav=navigation object=iframe ol=list
    output=status p=paragraph pre=code progress=progressIndicator search summary=disclosureTriangle table td=cell
    textarea=multilineTextInput tr=row ul=list video`);
  const inputRoles = tableOf(`button checkbox=checkBox color=colorWell date=dateInput datetime-local=dateTimeInput
    email=emailInput file=button image=button month=monthInput number=numberInput password=passwordInput radio=radioButton
    range=slider reset=button search=searchInput submit=button tel=phoneNumberInput time=timeInput url=urlInput
    week=weekInput`);
  const pressedRoles = setOf("button link checkBox radioButton switch tab menuItem menuItemCheckBox menuItemRadio " +
    "listBoxOption treeItem disclosureTriangle");
  const widgetRoles = setOf("comboBox listBox slider spinButton textInput searchInput");
  const toggledRoles = setOf("checkBox radioButton switch menuItemCheckBox menuItemRadio");
  const rangeRoles = setOf("slider spinButton progressIndicator meter");
  const cellRoles = setOf("cell columnHeader rowHeader");
  const textRoles = setOf("heading cell columnHeader rowHeader caption term tooltip");
  const pressedInputs = setOf("button checkbox file image radio reset submit");
  const pickedInputs = setOf("color date datetime-local month range time week");
  const disguisedInputs = setOf("checkbox radio file range select-one");
  const opaqueTags = setOf("input textarea select iframe frame embed object img canvas video audio progress meter");
  const silentTags = setOf("head script style template noscript link meta title desc defs datalist");

  /** @param {Element} element @param {string} tag @param {boolean} labelled */
  function implicitRole(element, tag, labelled) {
    switch (tag) {
      case "a":
        return attr(element, "href") === null ? "" : "link";
      case "input": {
        const input = /** @type {HTMLInputElement} */ (element);
        return input.list && !pickedInputs.has(input.type) ? "editableComboBox" : inputRoles.get(input.type) ?? "textInput";
      }
      case "select": {
        const select = /** @type {HTMLSelectElement} */ (element);
        return select.multiple || select.size > 1 ? "listBox" : "comboBox";
      }
      case "th": {
        const scope = attr(element, "scope") ?? "";
        const besideData = !element.closest("thead") && element.parentElement?.querySelector(":scope > td:not(:empty)");
        return scope.startsWith("row") || (!scope.startsWith("col") && besideData) ? "rowHeader" : "columnHeader";
      }
      case "header":
      case "footer":
        if (element.closest("article, aside, main, nav, section")) return "";
        return tag === "header" ? "banner" : "contentInfo";
      case "section":
        return labelled ? "region" : "";
      case "svg":
        return labelled || element.querySelector(":scope > title") ? "image" : "";
      default:
        return tagRoles.get(tag) ?? "";
    }
  }

  /** @param {Entry} entry @returns {Markup} */
  function readMarkup(entry) {
    const { element } = entry;
    const tag = own(element, "localName");
    /** @type {Record<string, string | undefined>} */
    const a = Object.create(null);
    for (const name of own(element, "getAttributeNames").call(element)) a[name] = attr(element, name) ?? "";

    const input = element instanceof HTMLInputElement ? element : null;
    const field = (input !== null && !pressedInputs.has(input.type)) || tag === "textarea";
    const editor = "contenteditable" in a && own(/** @type {HTMLElement} */ (element), "isContentEditable") &&
      !own(element, "parentElement")?.isContentEditable;
    const labelled = Boolean(a["aria-label"]?.trim() || a["aria-labelledby"] || a.title);
    const implied = editor ? "multilineTextInput" : implicitRole(element, tag, labelled);
    const native = input !== null || field || tag === "select" || pressedRoles.has(implied);
    const asked = a.role?.toLowerCase().split(/\s+/) ?? [];
    let role = asked.map((name) => ariaRoles.get(name)).find(Boolean) ?? implied;
    if (implied === "iframe" || (field && role === "textInput")) role = implied;
    else if (role === "comboBox" && (field || editor)) role = "editableComboBox";
    else if (role === "textInput" && a["aria-multiline"] === "true") role = "multilineTextInput";
    else if (!native && !editor && (asked[0] === "none" || asked[0] === "presentation")) role = "";
    // It stays a password while a "show" button has it in the clear.
    entry.secret ||= field && (input?.type === "password" || /password/.test(a.autocomplete ?? "") ||
      getComputedStyle(element).getPropertyValue("-webkit-text-security") === "disc");
    if (entry.secret) role = "passwordInput";

    let actions = 0;
    if (native || editor || pressedRoles.has(role) || widgetRoles.has(role)) actions = clicks | focuses;
    if (field || editor || tag === "select") actions |= sets;
    if (a.draggable === "true") actions |= clicks;
    if (Number(a.tabindex) >= 0) actions |= focuses;

    const cell = element instanceof HTMLTableCellElement ? element : null;
    const fixed = {
      author: a["data-testid"] || a["data-test-id"] || a["data-test"] || a.id || undefined,
      url: element instanceof HTMLAnchorElement && !/^(data|javascript):/.test(element.href) ? element.href || undefined : undefined,
      placeholder: a.placeholder || a["aria-placeholder"] || undefined,
      description: a["aria-description"] || undefined,
      level: Math.trunc(Number(a["aria-level"] ?? /^h(\d)$/.exec(tag)?.[1])) % 100 || undefined,
      rows: cell && cell.rowSpan > 1 ? cell.rowSpan : undefined,
      columns: cell && cell.colSpan > 1 ? cell.colSpan : undefined,
    };
    return {
      tag, role, actions, labelled, editor,
      state: readState(element, tag, role, a),
      fixed: Object.values(fixed).some(Boolean) ? fixed : undefined,
      root: /** @type {Document | ShadowRoot} */ (own(element, "getRootNode").call(element)),
    };
  }

  /** @param {Element} element @param {string} tag @param {string} role @param {Record<string, string | undefined>} a */
  function readState(element, tag, role, a) {
    let state = 0;
    if (a["aria-disabled"] === "true" || "inert" in a || (role && tag !== "fieldset" && matches.call(element, ":disabled"))) {
      state |= flag.disabled;
    }
    if (!role) return state;
    if (a["aria-readonly"] === "true" || "readonly" in a) state |= flag.readOnly;
    if (a["aria-required"] === "true" || "required" in a) state |= flag.required;
    if (a["aria-invalid"] && a["aria-invalid"] !== "false") state |= flag.invalid;
    if (a["aria-busy"] === "true") state |= flag.busy;
    if (a["aria-modal"] === "true" || (tag === "dialog" && matches.call(element, ":modal"))) state |= flag.modal;
    if (a["aria-multiselectable"] === "true" || (tag === "select" && "multiple" in a)) state |= flag.multiselectable;
    if (a["aria-selected"] === "true") state |= flag.selected;
    if (tag === "ol") state |= flag.ordered;
    const toggled = a["aria-checked"] ?? a["aria-pressed"] ?? (toggledRoles.has(role) ? "false" : "");
    if (toggled) state |= toggled === "true" ? flag.checked : toggled === "mixed" ? flag.mixed : flag.unchecked;
    const expanded = tag === "summary" ? String(element.parentElement?.hasAttribute("open")) : a["aria-expanded"];
    if (expanded) state |= expanded === "true" ? flag.expanded : flag.collapsed;
    return state;
  }

  // ---- Names, after the W3C's accessible name computation ----

  /** @type {Map<Document | ShadowRoot, Map<Element, HTMLLabelElement[]>>} */
  const labelIndex = new Map();

  /** An element's own list of labels costs a search of the whole document. @param {Entry} entry */
  function labelsOf({ element, markup }) {
    const root = markup?.root ?? document;
    let index = labelIndex.get(root);
    if (!index) {
      labelIndex.set(root, index = new Map());
      for (const label of root.querySelectorAll("label")) {
        if (label.control) index.set(label.control, [...index.get(label.control) ?? [], label]);
      }
    }
    return index.get(element);
  }

  /** @param {Element} element @param {"::before" | "::after"} which */
  function generatedText(element, which) {
    const { content, display } = getComputedStyle(element, which);
    if (!content.includes('"') || display === "none") return "";
    /** @type {string[]} */
    const parts = content.replace(/url\(".*?"\)/g, "").match(/"(?:[^"\\]|\\.)*"|\//g) ?? [];
    const text = parts.slice(parts.indexOf("/") + 1).map((part) => part.slice(1, -1))
      .join("").replace(/\\a ?/g, " ").replace(/\\(.)/g, "$1");
    return display === "inline" && !parts.includes("/") ? text : ` ${text} `;
  }

  /**
   * @param {Element} element
   * @param {Element} subject What is being named; it adds nothing to its own label.
   * @param {boolean} evenHidden
   * @returns {string}
   */
  function contentText(element, subject, evenHidden) {
    const { visibility, textTransform } = getComputedStyle(element);
    let text = generatedText(element, "::before");
    for (const child of childrenOf(element)) {
      if (child instanceof Text && (evenHidden || visibility === "visible")) {
        text += textTransform === "uppercase" ? child.data.toUpperCase() : child.data;
      } else if (child instanceof Element && child !== subject && !silentTags.has(own(child, "localName"))) {
        const { display } = getComputedStyle(child);
        if (!evenHidden && (display === "none" || attr(child, "aria-hidden") === "true")) continue;
        if (/^(group|menu|tree|listbox)$/.test(attr(child, "role") ?? "")) continue;
        const given = heldText(child) ?? givenName(child);
        const part = given || contentText(child, subject, evenHidden) || attr(child, "title") || "";
        const joins = !given && !(child instanceof HTMLBRElement) && (display === "inline" || display === "contents");
        text += joins ? part : ` ${part} `;
      }
    }
    return text + generatedText(element, "::after");
  }

  /** What a field adds to a label that surrounds it. @param {Element} element */
  function heldText(element) {
    if (element instanceof HTMLSelectElement) return element.selectedOptions[0]?.label || " ";
    if (element instanceof HTMLTextAreaElement || (element instanceof HTMLInputElement && !pressedInputs.has(element.type))) {
      const entry = entryOf(element);
      entry.markup ??= readMarkup(entry);
      return (!entry.secret && element.value) || " ";
    }
    return null;
  }

  /** The name that an element's own markup gives. @param {Element} element @returns {string} */
  function givenName(element) {
    const label = attr(element, "aria-label")?.trim();
    if (label) return label;
    if (element instanceof HTMLInputElement) {
      const byDefault = { submit: "Submit", image: "Submit", reset: "Reset", file: "Choose File" }[element.type] ?? "";
      if (element.type === "image") return element.alt || element.value || element.title || byDefault;
      return (["button", "submit", "reset"].includes(element.type) && element.value) || byDefault;
    }
    if (element instanceof HTMLImageElement) return element.alt;
    return element instanceof SVGElement ? element.querySelector(":scope > title")?.textContent ?? "" : "";
  }

  /** @param {Entry} entry @param {Markup} markup */
  function computeName(entry, { tag, role, root, fixed }) {
    const { element } = entry;
    const referred = (attr(element, "aria-labelledby") ?? "").split(/\s+/).flatMap((id) => root.getElementById(id) ?? []);
    const caption = { fieldset: ":scope > legend", table: ":scope > caption", figure: ":scope > figcaption" }[tag];
    const labels = caption ? [...element.querySelectorAll(caption)] : labelsOf(entry) ?? [];
    return tidy(referred.map((other) => (other === element ? null : heldText(other)) ??
        (givenName(other) || contentText(other, element, !isPlain(other)))).join(" ")) ||
      tidy(attr(element, "aria-label") ?? "") ||
      tidy(labels.filter(hasBox).map((label) => givenName(label) || contentText(label, element, false)).join(" ")) ||
      tidy(givenName(element)) ||
      (pressedRoles.has(role) ? tidy(contentText(element, element, false)) : "") ||
      tidy(attr(element, "title") || fixed?.placeholder || "");
  }

  /** @param {Entry} entry @param {Markup} markup @param {string} visibleText */
  function nameOf(entry, markup, visibleText) {
    const borrowed = markup.labelled || (markup.actions !== 0 && labelsOf(entry) !== undefined);
    const key = borrowed ? `${mutations} ${visibleText}` : visibleText;
    if (entry.name === null || entry.nameKey !== key) {
      entry.name = computeName(entry, markup).slice(0, maxText);
      entry.nameKey = key;
    }
    return entry.name;
  }

  // ---- What can be seen, from style ----

  const strictly = { checkOpacity: true, checkVisibilityCSS: true };
  /** @param {Element} element */
  const hasBox = (element) => getClientRects.call(element).length > 0;
  /** It has a box, and is neither hidden nor transparent. @param {Element} element */
  const isPlain = (element) => checkVisibility.call(element, strictly);
  const clearColour = /^rgba\(.*, 0(\.0[0-4]\d*)?\)$/;

  /** @type {Paint} */
  const unpainted = {
    display: "none", position: "static", overflowX: "visible", overflowY: "visible", background: "",
    gone: true, clear: false, hidden: false, transformed: false, pointer: false,
  };

  /** @param {Element} element @param {CSSStyleDeclaration} style @returns {Paint} */
  function readPaint(element, style) {
    const { display } = style;
    if (display === "none") return unpainted;
    const { backgroundColor, overflow } = style;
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
    let background = backgroundColor.startsWith("rgb(") ? backgroundColor : clearColour.test(backgroundColor) ? "" : "?";
    if (style.backgroundImage !== "none" || position !== "static" || display.endsWith("grid")) background = "?";
    return {
      display, position, overflowX, overflowY, background,
      gone: cutAway || style.contentVisibility === "hidden",
      clear: Number(style.opacity) < 0.05,
      hidden: style.visibility !== "visible",
      transformed: style.transform !== "none",
      pointer: style.cursor === "pointer" || style.cursor === "grab",
    };
  }

  /** @param {Element} element @param {CSSStyleDeclaration} style @param {string} background */
  function isLegible(element, style, background) {
    if (style.visibility !== "visible") return false;
    if (element instanceof SVGElement) return true;
    const ink = style.getPropertyValue("-webkit-text-fill-color");
    if (ink !== background && !clearColour.test(ink)) return true;
    if (style.textShadow !== "none" || parseFloat(style.getPropertyValue("-webkit-text-stroke-width")) > 0) return true;
    for (let at = /** @type {Element | null} */ (element); at; at = parentOf(at)) {
      if (getComputedStyle(at).backgroundClip.includes("text")) return true;
    }
    return false;
  }

  const range = new Range();

  /** @param {Piece} piece @param {Element} parent @param {CSSStyleDeclaration} style @param {Box} corner @param {string} background */
  function readPiece(piece, parent, style, corner, background) {
    const collapse = style.getPropertyValue("white-space-collapse") || (style.whiteSpace.startsWith("pre") ? "preserve" : "collapse");
    piece.verbatim = collapse !== "collapse";
    piece.text = piece.verbatim ? piece.node.data : piece.node.data.replace(/[ \t\r\n\f]+/g, " ");
    if (piece.blank) return;
    range.selectNodeContents(piece.node);
    const box = boxFrom(range.getBoundingClientRect());
    piece.box = { x0: box.x0 - corner.x0, y0: box.y0 - corner.y0, x1: box.x1 - corner.x0, y1: box.y1 - corner.y0 };
    if (box.y1 - box.y0 < 3 || !isLegible(parent, style, background)) piece.text = "";
  }

  /** The box that scrolling can bring into an element, and how far it has. @param {Element} element @param {Box} box */
  function scrollOf(element, box) {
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

  /** @param {string} overflow */
  const scrolls = (overflow) => overflow === "auto" || overflow === "scroll";

  /** @param {Clip} outer @param {Box} box @param {Paint} paint @param {Box | undefined} scrolled @returns {Clip} */
  function clipWithin(outer, box, { overflowX, overflowY }, scrolled) {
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

  // ---- What is remembered between looks ----
  //
  // Every look asks every element whether it is visible and where. The dearer
  // questions are asked again only of what is in view, has changed size, or lies
  // under a changed attribute.

  /** @type {WeakMap<Element, Entry>} */
  const entries = new WeakMap();
  /** @type {Map<number, Seen>} */
  let seen = new Map();
  /** @type {Set<Document | ShadowRoot>} */
  let roots = new Set();
  /** @type {number[]} */
  let freed = [];
  const ids = new FinalizationRegistry((/** @type {number} */ id) => freed.push(id));
  let lastID = 0;
  let version = 0;
  let mutations = 0;
  let allStale = true;
  let watched = false;

  /** @param {Element} owner */
  function newID(owner) {
    ids.register(owner, ++lastID);
    return lastID;
  }

  /** @param {Element} element @returns {Entry} */
  function entryOf(element) {
    let entry = entries.get(element);
    if (!entry) {
      entries.set(element, entry = {
        element, id: 0, parent: null, content: null, markup: null, paint: null, stale: true, plain: false, width: 0,
        height: 0, listens: false, secret: false, pinned: false, name: null, nameKey: "", runs: null, stands: 0,
      });
    }
    return entry;
  }

  /** @param {Element} element @returns {(Entry | Piece)[]} */
  function readContent(element) {
    /** @type {(Entry | Piece)[]} */
    const content = [];
    for (const node of childrenOf(element)) {
      if (node instanceof Text) content.push({ node, text: "", blank: !/\S/.test(node.data), verbatim: false, box: nowhere });
      else if (node instanceof Element && !silentTags.has(own(node, "localName"))) content.push(entryOf(node));
    }
    return content;
  }

  function announce() {
    if (watched) tellGo({ changed: true });
    watched = false;
  }

  /** @param {MutationRecord[]} records */
  function noteMutations(records) {
    if (records.length === 0) return;
    mutations++;
    labelIndex.clear();
    for (const { type, target, addedNodes, attributeName, oldValue } of records) {
      const holder = type === "characterData" ? target.parentNode : target;
      const element = holder instanceof ShadowRoot ? holder.host : holder;
      if (!(element instanceof Element)) continue;
      if (element instanceof HTMLStyleElement || element === document.head) allStale = true;
      for (const added of addedNodes) {
        const moved = added instanceof Element && entries.get(added);
        if (moved) moved.stale = true;
      }
      if (attributeName === "type" && oldValue === "password") entryOf(element).secret = true;
      let entry = entries.get(element) ?? null;
      if (entry && type === "attributes") entry.stale = true;
      else if (entry) entry.content = null;
      for (; entry; entry = entry.parent) entry.name = null;
    }
    announce();
  }

  const observer = new MutationObserver(noteMutations);
  const everything = { subtree: true, childList: true, attributes: true, characterData: true };

  // ---- The walk ----

  /** What one look gathers. */
  function newWalk() {
    return {
      screen: nowhere,
      origin: { x: 0, y: 0, scale: 1 },
      /** @type {Map<number, Seen>} */
      seen: new Map(),
      /** @type {Set<Document | ShadowRoot>} */
      roots: new Set(),
      /** @type {{entry: Entry, box: Box}[]} Positioned elements in view, which may cover others. */
      layers: [],
      /** @type {{seen: Seen, box: Box}[]} */
      targets: [],
    };
  }
  let walk = newWalk();

  /** @param {Document | ShadowRoot} root */
  function enter(root) {
    walk.roots.add(root);
    if (roots.has(root)) return false;
    observer.observe(root, everything);
    return true;
  }

  /** @param {Entry} owner @param {boolean} shown @returns {Flow} */
  const newFlow = (owner, shown) => ({ owner, shown, nodes: [], text: "", piece: null, box: null, midLine: false, runs: 0 });

  /** @param {number} id @param {string} role @param {Box | null} box In view. @returns {TreeNode} */
  function newNode(id, role, box) {
    const { x, y, scale } = walk.origin;
    return {
      id, role, state: box ? 0 : flag.offscreen, actions: 0, name: undefined, value: undefined, fixed: undefined,
      submits: undefined, range: undefined, scroll: undefined, children: undefined,
      box: box ? [x + scale * box.x0, y + scale * box.y0, x + scale * box.x1, y + scale * box.y1].map(Math.round) : undefined,
    };
  }

  /** @param {Flow} flow @param {TreeNode} node @param {boolean} inline */
  function append(flow, node, inline) {
    node.state = inline && flow.midLine ? node.state | flag.inline : node.state & ~flag.inline;
    flow.nodes.push(node);
    flow.midLine = inline;
  }

  /** Makes a node of the text gathered so far. @param {Flow} flow */
  function endRun(flow) {
    const { owner, piece } = flow;
    if (!piece) return;
    const runs = owner.runs ??= [];
    const node = newNode(runs[flow.runs++] ??= newID(owner.element), "label", flow.box);
    node.name = flow.text.trim().slice(0, maxText);
    walk.seen.set(node.id, { node, entry: owner, piece });
    append(flow, node, true);
    flow.text = "";
    flow.piece = flow.box = null;
  }

  /** @param {Flow} flow @param {Piece} piece @param {Box} corner @param {Clip} clip */
  function addPiece(flow, piece, corner, clip) {
    if (!piece.blank) {
      const { x0, y0, x1, y1 } = piece.box;
      const box = { x0: corner.x0 + x0, y0: corner.y0 + y0, x1: corner.x0 + x1, y1: corner.y0 + y1 };
      if (piece.text === "" || !overlap(box, clip.reach)) return;
      flow.piece ??= piece;
      if (overlap(box, clip.view)) flow.box = flow.box ? span(flow.box, box) : box;
    } else if (!flow.piece) {
      return;
    }
    const doubled = flow.text !== "" && !piece.verbatim && piece.text[0] === " " && flow.text.endsWith(" ");
    flow.text += doubled ? piece.text.slice(1) : piece.text;
  }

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
  function visit(entry, flow, outer, stale) {
    const { element } = entry;
    const plain = isPlain(element);
    let box = boxOf(element);
    const [width, height] = [box.x1 - box.x0, box.y1 - box.y0];
    stale ||= entry.stale || (plain && !entry.plain);
    const fresh = stale || !entry.content || plain !== entry.plain || (!plain && width === 0) ||
      Math.abs(width - entry.width) > 0.1 || Math.abs(height - entry.height) > 0.1 || overlap(box, walk.screen);
    const style = fresh ? getComputedStyle(element) : null;
    if (stale) entry.markup = entry.content = entry.name = null;
    const markup = entry.markup ??= readMarkup(entry);
    // What happened below it while it was not drawn went unread.
    stale ||= entry.paint !== null && (entry.paint.gone || entry.paint.clear);
    const paint = entry.paint = style ? readPaint(element, style) : /** @type {Paint} */ (entry.paint);
    entry.stale = false;
    entry.plain = plain;
    entry.width = width;
    entry.height = height;
    entry.stands = 0;

    const { position } = paint;
    let clip = outer.clip;
    if (position === "top") clip = { view: walk.screen, reach: span(viewport(), box) };
    else if (position === "fixed") clip = outer.fixed;
    else if (position === "absolute") clip = outer.absolute;
    const drawn = !paint.gone && !paint.clear;
    let shown = plain && drawn && overlap(box, clip.reach);
    if (!shown) {
      const disguise = markup.actions !== 0 && disguiseOf(entry, box, outer.clip);
      if (disguise) [shown, box, clip] = [true, disguise, outer.clip];
      else if (!drawn) return;
    }
    if (markup.tag === "br") {
      endRun(flow);
      return void (flow.midLine = false);
    }
    const inView = shown && overlap(box, clip.view);
    if (inView && (position !== "static" || paint.transformed)) {
      walk.layers.push({ entry, box: markup.state & flag.modal ? walk.screen : box });
    }

    let { actions } = markup;
    if (!(actions & clicks) && !outer.inControl && markup.tag !== "label" && markup.tag !== "body" && markup.tag !== "html") {
      const closed = markup.root instanceof ShadowRoot && markup.root.mode === "closed";
      if (fresh) entry.listens = askPage("listens", element, !closed);
      if (entry.listens || (paint.pointer && !outer.pointer && !paint.hidden)) actions |= clicks;
    }
    const clips = paint.overflowX !== "visible" || paint.overflowY !== "visible";
    const scroll = clips && (scrolls(paint.overflowX) || scrolls(paint.overflowY)) ? scrollOf(element, box) : null;
    const place = placeWithin(outer, clips ? clipWithin(clip, box, paint, scroll?.reach) : clip, markup, paint);

    const meaningful = markup.role !== "" || actions !== 0 || scroll !== null || markup.fixed?.author !== undefined ||
      entry.pinned || (markup.labelled && attr(element, "title") === null);
    const merges = !meaningful && (paint.display === "inline" || paint.display === "contents" || paint.display === "ruby");
    const inner = merges ? flow : newFlow(entry, shown);
    if (opaqueTags.has(markup.tag)) entry.content = [];
    else visitContent(entry, inner, place, box, style, stale);
    if (merges) return;

    endRun(inner);
    const inline = paint.display.startsWith("inline") || paint.display === "contents";
    /** @type {TreeNode | null} */
    let node = inner.nodes[0] ?? null;
    // An empty cell still holds its column.
    const wanted = node !== null || shown || (plain && flow.shown && cellRoles.has(markup.role));
    if (wanted && (meaningful || inner.nodes.length > 1)) {
      const visible = inView || inner.nodes.some((child) => child.box) ? box : null;
      node = newNode(entry.id ||= newID(element), markup.role || "genericContainer", visible);
      node.state |= markup.state | (place.disabled && actions ? flag.disabled : 0);
      node.actions = actions;
      node.scroll = scroll?.position;
      node = complete(node, entry, markup, inner.nodes);
      if (node) {
        const found = { node, entry, piece: null };
        walk.seen.set(node.id, found);
        if (inView && (actions & clicks || node.role === "iframe")) walk.targets.push({ seen: found, box: meet(box, clip.view) });
      }
    }
    if (node || !inline) endRun(flow);
    if (node) append(flow, node, inline);
    else if (!inline && position === "static") flow.midLine = false;
    entry.stands = node?.id ?? 0;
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
    const shadow = style || entry.markup?.tag.includes("-") || hosts.has(element) ? shadowOf(element) : null;
    if (shadow) hosts.add(element);
    if ((shadow && enter(shadow)) || entry.markup?.tag === "slot" || !entry.content) {
      entry.content = readContent(element);
      entry.name = null;
      style ??= getComputedStyle(element);
    }
    for (const item of entry.content) {
      if ("element" in item) {
        item.parent = entry;
        visit(item, flow, place, stale);
      } else {
        if (style) readPiece(item, element, style, box, place.background);
        addPiece(flow, item, box, place.clip);
      }
    }
  }
  /** @type {WeakSet<Element>} */
  const hosts = new WeakSet();

  /** @param {TreeNode[]} nodes @returns {string} */
  const textOf = (nodes) => nodes.length === 1 && !nodes[0].children ? nodes[0].name ?? "" : nodes.map((node, i) =>
    (i === 0 ? "" : node.state & flag.inline ? " " : "\n") + (node.children ? textOf(nodesOf(node.children)) : node.name ?? "")).join("");
  /** @param {number[]} list */
  const nodesOf = (list) => list.flatMap((id) => walk.seen.get(id)?.node ?? []);
  /** @param {TreeNode} node @returns {boolean} */
  const isDecor = (node) => node.actions === 0 && !node.scroll &&
    (node.role === "label" || node.role === "image" || node.role === "genericContainer") &&
    !walk.seen.get(node.id)?.entry.pinned && (!node.children || nodesOf(node.children).every(isDecor));
  /** @param {string} text */
  const squeeze = (text) => text.replace(/\s+/g, "").toLowerCase();

  /** @param {TreeNode} node */
  function forget(node) {
    if (node.children) nodesOf(node.children).forEach(forget);
    walk.seen.delete(node.id);
  }

  /**
   * Gives a node its name, value and children. It returns null for one that says nothing.
   * @param {TreeNode} node @param {Entry} entry @param {Markup} markup @param {TreeNode[]} children
   */
  function complete(node, entry, markup, children) {
    const { role } = markup;
    const pressed = pressedRoles.has(role);
    const onlyText = children.length === 1 && children[0].role === "label" && !children[0].fixed &&
      walk.seen.get(children[0].id)?.piece !== null;
    const text = onlyText || pressed || markup.editor || role === "heading" || role === "comboBox" ? textOf(children) : "";
    const named = markup.labelled || markup.actions !== 0 || (role !== "" && !textRoles.has(role) && role !== "row" &&
      role !== "listItem" && role !== "paragraph");
    let name = named ? nameOf(entry, markup, pressed ? text : "") : "";
    if (role === "" && onlyText && !name) {
      if (node.actions === 0 && !node.scroll) node.role = "label";
      name = text;
    } else if (textRoles.has(role) && text && attr(entry.element, "aria-label") === null) {
      name = text;
    }
    const saysName = children.length > 0 && (onlyText ? name === text || (pressed && squeeze(name).includes(squeeze(text)))
      : pressed && children.every(isDecor) && squeeze(name).includes(squeeze(text)));
    if (saysName || markup.editor) {
      children.forEach(forget);
      children = [];
    }
    if (markup.actions !== 0 || rangeRoles.has(role)) children = readValue(node, entry, markup, text) ?? children;
    node.name = name || undefined;
    node.fixed = markup.fixed;
    node.children = children.length > 0 ? children.map((child) => child.id) : undefined;
    const holdsPlace = cellRoles.has(role) || (opaqueTags.has(markup.tag) && role !== "image") || rangeRoles.has(role);
    return node.name || node.children || node.actions || node.fixed?.author || entry.pinned || holdsPlace ? node : null;
  }

  /**
   * Reads what a script can change without a mutation. It returns a select's options.
   * @param {TreeNode} node @param {Entry} entry @param {Markup} markup @param {string} text
   */
  function readValue(node, entry, markup, text) {
    const { element } = entry;
    let value = "";
    if (markup.tag === "select") {
      const select = /** @type {HTMLSelectElement} */ (element);
      node.value = Array.from(select.selectedOptions, (option) => option.label).join(", ") || undefined;
      return Array.from(select.options).filter((option) => !option.hidden).map((option) => optionNode(option, entry, node));
    } else if (markup.tag === "input" || markup.tag === "textarea") {
      const input = /** @type {HTMLInputElement} */ (element);
      if (input.type === "checkbox" || input.type === "radio") {
        node.state &= ~(flag.checked | flag.unchecked | flag.mixed);
        node.state |= input.indeterminate ? flag.mixed : input.checked ? flag.checked : flag.unchecked;
      } else if (input.type === "file") {
        value = Array.from(input.files ?? [], (file) => file.name).join(", ");
      } else if (entry.secret) {
        if (input.value !== "") node.state |= flag.filled;
      } else if (markup.actions & sets) {
        value = input.value;
        if (input.type === "range") node.range = [Number(input.min) || 0, Number(input.max || 100) || 0, input.valueAsNumber];
      }
      if (node.box && matches.call(input, ":is(:user-invalid)")) node.state |= flag.invalid;
    } else if (element instanceof HTMLProgressElement || element instanceof HTMLMeterElement) {
      node.range = ["min" in element ? element.min : 0, element.max, element.value];
      value = String(element.value);
    } else if (rangeRoles.has(markup.role) && attr(element, "aria-valuenow")) {
      node.range = [["min", 0], ["max", 100], ["now", 0]].map(([key, usual]) => Number(attr(element, `aria-value${key}`) ?? usual) || 0);
      value = attr(element, "aria-valuetext") ?? String(node.range[2]);
    } else if (markup.editor || markup.role === "comboBox") {
      value = text;
    }
    node.value = value.slice(0, maxText) || undefined;
    return null;
  }

  /** @param {HTMLOptionElement} option @param {Entry} owner @param {TreeNode} select */
  function optionNode(option, owner, select) {
    const entry = entryOf(option);
    const node = newNode(entry.id ||= newID(option), select.role === "listBox" ? "listBoxOption" : "menuListOption", null);
    node.state = (select.state & flag.offscreen) | (option.selected ? flag.selected : 0) | (option.matches(":disabled") ? flag.disabled : 0);
    node.name = option.label || undefined;
    node.value = option.value === option.label ? undefined : option.value;
    entry.parent = owner;
    entry.stands = node.id;
    walk.seen.set(node.id, { node, entry, piece: null });
    return node;
  }

  /** A hit test is dear, so it is made only where a positioned element lies over a control. @param {boolean} all */
  function markCovered(all) {
    for (const { seen: target, box } of walk.targets) {
      const [centre, ...others] = pointsIn(box);
      const [x, y] = centre;
      const { element } = target.entry;
      const under = walk.layers.some((layer) => layer.box.x0 <= x && x < layer.box.x1 && layer.box.y0 <= y && y < layer.box.y1 &&
        !holds(layer.entry.element, element) && !holds(element, layer.entry.element));
      if (all || (under && ![centre, others[4], others[7]].some((point) => reaches(target, elementAt(point))))) {
        target.node.state |= flag.covered;
      }
    }
  }

  /** The name of the button that Enter in a field presses. @param {Element} element */
  function submitterOf(element) {
    if (!(element instanceof HTMLInputElement || element instanceof HTMLSelectElement) || !element.form) return undefined;
    const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
    const buttons = /** @type {NodeListOf<HTMLInputElement>} */ (root.querySelectorAll("button, input[type=submit], input[type=image]"));
    const button = [...buttons].find(({ form, type }) => form === element.form && (type === "submit" || type === "image"));
    if (!button) return undefined;
    const entry = entryOf(button);
    const [name, text] = [computeName(entry, readMarkup(entry)), tidy(button.innerText)];
    return squeeze(name).includes(squeeze(text)) ? name : `${name} (${text})`;
  }

  /** @param {number[] | undefined} a @param {number[] | undefined} b */
  const sameList = (a, b) => a === b || (a !== undefined && b !== undefined && a.length === b.length && a.every((n, i) => n === b[i]));
  /** @param {TreeNode} a @param {TreeNode} b */
  const sameNode = (a, b) => a.state === b.state && a.name === b.name && a.value === b.value && a.role === b.role &&
    a.actions === b.actions && a.submits === b.submits && sameList(a.box, b.box) && sameList(a.children, b.children) &&
    sameList(a.scroll, b.scroll) && sameList(a.range, b.range) &&
    (a.fixed === b.fixed || JSON.stringify(a.fixed) === JSON.stringify(b.fixed));

  /** @param {Element} top @param {Box} screen */
  function visitDocument(top, screen) {
    const scroll = scrollOf(document.scrollingElement ?? top, viewport());
    const clip = { view: screen, reach: scroll?.reach ?? viewport() };
    const dark = getComputedStyle(top).colorScheme.includes("dark");
    const place = {
      clip, absolute: clip, fixed: { view: screen, reach: viewport() }, disabled: false, inControl: false, pointer: false,
      background: dark || window !== window.top ? "?" : "rgb(255, 255, 255)",
    };
    // The root is not the <html> element, which may be replaced, or be hoisted away.
    const entry = { ...entryOf(top), id: rootID };
    const flow = newFlow(entry, true);
    visit(entryOf(top), flow, place, allStale);
    endRun(flow);
    const root = newNode(rootID, "rootWebArea", overlap(screen, screen) ? viewport() : null);
    let children = flow.nodes.map((node) => node.id);
    const [only] = flow.nodes;
    if (flow.nodes.length === 1 && only.role === "genericContainer" && !only.fixed && !only.scroll && only.children && !only.actions) {
      walk.seen.delete(only.id);
      children = only.children;
    }
    if (document.readyState === "loading") root.state |= flag.busy;
    root.name = document.title || undefined;
    root.fixed = /** @type {Fixed} */ ({ url: location.href.slice(0, 8192) });
    root.scroll = scroll?.position;
    root.children = children;
    walk.seen.set(rootID, { node: root, entry, piece: null });
  }
  const rootID = ++lastID;

  /**
   * Returns the nodes that differ from those of the look that Go has.
   * @param {{version: number, origin: typeof walk.origin, view: Box | null, covered: boolean}} request
   */
  function look(request) {
    noteMutations(observer.takeRecords());
    listen();
    // A frame that may not run scripts calls no observer either.
    if (!hears()) [allStale, mutations] = [true, mutations + 1];
    walk = newWalk();
    walk.origin = request.origin;
    walk.screen = meet(viewport(), request.view ?? viewport());
    enter(document);
    visitDocument(document.documentElement ?? document.createElement("html"), walk.screen);
    range.selectNodeContents(document);
    if (walk.seen.size > maxNodes) throw new Error(`the page has ${walk.seen.size} elements, and the limit is ${maxNodes}`);
    markCovered(request.covered);

    const active = activeElement();
    const focused = active && walk.seen.get(entries.get(active)?.id ?? 0)?.node;
    if (focused) focused.submits = submitterOf(active);
    const nodes = [];
    const frames = [];
    for (const { node, entry } of walk.seen.values()) {
      const before = request.version === version ? seen.get(node.id) : undefined;
      if (node.role === "iframe") {
        const view = walk.targets.find((target) => target.seen.node === node)?.box ?? nowhere;
        frames.push({ node, view, origin: frameOrigin(entry.element) });
      } else if (!before || !sameNode(before.node, node)) {
        nodes.push(node);
      }
    }
    const answer = { version: ++version, root: rootID, focus: focused?.id, nodes, frames, freed, listening: askPage("alive") };
    [seen, roots, freed, allStale, watched] = [walk.seen, walk.roots, [], false, true];
    return answer;
  }

  /** Gives each element that a selector matches a node of its own, and returns their ids. @param {string} css */
  function query(css) {
    return [...new Set([document, ...roots])].flatMap((root) => [...root.querySelectorAll(css)]).map((element) => {
      const entry = entryOf(element);
      entry.pinned ||= seen.get(entry.id)?.entry !== entry;
      return entry.id ||= newID(element);
    });
  }

  // ---- Aiming ----

  /** @param {number} id @returns {Seen} */
  function find(id) {
    const found = seen.get(id);
    if (!found || !own(found.entry.element, "isConnected")) throw new Error("stale");
    return found;
  }

  /** The controls from an element up to, and without, one that holds it. @param {Element | null} inner @param {Element} outer */
  function controlBetween(inner, outer) {
    for (; inner && inner !== outer; inner = parentOf(inner)) {
      const found = seen.get(entries.get(inner)?.id ?? 0);
      if (found && (found.node.actions & clicks || found.node.role === "iframe")) return found;
    }
    return null;
  }

  /** Whether the pointer, on hit, is on a target or on what draws it. @param {Seen} target @param {Element | null} hit */
  function reaches({ entry, node }, hit) {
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
    if (!hasBox(entry.element)) range.selectNodeContents(entry.element);
    const rects = hasBox(entry.element) ? getClientRects.call(entry.element) : range.getClientRects();
    return [...rects, ...(labelsOf(entry) ?? []).flatMap((label) => [...label.getClientRects()])].map(boxFrom);
  }

  /** Names what lies over a target: the outermost part of it that does not hold the target too. @param {Element} hit @param {Element} target */
  function coverOf(hit, target) {
    let cover = hit;
    for (let up; (up = parentOf(cover)) && !holds(up, target);) cover = up;
    const [id, classes] = [attr(cover, "id"), attr(cover, "class")?.trim().split(/\s+/).slice(0, 2).join(".")];
    const tag = own(cover, "localName") + (id ? `#${id}` : classes ? `.${classes}` : "");
    return { tag: tag.slice(0, 80), id: holds(cover, target) ? 0 : entries.get(cover)?.stands };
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
  function aim(id, all) {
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
    if (inner.size === 1 && !cover) return { id: [...inner.keys()][0], points: [...inner.values()][0] };
    return { id, points, cover, crowded: inner.size > 1 };
  }

  /** The middle of what is in view of a node, whatever covers it. @param {number} id */
  function middle(id) {
    const target = find(id);
    const view = windowOn(target.entry);
    const box = boxesOf(target).find((candidate) => overlap(candidate, view));
    return { id, points: box ? pointsIn(meet(box, view)).slice(0, 1) : [] };
  }

  /**
   * Carries points from inside a frame into this document.
   * @param {number} id @param {Point[]} inside @param {boolean} test Whether to keep only those where the frame is on top.
   */
  function through(id, inside, test) {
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

  /** Scrolls to a node, and says whether it moved. @param {number} id @param {ScrollLogicalPosition} block */
  function reveal(id, block) {
    const { entry, piece } = find(id);
    const drawn = [piece?.node.parentElement, entry.element, ...labelsOf(entry) ?? []].find((element) => element && hasBox(element));
    const before = boxOf(drawn ?? entry.element);
    Element.prototype.scrollIntoView.call(drawn ?? entry.element, { block, inline: "center", behavior: "instant" });
    const after = boxOf(drawn ?? entry.element);
    return before.x0 !== after.x0 || before.y0 !== after.y0;
  }

  /** The innermost node at a point; for a frame, also that point inside it. @param {Point} point */
  function at(point) {
    const hit = elementAt(point);
    let found;
    for (let element = hit; element && !found; element = parentOf(element)) {
      const entry = entries.get(element);
      const drawn = element instanceof HTMLLabelElement && element.control ? entries.get(element.control) : undefined;
      found = seen.get(drawn?.id ?? 0) ?? seen.get(entry?.id ?? 0) ?? (entry?.runs?.length === 1 ? seen.get(entry.runs[0]) : undefined);
    }
    if (hit && found?.node.role === "iframe") {
      const { x, y, scale } = frameOrigin(hit);
      return { id: found.node.id, points: [[(point[0] - x) / scale, (point[1] - y) / scale]] };
    }
    return { id: hit ? found?.node.id ?? rootID : 0 };
  }

  // ---- Guarding a gesture ----
  //
  // The page can change between a hit test and the input that follows it. So the
  // test is made again on the event itself, before the page hears of it.

  /** @type {{target: Seen | undefined, keys: boolean, until: number, blocked: boolean} | null} */
  let guard = null;
  /** @type {Set<Animation>} */
  let oldAnimations = new Set();
  let begun = false;

  /** @param {Event} event */
  function vet(event) {
    if (!guard || !event.isTrusted || guard.keys === event instanceof MouseEvent || performance.now() > guard.until) return;
    const { target } = guard;
    if (event instanceof PointerEvent && event.type === "pointerdown") {
      const hit = elementAt([event.clientX, event.clientY]);
      const control = target && hit && holds(target.entry.element, hit) && controlBetween(hit, target.entry.element);
      guard.blocked = !target || !reaches(target, hit) || Boolean(control);
      tellGo({ landed: !guard.blocked, cover: guard.blocked && target && hit ? coverOf(hit, target.entry.element) : undefined });
    } else if (guard.keys) {
      guard.blocked = !target || !holds(target.entry.element, activeElement());
    }
    if (guard.blocked) {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
  }

  /**
   * Keeps a kind of input from all but one node; 0 is none in this frame.
   * @param {"" | "pointer" | "keys"} input @param {number} id
   */
  function arm(input, id) {
    // Should Go never call again, a person at a visible browser gets it back.
    guard = input ? { target: id ? find(id) : undefined, keys: input === "keys", until: performance.now() + 30000, blocked: false } : null;
  }

  /**
   * Arms the guard, and notes that what happens from now on is a gesture's doing.
   * @param {"" | "pointer" | "keys"} input @param {number} id
   * @returns {boolean} Whether this frame will tell where the pointer lands.
   */
  function begin(input, id) {
    arm(input, id);
    if (!begun) oldAnimations = new Set(document.getAnimations());
    begun = true;
    askPage("record");
    return hears();
  }

  // ---- Waiting ----

  /** A frame out of view is not drawn, and one that may not run scripts has no callbacks. */
  const nextFrame = () => !hears() ? Promise.resolve() : new Promise((resolve) => {
    const limit = setTimeout(resolve, 100);
    requestAnimationFrame(() => {
      clearTimeout(limit);
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = resolve;
      port2.postMessage(null);
    });
  });

  /** Whether an animation that the gesture began will soon have moved, shown or hidden something. @param {Animation} animation */
  function matters(animation) {
    const { effect } = animation;
    if (oldAnimations.has(animation) || animation.playState !== "running" || !(effect instanceof KeyframeEffect)) return false;
    return Number(effect.getComputedTiming().endTime) <= 1000 && effect.getKeyframes().some((frame) =>
      Object.keys(frame).some((key) => !/offset|easing|composite|color|shadow|background|outline|border|fill|stroke|filter/i.test(key)));
  }

  /** Lets the page draw once, and says what it is still busy with, or "". */
  async function busy() {
    const before = mutations;
    await nextFrame();
    if (document.readyState === "loading") return "the page to load";
    if (askPage("busy")) return "a timer";
    if (document.getAnimations().some(matters)) return "an animation";
    return mutations === before ? "" : "changing";
  }

  function end() {
    [guard, begun, oldAnimations] = [null, false, new Set()];
    window.dispatchEvent(new Event(token + "record"));
  }

  // ---- Fields ----

  /** Gives a node the keyboard, and says whether it kept it. @param {number} id */
  function focus(id) {
    const { element } = find(id).entry;
    own(/** @type {HTMLElement} */ (element), "focus").call(element);
    return holds(element, activeElement());
  }

  /** @param {Element} element */
  function announceInput(element) {
    element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
    element.dispatchEvent(new Event("change", { bubbles: true }));
  }

  /**
   * Sets a date, colour or range, which take keys only in the order of the user's locale, or not at all.
   * @param {number} id @param {string} text
   * @returns {{picked: boolean, wants?: string}} With wants, the text does not fit.
   */
  function pick(id, text) {
    const { element } = find(id).entry;
    if (!(element instanceof HTMLInputElement) || !pickedInputs.has(element.type)) return { picked: false };
    const trial = /** @type {HTMLInputElement} */ (element.cloneNode());
    trial.value = text;
    const fits = element.type === "range" ? text !== "" && Number(text) === trial.valueAsNumber
      : element.type === "color" ? trial.value === text.toLowerCase() : trial.value !== "" || text === "";
    if (!fits) {
      const forms = { date: "2030-12-31", time: "23:59", "datetime-local": "2030-12-31T23:59", month: "2030-12", week: "2030-W52", color: "#ff8800" };
      const form = Reflect.get(forms, element.type);
      return {
        picked: true,
        wants: form ? `a value such as ${form}` : `a number from ${element.min || 0} to ${element.max || 100} in steps of ${element.step || 1}`,
      };
    }
    element.focus();
    element.value = text;
    announceInput(element);
    return { picked: true };
  }

  /** @param {number} id @param {number[]} options */
  function choose(id, options) {
    const select = find(id).entry.element;
    const chosen = options.map((option) => find(option).entry.element);
    if (!(select instanceof HTMLSelectElement)) return false;
    select.focus();
    for (const option of select.options) option.selected = chosen.includes(option);
    announceInput(select);
    return true;
  }

  /** @param {number} id */
  function held(id) {
    const { element } = find(id).entry;
    return "value" in element && typeof element.value === "string" ? element.value : /** @type {HTMLElement} */ (element).innerText;
  }

  /** @param {number} id */
  function takesFiles(id) {
    const { element } = find(id).entry;
    return element instanceof HTMLInputElement && element.type === "file" ? element.multiple ? "many" : "one" : "";
  }

  /** @param {number} id @param {number} left @param {number} top */
  function scrollBy(id, left, top) {
    const area = id === rootID ? document.scrollingElement ?? document.documentElement : find(id).entry.element;
    Element.prototype.scrollBy.bind(area)({ left, top, behavior: "instant" });
  }

  /** @param {number} id @param {boolean} on */
  async function fullscreen(id, on) {
    if (on) await Element.prototype.requestFullscreen.call(find(id || rootID).entry.element);
    else if (document.fullscreenElement) await document.exitFullscreen();
  }

  // ---- Listeners ----

  /** @param {Event} event */
  const confirm = (event) => event.preventDefault();
  const hears = () => askPage("hears");

  /** @param {Event} event */
  function takeCarrier(event) {
    const carrier = /** @type {FocusEvent} */ (event).relatedTarget;
    carrier?.addEventListener(token, () => {
      const root = /** @type {Node} */ (carrier).parentNode;
      if (!(root instanceof ShadowRoot)) return;
      closedRoots.set(root.host, root);
      hosts.add(root.host);
    });
  }

  function restyle() {
    allStale = true;
    announce();
  }

  /** @param {Event} event */
  function noteLoad(event) {
    if (event.target instanceof HTMLLinkElement) restyle();
    else announce();
  }

  /** document.open() removes every listener, so each look adds them again. */
  function listen() {
    addEventListener(token + "hears", confirm);
    addEventListener(token + "carrier", takeCarrier);
    addEventListener("resize", restyle);
    document.addEventListener("load", noteLoad, true);
    for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "auxclick", "dblclick", "contextmenu",
      "keydown", "keypress", "beforeinput", "keyup"]) addEventListener(type, vet, true);
    for (const type of ["input", "change", "focusin", "scroll", "toggle", "transitionend", "animationend", "hashchange", "popstate"]) {
      addEventListener(type, announce, { capture: true, passive: true });
    }
  }
  listen();

  return {
    look, query, aim, middle, through, reveal, at, arm, begin, nextFrame, busy, end, focus, pick, choose, held, scrollBy,
    fullscreen, takesFiles,
    element: (/** @type {number} */ id) => find(id).entry.element,
    camera: () => ({ x: scrollX, y: scrollY, width: innerWidth, height: innerHeight, scale: 1 / devicePixelRatio }),
  };
}
