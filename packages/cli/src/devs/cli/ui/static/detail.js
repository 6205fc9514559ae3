// One step in full: what was asked, what came back, what changed, and how to take it back.

import { diffTable, hunksByPath, replacement } from "./diff.js";
import { agentTag, badge, copyButton, el, lineCounts, moment, plural, prose } from "./dom.js";
import { link, linkWith } from "./route.js";
import { LETTERS, marks } from "./rows.js";

const FIRST_CHARACTERS = 6000;

export function stepDetail({ step, prompt, patch_is_cut, is_elsewhere, devs }) {
  const section = (title, ...body) => body.flat(Infinity).some(Boolean) && el("section", el("h3", title), body);
  const isAnswer = prompt && step.prompt_id !== step.id;
  return [
    el(
      "header",
      el("h2", el("span.id", `Step ${step.id}`), step.tool ?? step.kind, marks(step)),
      el("a.plain.close", { href: linkWith({ step: null }), "aria-label": "Close", title: "Close (Esc)" }, "✕"),
      el(
        ".facts",
        step.agent && el("a", { href: link({ session: step.session_id, step: step.id }) }, agentTag(step.agent)),
        el("time", moment(step.at)),
        step.git_branch && el("span", `on ${step.git_branch}`, step.git_commit && ` @ ${step.git_commit.slice(0, 7)}`),
        is_elsewhere && el("span", `workspace ${step.workspace}`),
        step.imported && el("span", { title: "Its files were not recorded, so it cannot be undone" }, "imported"),
      ),
      commands(step, devs),
    ),
    el(
      ".scroll",
      isAnswer && el("a.quote", { href: linkWith({ step: step.prompt_id }) }, el("span", prompt.slice(0, 600))),
      step.text ? prose(step.text) : !step.tool && el("p", step.summary),
      step.command && section("Command", block(step.command)),
      section(step.file_count ? plural(step.file_count, "file") : "", files(step, patch_is_cut, is_elsewhere)),
      section("Input", input(step)),
      section("Output", value(step.output)),
    ),
  ];
}

function commands(step, devs) {
  if (step.imported || !devs) return null;
  const canUndo = step.file_count > 0 && step.kind !== "snapshot" && !step.undone;
  return el(
    ".commands",
    canUndo && copyButton(`${devs} undo ${step.id}`, "Take back this step, and keep later work (u)", "u"),
    !step.gap && copyButton(`${devs} restore ${step.id}`, "Put every file back as it was after this step (r)", "r"),
  );
}

function files(step, isCut, isElsewhere) {
  const hunks = hunksByPath(step.patch);
  const cards = step.files.map((file) => {
    const lines = hunks.get(file.path);
    hunks.delete(file.path);
    const modes = [file.old_mode, file.mode].map((mode) => mode && (mode & 0o7777).toString(8));
    return el(
      ".file",
      el(
        ".file-name",
        el("b", { "data-change": file.change, title: file.change }, LETTERS[file.change]),
        el("a", { href: link({ view: "file", path: file.path, at: isElsewhere && step.id, step: step.id }) }, file.path, file.is_folder && "/"),
        modes.every(Boolean) && modes[0] !== modes[1] && badge(`mode ${modes.join(" → ")}`),
        file.private && badge("private"),
        !file.certain && badge("uncertain"),
        file.change === "skipped" && badge(`not captured: ${file.reason}`),
        lineCounts(file),
      ),
      lines && diffTable(lines),
    );
  });
  const isPartial = isCut || step.file_count > step.files.length;
  return [
    cards,
    [...hunks].map(([path, lines]) => el(".file", el(".file-name", path), diffTable(lines))),
    isPartial && el("p.note", "There is more: ", el("code", `devs show ${step.id}`)),
  ];
}

function input(step) {
  if (!step.input || typeof step.input !== "object" || Array.isArray(step.input)) {
    return step.input !== step.command && value(step.input);
  }
  let fields = Object.entries(step.input).filter(([, item]) => !step.command || item !== step.command);
  const { old_string: before, new_string: after } = step.input;
  const isEdit = typeof before === "string" && typeof after === "string";
  if (isEdit) fields = fields.filter(([name]) => name !== "old_string" && name !== "new_string");
  return [value(Object.fromEntries(fields)), isEdit && el(".file", diffTable(replacement(before, after)))];
}

const isBlank = (item) => [null, undefined, false, ""].includes(item) || item.length === 0;

function value(item, depth = 0) {
  if (isBlank(item)) return null;
  if (typeof item !== "object") return block(String(item));
  if (Array.isArray(item) && item.every((part) => typeof part?.text === "string")) {
    return block(item.map((part) => part.text).join("\n"));
  }
  if (Array.isArray(item) || depth > 1) return block(JSON.stringify(item, null, 2));
  const fields = Object.entries(item).filter(([, inner]) => !isBlank(inner));
  if (fields.length === 1 && ["stdout", "command", "output"].includes(fields[0][0])) return value(fields[0][1], depth + 1);
  return fields.map(([name, inner]) => {
    const isShort = typeof inner !== "object" && String(inner).length < 200 && !String(inner).includes("\n");
    return el(`.field${isShort ? ".short" : ""}`, el("span.label", name), isShort ? el("code", String(inner)) : value(inner, depth + 1));
  });
}

function block(text) {
  if (text.startsWith("*** Begin Patch")) return el(".file", diffTable(text.trimEnd().split("\n")));
  if (text.length <= FIRST_CHARACTERS) return el("pre", { tabindex: 0 }, text);
  const onclick = () => start.replaceWith(el("pre.whole", text));
  const more = el("button.more", { onclick }, `Show all ${plural(text.length, "character")}`);
  const start = el("", el("pre", { tabindex: 0 }, text.slice(0, FIRST_CHARACTERS)), more);
  return start;
}
