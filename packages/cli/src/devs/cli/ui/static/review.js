// What a prompt, a session or a range of commits changed, and whether it was checked.

import { diffLimits, diffTable, showWhole } from "./diff.js";
import { agentTag, badge, copyButton, dollars, el, empty, lineCounts, moreButton, pathName, tree } from "./dom.js";
import { ask, link } from "./route.js";
import { changeLetter, effectLine, sessionTabs, stepLink } from "./rows.js";
import { undoBar } from "./undo.js";

const MORE_FILES = 60;

export async function reviewView(route, state, pane) {
  // An address without a choice means the last turn, which must not become another while it is read.
  const chosen = state.chosen ?? { prompt: route.prompt, session: route.session, commits: route.commits };
  const review = await ask("review", { ...chosen, ...diffLimits(state) }).catch((error) => {
    if (!error.isRefusal) throw error;
    return { error };
  });
  const session = route.session ?? (!route.commits && review.prompts?.[0]?.session_id);
  const tabs = session && sessionTabs(session, route.session && "review");
  const bar = el(".bar", el("h1", review.title ? `Review of ${review.title}` : "Review"), rangeForm(route), tabs);
  if (review.error) return { nodes: [bar, el(".scroll", empty("Nothing to review", review.error.message))] };
  state.chosen = route.commits ? chosen : Object.fromEntries([review.choice.slice(2).split(" ")]);
  const hunks = review.files.flatMap((file) => file.hunks ?? []);
  state.ticked = new Set(hunks.map((hunk) => hunk.id).filter((id) => state.ticked?.has(id)));
  const shown = review.files.filter((file) => file.diff);
  const moreFiles = () => pane.redraw((state.files = shown.length + MORE_FILES));
  const body = el(
    ".review",
    el(".summary", figures(review), asked(review), checks(review), warnings(review), fileList(review, state, pane), background(review)),
    el(
      ".changes",
      shown.map((file, index) => fileCard(file, index, review, state, pane)),
      shown.length < review.files.length && moreButton(`More diffs (${shown.length} of ${review.files.length} are shown)`, moreFiles),
      !review.files.length && empty("No file changes", review.notes.join(" ")),
    ),
  );
  return { nodes: [bar, el(".scroll", body), undoBar(review, state, pane)] };
}

function rangeForm(route) {
  function onsubmit(event) {
    event.preventDefault();
    location.hash = link({ view: "review", commits: event.target.elements[0].value.trim() });
  }
  const field = { type: "text", value: route.commits, placeholder: "A branch: main..HEAD", "aria-label": "Git range to review", spellcheck: "false" };
  return el("form.range", { onsubmit }, el("input", field));
}

const card = (title, ...body) => body.flat(Infinity).some(Boolean) && el("section.card", el("h3", title), body);
const total = (files, side) => files.reduce((sum, file) => sum + (file[side] ?? 0), 0);
const item = (step, ...parts) => stepLink(".item", step, el("span.id", step), parts);

function figures({ files, calls, cost_usd, cost_note }) {
  const figure = (value, label) => el(".figure", el("b", value), label);
  const [added, removed] = [total(files, "added"), total(files, "removed")];
  return el(
    ".card.totals",
    figure(files.length.toLocaleString(), files.length === 1 ? "file" : "files"),
    figure(added || removed ? lineCounts(added, removed) : 0, "lines"),
    figure(calls.toLocaleString(), calls === 1 ? "call" : "calls"),
    cost_usd === null ? figure("not priced", "cost") : figure(dollars(cost_usd), "estimate at list prices"),
    cost_note && el("p.note", cost_note),
  );
}

function asked({ prompts, reply }) {
  const prompt = ({ step, session_id, agent, text }) =>
    el(
      ".asked-for",
      el("p.typed", { tabindex: 0 }, text),
      el(
        ".facts",
        agentTag(agent),
        el("a.link", { href: link({ view: "conversation", session: session_id, at: step }) }, "Conversation"),
        prompts.length > 1 && el("a.link", { href: link({ view: "review", prompt: step }) }, "Review this turn"),
      ),
    );
  return [card("Asked", prompts.length > 0 && el(".bounded", prompts.map(prompt))), card("Replied", reply && el(".last-reply", { tabindex: 0 }, tree(reply)))];
}

