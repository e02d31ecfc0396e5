// Roles and states, from tags and attributes.

import { attr, matches, own, setOf } from "./dom.js";
import { memory } from "./memory.js";

export const { click: clicks, focus: focuses, setValue: sets } = flag;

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
export const pressedRoles = setOf("button link checkBox radioButton switch tab menuItem menuItemCheckBox menuItemRadio " +
  "listBoxOption treeItem disclosureTriangle");
const widgetRoles = setOf("comboBox listBox slider spinButton textInput searchInput");
const toggledRoles = setOf("checkBox radioButton switch menuItemCheckBox menuItemRadio");
export const rangeRoles = setOf("slider spinButton progressIndicator meter");
export const cellRoles = setOf("cell columnHeader rowHeader");
export const textRoles = setOf("heading cell columnHeader rowHeader caption term tooltip");
export const fieldTags = setOf("input textarea select");
export const pressedInputs = setOf("button checkbox file image radio reset submit");
export const pickedInputs = setOf("color date datetime-local month range time week");
export const disguisedInputs = setOf("checkbox radio file range select-one");
export const opaqueTags = setOf("input textarea select iframe frame embed object img canvas video audio progress meter");
export const silentTags = setOf("head script style template noscript link meta title desc defs datalist");

/** @param {Element} element @param {string} tag @param {boolean} labelled */
function implicitRole(element, tag, labelled) {
  switch (tag) {
    case "a":
      return attr(element, "href") === null && attr(element, "onclick") === null ? "" : "link";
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

/** @param {string} mark */
export function rememberPassword(mark) {
  const { passwords } = memory;
  passwords.delete(mark);
  if (passwords.add(mark).size > 256) passwords.delete([...passwords][0]);
}

/** @param {Entry} entry @returns {Markup} */
export function readMarkup(entry) {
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
  else if (role === "textInput" && (a["aria-multiline"] ?? String(editor)) === "true") role = "multilineTextInput";
  else if (!native && !editor && (asked[0] === "none" || asked[0] === "presentation")) role = "";
  // It stays a password while a "show" button has it in the clear.
  entry.secret ||= field && (input?.type === "password" || /password/.test(a.autocomplete ?? "") ||
    getComputedStyle(element).getPropertyValue("-webkit-text-security") === "disc");
  const marks = field ? [a.id && `#${a.id}`, a.name && `[${a.name}`].flatMap((mark) => mark || []) : [];
  if (input && field) entry.secret ||= [...marks, `=${input.value}`].some((mark) => memory.passwords.has(mark));
  if (entry.secret) marks.forEach(rememberPassword);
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
    description: a["aria-description"] || (actions !== 0 && a.title) || undefined,
    level: Math.trunc(Number(a["aria-level"] ?? /^h(\d)$/.exec(tag)?.[1])) % 100 || undefined,
    rows: cell && cell.rowSpan > 1 ? cell.rowSpan : undefined,
    columns: cell && cell.colSpan > 1 ? cell.colSpan : undefined,
  };
  return {
    tag, role, actions, labelled, editor, labelledBy: a["aria-labelledby"],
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
