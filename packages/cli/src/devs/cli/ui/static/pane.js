// A part of the page that shows one view, and draws it again without losing the reader's place.
//
// A view is `async (route, state, pane) => ({ nodes, ... })`. It asks the server for all that it shows each time, so
// nothing undone or erased can linger. What the reader has unfolded or ticked is in `state`.

import { PROPERTIES, el, failure, fill } from "./dom.js";

const NEAR_END = 40;

export class Pane {
  #drawing = 0;
  #latest = null;

  constructor(node, drawn) {
    Object.assign(this, { node, drawn });
  }

  get #list() {
    return this.node.querySelector(":scope > .scroll") ?? this.node;
  }

  isAtEnd() {
    const list = this.#list;
    return this.state === this.drawnState && list.scrollHeight - list.scrollTop - list.clientHeight < NEAR_END;
  }

  clear() {
    this.#drawing++;
    this.#latest = this.make = this.route = this.state = this.drawnState = this.shown = null;
    fill(this.node);
  }

  show(make, route, state) {
    Object.assign(this, { make, route, state });
    this.node.setAttribute("aria-busy", "true");
    return this.redraw();
  }

  /** After the record has changed. It throws if the server is gone, and leaves what is shown. */
  refresh = () => (this.#latest = this.#draw((error) => error.isRefusal));

  redraw = () => (this.#latest = this.#draw(() => true));

  async #draw(isShown) {
    if (!this.make) return;
    const [number, state] = [++this.#drawing, this.state];
    const made = await this.make(this.route, state, this).catch((error) => {
      if (!isShown(error)) throw error;
      return { nodes: [failure(error)], hasFailed: true };
    });
    if (number !== this.#drawing) return this.#latest;
    const follows = made.followsEnd && this.isAtEnd();
    if (this.drawnState) this.drawnState.place = placeIn(this.#list);
    if (this.drawnState === state) update(this.node, made.nodes);
    else fill(this.node, made.nodes);
    this.node.removeAttribute("aria-busy");
    Object.assign(this, { shown: made, drawnState: made.hasFailed ? null : state });
    if (made.hasFailed) return;
    const list = this.#list;
    if (follows || (!state.isDrawn && made.opensAtEnd)) list.scrollTop = list.scrollHeight;
    else if (state.place) returnTo(list, state.place);
    const opensAt = state.scrollTo ?? (!state.isDrawn && made.opensAt);
    const [sought] = [opensAt || []].flat().flatMap((selector) => list.querySelector(selector) ?? []);
    sought?.scrollIntoView({ block: state.scrollTo ? "start" : "center" });
    Object.assign(state, { isDrawn: true, scrollTo: null });
    this.drawn?.();
  }
}

const topOf = (node) => node.getBoundingClientRect().top;

/** The first few things in sight, since any one of them may be gone afterwards. A prompt sticks, so it tells nothing. */
function placeIn(list) {
  const [top, marks] = [topOf(list), []];
  // A reader at the very top is to see what is added there, unless it is the earlier steps that they asked for.
  const isAtTop = !list.scrollTop && !list.querySelector(":is(.scroll, .thread) > .more:first-child");
  for (const node of isAtTop ? [] : list.querySelectorAll("[data-id]:not(.prompt)")) {
    const box = node.getBoundingClientRect();
    if (box.bottom > top && !node.querySelector("[data-id]") && marks.push([node.dataset.id, box.top - top]) === 5) break;
  }
  return { scrollTop: list.scrollTop, marks };
}

function returnTo(list, { scrollTop, marks }) {
  for (const [id, offset] of marks) {
    const alike = list.querySelectorAll(`[data-id="${CSS.escape(id)}"]`);
    if (alike.length === 1) return (list.scrollTop += topOf(alike[0]) - topOf(list) - offset);
  }
  list.scrollTop = scrollTop;
}

/** Make an element hold these children, keeping the nodes that it has, and so focus, selection and inner scrolling. */
export function update(node, children) {
  const focused = node.contains(document.activeElement) && document.activeElement;
  mergeChildren(node, el("", children));
  if (focused && !focused.isConnected && focused.dataset.id) {
    node.querySelector(`[data-id="${CSS.escape(focused.dataset.id)}"]`)?.focus({ preventScroll: true });
  }
}

const identity = (node) => `${node.nodeName} ${node.classList?.[0]} ${node.dataset?.id}`;

function mergeChildren(old, made) {
  const spare = Map.groupBy([...old.childNodes].reverse(), identity);
  const children = [...made.childNodes].map((child) => merge(spare.get(identity(child))?.pop(), child));
  for (const child of [...spare.values()].flat()) child.remove();
  let next = old.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else old.insertBefore(child, next);
  }
}

function merge(old, made) {
  if (!old) return made;
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== made.data) old.data = made.data;
    return old;
  }
  for (const name of old.getAttributeNames()) if (!made.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of made.attributes) {
    if (name === "style") old.style.cssText = value; // the content policy forbids the attribute
    else if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  for (const name of PROPERTIES) if (old[name] !== made[name]) old[name] = made[name];
  mergeChildren(old, made);
  return old;
}
