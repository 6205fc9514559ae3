// The part of a long list of steps that is shown: so many before one step, and so many from it on.

import { ask } from "./route.js";

const ROOM_TO_GROW = 500;
const MORE_STEPS = 120;

export class Excerpt {
  constructor(question, filter, size) {
    Object.assign(this, { question, filter, size });
  }

  #ask = (range) => ask(this.question, { ...this.filter, ...range });

  openAt(step, { isFirst = false } = {}) {
    return Object.assign(this, { anchor: step, earlier: isFirst ? 1 : Math.ceil(this.size / 2), later: this.size });
  }

  /** It opens at the end, unless the step `sought` is not there. `isFollowing` says that the reader is at the end. */
  async load({ sought = null, isFollowing = false } = {}) {
    const wasAtEnd = !this.hasLater;
    let pages = this.anchor ? await this.#around() : await this.#last();
    if (sought && this.hasEarlier && !pages[0].steps.some((step) => step.id === sought)) pages = await this.openAt(sought).#around();
    else if (isFollowing && wasAtEnd && this.hasLater) pages = await this.#last();
    this.isGrowing = wasAtEnd && !this.hasLater;
    return { pages, steps: pages.flatMap((page) => page.steps) };
  }

  // Each asks for one step more than it shows, which tells whether there are others.
  async #last() {
    const page = await this.#ask({ limit: this.size + 1 });
    if (page.is_full) page.steps.shift();
    Object.assign(this, { anchor: page.steps.at(-1)?.id, earlier: this.size - 1, later: ROOM_TO_GROW });
    Object.assign(this, { hasEarlier: page.is_full, hasLater: false });
    return [page];
  }

  async #around() {
    const [before, after] = await Promise.all([
      this.#ask({ before: this.anchor, limit: this.earlier + 1 }),
      this.#ask({ start: this.anchor, limit: this.later + 1 }),
    ]);
    if (before.is_full) before.steps.shift();
    if (after.is_full) after.steps.pop();
    else this.later = Math.max(this.later, after.steps.length + this.size);
    Object.assign(this, { hasEarlier: before.is_full, hasLater: after.is_full });
    return [before, after];
  }

  /** Whether there was more in that direction. */
  extend(direction) {
    if (!(direction < 0 ? this.hasEarlier : this.hasLater)) return false;
    this[direction < 0 ? "earlier" : "later"] += MORE_STEPS;
    return true;
  }
}