const checkLine = ({ step, command, evidence, status }) => item(step, el("span.subject", { title: evidence ?? command }, command), badge(status));

const checks = (review) =>
  card(
    "Checks",
    el("p.verdict", review.verdict),
    el(".bounded", review.checks.toReversed().map(checkLine)),
  );

function warnings(review) {
  const testChange = ({ path, change, name }) => el(".item", badge(change), pathName(path), el("span.subject", name));
  return [
    card("Side effects", review.side_effects.map((effect) => item(effect.step, effectLine(effect)))),
    card("Stopped calls", review.stopped.map((one) => item(one.step, el("span.subject", { title: one.reason }, one.call)))),
    card("Deleted or skipped tests", review.test_changes.map(testChange)),
  ];
}

function background(review) {
  const commit = (one) => el("a.item", { href: link({ view: "review", commits: one.commit }) }, el("code", one.commit.slice(0, 7)), one.subject);
  const notes = [...review.omitted.map(({ path, reason }) => `${path}: ${reason}`), ...(review.files.length ? review.notes : [])];
  return [
    card("Decisions", review.decisions.map((one) => item(one.step, el("span", one.text)))),
    card("Commits", review.commits.map(commit)),
    card("Notes", notes.map((note) => el("p.note", note))),
    !review.can_undo && card("Next", review.next.map((command) => copyButton(command))),
  ];
}

const remarks = (file, review) => [
  // If no check passed, the verdict says so once.
  review.checks.some((check) => check.status === "passed") && review.unchecked.includes(file.path) && badge("unchecked"),
  file.private && badge("private"),
  !file.certain && badge("uncertain"),
  lineCounts(file.added, file.removed),
];

function fileList(review, state, pane) {
  function line(file, index) {
    function onclick() {
      if (file.diff) return document.querySelector(`[data-file="${index}"]`).scrollIntoView();
      Object.assign(state, { files: index + 1, scrollTo: `[data-file="${index}"]` });
      pane.redraw();
    }
    return el("button.item", { onclick }, changeLetter(file), pathName(file.path + (file.is_folder ? "/" : "")), remarks(file, review));
  }
  return card("Files", review.files.map(line));
}

function fileCard(file, index, review, state, pane) {
  function tick(hunks, label) {
    const count = hunks.filter((hunk) => state.ticked.has(hunk.id)).length;
    function onchange({ target }) {
      for (const { id } of hunks) state.ticked[target.checked ? "add" : "delete"](id);
      // At once: until the server answers, the old bar would copy or preview an undo of more than is ticked.
      pane.node.querySelector(".undo-bar").replaceWith(undoBar(review, state, pane));
      pane.redraw();
    }
    const [checked, indeterminate] = [count === hunks.length, count > 0 && count < hunks.length];
    return hunks.length > 0 && el("input", { type: "checkbox", onchange, checked, indeterminate, "aria-label": label, title: label });
  }
  const hunkTick = (hunk) => hunk && tick([hunk], `Undo ${hunk.lines}`);
  const [atRow, showAll] = [new Map(file.hunks.map((hunk) => [hunk.row, hunk])), showWhole(file.path, state, pane)];
  const firstChange = (hunk) => hunk.diff.rows.findIndex(([sign]) => "+-".includes(sign));
  const asNow = (hunk) => diffTable(hunk.diff, showAll, (row) => row === firstChange(hunk) && hunkTick(hunk));
  const hasTicks = file.is_as_left && file.hunks.length > 0;
  return el(
    ".file",
    { "data-id": `file ${file.path}`, "data-file": index },
    el(
      ".file-name",
      tick(file.hunks, `Undo ${file.path}`),
      changeLetter(file),
      el("a", { href: link({ view: "file", path: file.path }) }, pathName(file.path + (file.is_folder ? "/" : ""))),
      remarks(file, review),
    ),
    diffTable(file.diff, showAll, hasTicks && ((row) => hunkTick(atRow.get(row)))),
    !file.diff.row_count && file.added === null && !file.private && !file.is_folder && el("p.note", "No lines to show: it is binary, too large or no longer kept."),
    !file.is_as_left && file.hunks.length > 0 && [el("p.note", "The file has changed since. This is what an undo can take back:"), file.hunks.map(asNow)],
  );
}
