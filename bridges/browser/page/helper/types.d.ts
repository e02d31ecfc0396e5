// The types that the modules share, and the two values that script.go gives them.

/** A random name for the events and the binding, so that a page cannot come upon them by chance. */
declare const token: string;
/** The bits of uitree.State and uitree.Actions, by name. */
declare const flag: Record<string, number>;

type Box = { x0: number; y0: number; x1: number; y1: number };
type Point = [number, number];

/** A node as Go reads it; see wireNode. */
interface TreeNode {
  id: number;
  role: string;
  state: number;
  actions: number;
  name: string | undefined;
  value: string | undefined;
  fixed: Fixed | undefined;
  submits: string | undefined;
  range: number[] | undefined;
  scroll: number[] | undefined;
  box: number[] | undefined;
  children: number[] | undefined;
}

/** The properties that only an attribute can change. */
interface Fixed {
  author: string | undefined;
  url: string | undefined;
  placeholder: string | undefined;
  description: string | undefined;
  level: number | undefined;
  rows: number | undefined;
  columns: number | undefined;
}

/** What an element's tag and attributes say. */
interface Markup {
  tag: string;
  /** Empty for an element with no meaning of its own. */
  role: string;
  state: number;
  actions: number;
  fixed: Fixed | undefined;
  root: Document | ShadowRoot;
  /** It has aria-label, aria-labelledby or title. */
  labelled: boolean;
  labelledBy: string | undefined;
  /** It is where editable content begins. */
  editor: boolean;
}

/** What an element's style says. */
interface Paint {
  /** Nothing in it is drawn. */
  gone: boolean;
  /** Its own opacity is 0. */
  clear: boolean;
  hidden: boolean;
  /** It has content-visibility: auto. */
  deferred: boolean;
  display: string;
  /** Or "top" in the top layer. */
  position: string;
  transformed: boolean;
  /** It is drawn under text that is not positioned. */
  sunken: boolean;
  overflowX: string;
  overflowY: string;
  pointer: boolean;
  /** Empty if clear, and "?" if not one solid colour. */
  background: string;
}

/** One text node. */
interface Piece {
  node: Text;
  /** Empty when it cannot be seen. */
  text: string;
  blank: boolean;
  verbatim: boolean;
  /** Relative to its parent's corner. */
  box: Box;
}

/** All that is remembered of one element. */
interface Entry {
  element: Element;
  id: number;
  /** In the flat tree. */
  parent: Entry | null;
  content: (Entry | Piece)[] | null;
  markup: Markup | null;
  paint: Paint | null;
  /** Its attributes changed, and with them perhaps all below it. */
  stale: boolean;
  /** Something in it changed since the last look. */
  dirty: boolean;
  /** The count of mutations at the last one in it. */
  touched: number;
  reusable: boolean;
  /** The text that a style sheet puts before and after its content. */
  generated: string;
  /** It holds only other elements; null until that is asked. */
  wraps: boolean | null;
  style: CSSStyleDeclaration | null;
  /** The parts of its style that can change how it reads and leave its box as it is. */
  tint: string;
  x: number;
  y: number;
  /** A field's value at the last look. */
  live: string | null;
  plain: boolean;
  width: number;
  height: number;
  listens: boolean;
  secret: boolean;
  /** It gets a node even if it means nothing. */
  pinned: boolean;
  name: string | null;
  /** What the name was computed from. */
  nameKey: string;
  namedAt: number;
  sources: Element[];
  /** The ids of its runs of text. */
  runs: number[] | null;
  /** The node that stands for it in the latest look, or 0. */
  stands: number;
}

/** A node of the latest look. */
interface Seen {
  node: TreeNode;
  entry: Entry;
  /** The first of a run of text. */
  piece: Piece | null;
}

/** A positioned element in view, which may cover others. */
interface Layer {
  entry: Entry;
  box: Box;
  veiled?: boolean;
}

/** What keeps a gesture to one node. */
interface Guard {
  /** None in a frame that must get no input. */
  target: Seen | undefined;
  keys: boolean;
  until: number;
  blocked: boolean;
  /** Where the target was when it was pressed. */
  pressed: Box | null;
  /** Go has yet to hear of that press. */
  owed: boolean;
}

interface Clip {
  /** What is on screen now. */
  view: Box;
  /** What scrolling could bring there. */
  reach: Box;
}

/** What an element passes down to its content. */
interface Place {
  clip: Clip;
  /** The clip of absolutely positioned content. */
  absolute: Clip;
  fixed: Clip;
  background: string;
  disabled: boolean;
  inControl: boolean;
  pointer: boolean;
}

/** The children of one node, as they are gathered. */
interface Flow {
  owner: Entry;
  shown: boolean;
  nodes: TreeNode[];
  /** The unfinished run. */
  text: string;
  piece: Piece | null;
  box: Box | null;
  /** The box around all that is shown in it. */
  extent: Box;
  midLine: boolean;
  /** The box of the last piece of the unfinished run. */
  last: Box | null;
  runs: number;
}
