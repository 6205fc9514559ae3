// The command for what is ticked in a review. With --allow-undo, also a preview, the undo itself, and redo.

import { badge, copyButton, el, fill, pathName, plural } from "./dom.js";
import { act } from "./route.js";

const dialog = document.getElementById("undo");

const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`);

/** Whole files go by their paths. A command cannot mix those with lines, and only lines pass over later edits. */
function selection(review, ticked) {
  const files = review.files.filter((file) => file.hunks?.some((hunk) => ticked.has(hunk.id)));
  const all = files.flatMap((file) => file.hunks);
  const hunks = all.filter((hunk) => ticked.has(hunk.id));
  if (hunks.length === all.length && files.every((file) => file.is_as_left)) {
    const paths = files.map((file) => file.path);
    return { request: { paths }, words: paths.length ? ["--", ...paths] : [], label: paths.length && plural(paths.length, "file") };
  }
  return {
    request: { hunks: hunks.map((hunk) => hunk.id) },
    words: hunks.map((hunk) => `--lines=${hunk.lines}`),
    label: plural(hunks.length, "hunk"),
  };
}

export function undoBar(review, state, pane) {
  if (!review.can_undo && !state.undone) return null;
  const { request, words, label } = selection(review, state.ticked);
  const command = `devs undo ${[review.choice, ...words.map(quoted)].join(" ")}`;
  const button = (selector, text, work) => el(`button.action${selector}`, { onclick: once(work) }, text);

  async function preview() {
    const asked = { ...state.chosen, ...request };
    const planned = await act("undo", asked);
    async function confirm() {
      state.undone = await act("undo", { ...asked, preview: planned.preview });
      dialog.close();
      await pane.redraw();
    }
    const inTerminal = planned.omitted.length > 0 && [el("p.note", "A terminal can do more than the page:"), copyButton(command)];
    const title = planned.files.length ? `This will ${planned.summary}` : "The page can undo none of this";
    show(title, [outcome(planned), inTerminal], planned.files.length > 0 && button(".primary", "Undo", confirm));
  }

  async function redo() {
    const redone = await act("redo", { step: state.undone.step });
    state.undone = null;
    if (redone.omitted.length) show("It was redone only in part", outcome(redone));
    await pane.redraw();
  }

  const { undone } = state;
  return el(
    "footer.undo-bar",
    undone?.step &&
      el(
        ".done",
        { role: "status" },
        el("span", `Undone${undone.omitted.length ? " in part" : ""}: ${plural(undone.files.length, "file")}, as step ${undone.step}.`),
        button("", "Redo", redo),
      ),
    review.can_undo && [
      el("span.total", label ? `${label} ticked` : "Tick files or hunks, or take back all:"),
      copyButton(command, "Copy the undo command (u)", "u"),
      review.may_undo && button(".primary", "Preview undo", preview),
    ],
  );
}

/** A second click while it is at work does nothing, and a refusal is shown. */
const once = (work) => async (event) => {
  const button = event.currentTarget;
  button.disabled = true;
  try {
    await work();
  } catch (error) {
    show(error.isRefusal ? "That was not done" : "The server did not answer", [el("p", error.message), error.hint && el("p.note", error.hint)]);
  }
  button.disabled = false;
};

// In a preview, "deleted" would read as what the agent did.
const VERBS = { created: "create", modified: "modify", deleted: "delete" };

const outcome = ({ files, omitted, notes, dry_run }) => [
  files.map((file) => el(".item", dry_run ? fill(badge(file.action), VERBS[file.action]) : badge(file.action), pathName(file.path), file.merged && badge("later edits kept"))),
  omitted.map(({ path, reason }) => el(".item", badge("left alone"), el("span", `${path}: ${reason}`))),
  notes.map((note) => el("p.note", note)),
];

function show(title, body, action) {
  const close = el("button.action", { onclick: () => dialog.close() }, action ? "Cancel" : "Close");
  fill(dialog, el("h2", title), el(".planned", body), el("footer", close, action));
  if (!dialog.open) dialog.showModal();
  close.focus();
}
