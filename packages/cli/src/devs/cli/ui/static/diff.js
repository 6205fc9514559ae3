// A diff, from the rows that the server has coloured.

import { el, moreButton, plural, tree } from "./dom.js";

const KINDS = { "+": "added", "-": "removed", " ": "kept" };

/** `showAll` asks for the rest of a long one. `tickAt` gives what stands in a row's margin. */
export function diffTable({ rows, row_count }, showAll, tickAt) {
  function row([sign, old, now, text], index) {
    if (sign === "@") return el(".line.hunk", el("span.text", text));
    return el(
      `.line.${KINDS[sign]}`,
      tickAt && el("label.margin", tickAt(index)),
      (old ?? now) !== null && [el("span.number.old", old), el("span.number", now)],
      el("span.sign", sign),
      el("span.text", text.map(tree)),
    );
  }
  const left = row_count - rows.length;
  return el(".diff", rows.map(row), left > 0 && moreButton(`Show ${plural(left, "more line")}`, showAll));
}

/** What to ask the server for, so that the diffs which were opened to their end stay so. */
export const diffLimits = (state) => ({ files: state.files, whole: state.whole && JSON.stringify(state.whole) });

export const showWhole = (path, state, pane) => () => pane.redraw((state.whole = [...(state.whole ?? []), path]));
