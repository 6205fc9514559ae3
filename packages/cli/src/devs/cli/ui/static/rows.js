// A step as one row of a list.

import { badge, clock, el, lineCounts, moment, plural } from "./dom.js";
import { linkWith } from "./route.js";

const REVERSALS = ["undo", "redo", "restore"];
export const LETTERS = { added: "A", modified: "M", deleted: "D", revealed: "R", skipped: "S" };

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
  el(`a${selector}`, { href: linkWith({ step: id }), "data-step": id }, children);

function words(step) {
  if (step.kind === "message") return el("span.said", step.summary.replace(/\*\*|`/g, ""));
  const [first, ...rest] = step.summary.split(" ");
  if (step.kind === "tool") {
    // The end of a long absolute path is the part that says something.
    const subject = rest.join(" ").replace(/(?<=^| )(?:\/[^/ ]+){3,}(?=(?:\/[^/ ]+){2}(?: |$))/g, "…");
    return [el("span.tool", first), el("span.subject", { title: step.summary }, subject)];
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
      el("b", { "data-change": file.change }, LETTERS[file.change]),
      el("span.name", file.path, file.is_folder && "/"),
      lineCounts(file),
    );
  const unlisted = step.file_count - step.files.length;
  return el("span.chips", step.files.map(chip), unlisted > 0 && el("span.chip", `${unlisted.toLocaleString()} more`));
}

export function stepRow(step, { isSubagent = false, time = clock } = {}) {
  return stepLink(
    `.row${step.undone ? ".undone" : ""}`,
    step.id,
    el("span.id", step.id),
    el("span.dot", { "data-tone": tone(step) }),
    el("span.what", isSubagent && el("span.sub", { title: "A subagent" }, "↳"), words(step), marks(step)),
    el("time", { title: moment(step.at) }, time(step.at)),
    fileChips(step),
  );
}
