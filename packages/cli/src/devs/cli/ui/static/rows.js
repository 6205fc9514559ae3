// A step as one row of a list.

import { badge, choices, clock, el, lineCounts, moment, pathName, plural } from "./dom.js";
import { link, linkWith } from "./route.js";

const REVERSALS = ["undo", "redo", "restore"];
const LETTERS = { added: "A", modified: "M", deleted: "D", revealed: "R", skipped: "S" };

export function tone(step) {
  if (["error", "denied"].includes(step.status) || step.gap || step.kind === "gap") return "problem";
  if (step.status === "running") return "running";
  if (REVERSALS.includes(step.kind)) return "reversal";
  if (step.kind === "prompt") return "prompt";
  if (step.kind === "snapshot") return "snapshot";
  return step.file_count ? "change" : "quiet";
}

export const marks = (step) =>
  [
    step.status !== "ok" && step.status,
    step.undone && "undone",
    step.partly_undone && "partly undone",
    (step.gap || step.kind === "gap") && "gap",
    step.pruned && step.file_count > 0 && "pruned",
  ].map((word) => word && badge(word));

export const stepLink = (selector, id, ...children) =>
  el(`a${selector}`, { href: linkWith({ step: id }), "data-step": id, "data-id": `step ${id}` }, children);

function words(step) {
  if (step.kind === "message") return el("span.said", step.summary.replace(/\*\*|`/g, ""));
  const [first, ...rest] = step.summary.split(" ");
  if (step.kind === "tool") {
    // The end of a long absolute path is the part that says something.
    const subject = rest.join(" ").replace(/(?<=^| )(?:\/[^/ ]+){3,}(?=(?:\/[^/ ]+){2}(?: |$))/g, "…");
    return [el("span.tool", first), rest.length === 1 ? pathName(subject) : el("span.subject", { title: step.summary }, subject)];
  }
  const label = step.kind === "outside" ? "you" : step.kind;
  return [el("span.tool", label), el("span.said.strong", first === step.kind ? rest.join(" ") : step.summary)];
}

function fileChips(step) {
  if (!step.file_count) return null;
  if (step.kind === "snapshot") return el("span.chips", el("span.chip", plural(step.file_count, "file")));
  const chip = (file) =>
    el(
      "span.chip",
      changeLetter(file),
      pathName(file.path + (file.is_folder ? "/" : "")),
      lineCounts(file.lines_added, file.lines_removed),
    );
  const unlisted = step.file_count - step.files.length;
  return el("span.chips", step.files.map(chip), unlisted > 0 && el("span.chip", `${unlisted.toLocaleString()} more`));
}

export const rowParts = (step, { isSubagent = false, time = clock } = {}) => [
  el("span.id", step.id),
  el("span.dot", { "data-tone": tone(step) }),
  el("span.what", isSubagent && el("span.sub", { title: "A subagent" }, "↳"), words(step), marks(step)),
  el("time", { title: moment(step.at) }, time(step.at)),
  fileChips(step),
];

export const stepRow = (step, options) => stepLink(`.row${step.undone ? ".undone" : ""}`, step.id, rowParts(step, options));

const SESSION_VIEWS = { conversation: "Conversation", review: "Review", timeline: "Steps" };
export const sessionTabs = (session, view) => choices(Object.entries(SESSION_VIEWS), view, (one) => link({ view: one, session }));

export const changeLetter = (file) => el("b", { "data-change": file.change, title: file.change }, LETTERS[file.change]);

/** What a step did beyond the recorded files. */
export const effectLine = (effect) =>
  el(
    "span.what",
    el("span.tool", `${effect.kind}: ${effect.change}`),
    pathName(effect.target),
    !effect.restorable && effect.destructive !== false && badge("cannot be undone"),
  );
