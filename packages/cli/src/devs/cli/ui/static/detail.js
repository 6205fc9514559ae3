// One step in full: what was asked, what came back, what changed, and how to take it back.

import { diffLimits, diffTable, showWhole } from "./diff.js";
import { agentTag, badge, copyButton, el, lineCounts, moment, moreButton, pathName, plural, tree } from "./dom.js";
import { ask, link, linkWith } from "./route.js";
import { changeLetter, effectLine, marks } from "./rows.js";

const FIRST_CHARACTERS = 6000;
const MORE_FILES = 200;

export const askForStep = (step, state) => ask("step", { step, ...diffLimits(state) });

export async function stepView(route, state, pane) {
  const answer = await askForStep(route.step, state);
  const { step, prompt, prose, conversation, is_elsewhere, devs } = answer;
  const isAnswer = prompt && step.prompt_id !== step.id;
  const nodes = [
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
        conversation && el("a.link", { href: link({ view: "conversation", session: conversation, at: step.id }) }, "Conversation"),
        step.prompt_id && el("a.link", { href: link({ view: "review", prompt: step.prompt_id }) }, "Review the turn"),
      ),
      commands(step, devs),
    ),
    el(
      ".body",
      isAnswer && el("a.quote", { href: linkWith({ step: step.prompt_id }) }, el("span", prompt.slice(0, 600))),
      prose ? tree(prose) : !step.tool && el("p.typed", step.text ?? step.summary),
      stepBody(answer, state, pane),
    ),
  ];
  return { nodes };
}

function commands(step, devs) {
  if (step.imported || !devs) return null;
  const hasChanges = step.file_count > 0 || step.side_effects.some((effect) => effect.restorable && effect.destructive);
  const canUndo = hasChanges && step.kind !== "snapshot" && !step.undone;
  const choice = step.kind === "prompt" ? `--prompt ${step.id}` : step.id;
  return el(
    ".commands",
    canUndo && copyButton(`${devs} undo ${choice}`, "Take this back, and keep later work (u)", "u"),
    !step.gap && copyButton(`${devs} restore ${step.id}`, "Put every file back as it was after this step (r)", "r"),
  );
}

/** What a step changed, and a call's input and output. */
export function stepBody(answer, state, pane, ...links) {
  const { step, todos, edits, other_input: input } = answer;
  const section = (title, ...body) => body.flat(Infinity).some(Boolean) && el("section", title && el("h3", title), body);
  const diff = (one) => diffTable(one, showWhole(one.path, state, pane));
  const showAll = () => pane.redraw((state.isLong = true));
  const block = (text) => [
    el("pre", { tabindex: 0 }, state.isLong ? text : text.slice(0, FIRST_CHARACTERS)),
    !state.isLong && text.length > FIRST_CHARACTERS && moreButton(`Show all ${plural(text.length, "character")}`, showAll),
  ];
  const todo = ({ title, status }) =>
    el("li.task", el("span.tick", { "data-word": status }), el("span.title", title), status !== "pending" && badge(status));
  const moreFiles = () => pane.redraw((state.files = step.files.length + MORE_FILES));
  const output = value(step.output, block);
  // The result of an edit or a todo list that went through only repeats it.
  const isRepeated = (edits.length > 0 || todos.length > 0) && step.status === "ok" && !state.isLong;
  return [
    step.command && !edits.length && section("Command", block(step.command)),
    section(
      plural(step.file_count, "file"),
      files(answer, diff),
      step.file_count > step.files.length && moreButton(`More files (${step.files.length} of ${step.file_count} are shown)`, moreFiles),
    ),
    section("Side effects", step.side_effects.map((effect) => el(".effect", effectLine(effect)))),
    section("", todos.length > 0 && el("ul.todos", todos.map(todo))),
    section(
      step.status === "ok" ? "" : "Edit that was asked for",
      (!answer.diffs.length || state.isLong) && edits.map((edit) => el(".file", el(".file-name", pathName(edit.path)), diff(edit))),
    ),
    section("Input", value(withoutCommand(input, step.command), block)),
    !isRepeated && section("Output", output),
    el(".facts.links", isRepeated && el("button.link", { onclick: showAll }, "Whole call"), links),
  ];
}

function files({ step, diffs, is_elsewhere }, diff) {
  const byPath = new Map(diffs.map((one) => [one.path, one]));
  return step.files.map((file) => {
    const modes = [file.old_mode, file.mode].map((mode) => mode && (mode & 0o7777).toString(8));
    const href = link({ view: "file", path: file.path, at: is_elsewhere && step.id, step: step.id });
    return el(
      ".file",
      { "data-id": `${step.id} ${file.path}` },
      el(
        ".file-name",
        changeLetter(file),
        el("a", { href }, pathName(file.path + (file.is_folder ? "/" : ""))),
        modes.every(Boolean) && modes[0] !== modes[1] && badge(`mode ${modes.join(" → ")}`),
        file.private && badge("private"),
        !file.certain && badge("uncertain"),
        file.change === "skipped" && badge(`not captured: ${file.reason}`),
        lineCounts(file.lines_added, file.lines_removed),
      ),
      byPath.has(file.path) && diff(byPath.get(file.path)),
    );
  });
}

function withoutCommand(input, command) {
  if (input?.constructor !== Object) return input === command ? null : input;
  return Object.fromEntries(Object.entries(input).filter(([, item]) => !command || item !== command));
}

const isBlank = (item) => [null, undefined, false, ""].includes(item) || item.length === 0;

function value(item, block, depth = 0) {
  if (isBlank(item)) return null;
  if (typeof item !== "object") return block(String(item));
  if (Array.isArray(item) && item.every((part) => typeof (part?.text ?? part) === "string")) {
    return block(item.map((part) => part.text ?? part).join("\n"));
  }
  if (Array.isArray(item) || depth > 1) return block(JSON.stringify(item, null, 2));
  const fields = Object.entries(item).filter(([, inner]) => !isBlank(inner));
  if (fields.length === 1 && ["stdout", "command", "output"].includes(fields[0][0])) return value(fields[0][1], block, depth + 1);
  return fields.map(([name, inner]) => {
    const isShort = typeof inner !== "object" && String(inner).length < 200 && !String(inner).includes("\n");
    const shown = isShort ? el("code", String(inner)) : value(inner, block, depth + 1);
    return el(`.field${isShort ? ".short" : ""}`, el("span.label", name), shown);
  });
}
