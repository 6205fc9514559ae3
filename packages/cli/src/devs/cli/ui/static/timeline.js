// The timeline: steps under their prompts, newest last, growing as they are recorded.

import { agentTag, clock, day, el, empty, fill, moment } from "./dom.js";
import { ask, link, linkWith } from "./route.js";
import { stepLink, stepRow, tone } from "./rows.js";

const FILTERS = { "": "Everything", changes: "File changes", problems: "Problems" };
const EVERYDAY_KINDS = ["prompt", "message", "tool", "outside", "snapshot", "note"];
const MOST_FOLLOWED = 600;
const MOST_TICKS = 150;

export async function timelineView(route) {
  const filter = { session: route.session, only: route.only };
  const [steps, prompts, subagents] = [new Map(), new Map(), new Set()];
  const list = el(".scroll.timeline");
  const strip = el(".strip", { "aria-hidden": "true" });
  let [position, hasEarlier, hasLater] = [0, false, false];

  const ids = () => inOrder([...steps.values()]).map((step) => step.id);

  function take(page, fits = () => true) {
    for (const step of page.steps.filter(fits)) steps.set(step.id, step);
    for (const step of [...page.prompts, ...page.steps]) if (step.kind === "prompt") prompts.set(step.id, step);
    for (const session of page.subagents) subagents.add(session);
  }

  async function load(range) {
    const page = await ask("steps", { ...filter, ...range });
    take(page);
    position ||= page.position;
    return page.is_full;
  }

  async function loadAround(step) {
    steps.clear();
    position = 0;
    [hasEarlier, hasLater] = [await load({}), false];
    if (hasEarlier && step && !steps.has(step)) {
      steps.clear();
      [hasEarlier, hasLater] = await Promise.all([load({ before: step }), load({ start: step })]);
    }
  }

  async function earlier() {
    hasEarlier = await load({ before: ids()[0] });
    const fromEnd = list.scrollHeight - list.scrollTop;
    draw();
    list.scrollTop = list.scrollHeight - fromEnd;
  }

  async function later() {
    hasLater = await load({ start: ids().at(-1) });
    draw();
  }

  function draw() {
    const shown = ids().map((id) => steps.get(id));
    const focused = list.contains(document.activeElement) && document.activeElement.dataset.step;
    const tick = (step) =>
      el("a", { href: linkWith({ step: step.id }), tabindex: -1, title: step.summary, "data-tone": tone(step) });
    fill(strip, shown.slice(-MOST_TICKS).map(tick));
    fill(
      list,
      hasEarlier && el("button.more", { onclick: earlier }, "Earlier steps"),
      turns(shown, prompts, subagents),
      hasLater && el("button.more", { onclick: later }, "Later steps"),
      !hasEarlier && advice(shown, route),
    );
    if (focused) list.querySelector(`[data-step="${focused}"]`)?.focus({ preventScroll: true });
    list.dispatchEvent(new Event("drawn", { bubbles: true }));
  }

  async function refresh() {
    const page = await ask("steps", { ...filter, grown_since: position });
    if (page.position === position) return;
    const isAtEnd = list.scrollHeight - list.scrollTop - list.clientHeight < 40;
    const [first, last] = [ids()[0], ids().at(-1)].map((id) => steps.get(id));
    const unfiltered = route.session || route.only ? await ask("steps", { grown_since: position }) : page;
    // An undo or an erasure alters steps that have not grown themselves.
    if (unfiltered.is_full || unfiltered.steps.some((step) => !EVERYDAY_KINDS.includes(step.kind))) {
      await loadAround(isAtEnd && !hasLater ? NaN : first?.id);
    } else {
      take(page, (step) => !(hasEarlier && precedes(step, first)) && !(hasLater && precedes(last, step)));
      position = page.position;
    }
    for (const id of isAtEnd ? ids().slice(0, -MOST_FOLLOWED) : []) hasEarlier = steps.delete(id);
    draw();
    if (isAtEnd && !hasLater) list.scrollTop = list.scrollHeight;
  }

  await loadAround(/^\d{1,15}$/.test(route.step) ? Number(route.step) : NaN);
  draw();
  const choices = Object.entries(FILTERS).map(([only, label]) =>
    el("a", { href: link({ session: route.session, only }), "aria-current": only === (route.only ?? "") }, label),
  );
  return {
    nodes: [el(".bar", el(".choices", choices), strip), list],
    shown: () => (list.scrollTop = list.scrollHeight),
    refresh,
    beyond: async (direction) => (direction < 0 ? hasEarlier && earlier() : hasLater && later()),
  };
}

/** An imported step is numbered when it is read, so it goes by its time. */
const precedes = (one, other) =>
  (one.imported || other.imported) && one.at !== other.at ? one.at < other.at : one.id < other.id;

/** Recorded times can run backwards, so the two kinds are sorted apart and then merged. */
function inOrder(steps) {
  const [recorded, imported] = [false, true].map((isImported) =>
    steps.filter((step) => step.imported === isImported).sort((one, other) => (precedes(one, other) ? -1 : 1)),
  );
  const merged = [];
  while (recorded.length && imported.length) merged.push((imported.at(-1).at < recorded.at(-1).at ? recorded : imported).pop());
  return [...recorded, ...imported, ...merged.reverse()];
}

function turns(steps, prompts, subagents) {
  const nodes = [];
  let [turn, promptId, session, date] = [null, null, null, null];
  for (const step of steps) {
    const prompt = prompts.get(step.prompt_id);
    if (day(step.at) !== date) {
      nodes.push(el(".day", (date = day(step.at))));
      turn = null;
    }
    const isSubagent = subagents.has(step.session_id);
    // The user's own edits and undos do not end the turn in which they fall.
    if (!turn || (step.session_id && (step.prompt_id !== promptId || (!prompt && step.session_id !== session)))) {
      nodes.push((turn = el("section.turn", prompt ? heading(prompt) : unprompted(step, isSubagent))));
      [promptId, session] = [step.prompt_id, step.session_id];
    }
    if (step.kind !== "prompt") turn.append(stepRow(step, { isSubagent: isSubagent && Boolean(prompt) }));
  }
  return nodes;
}

const heading = (prompt) =>
  stepLink(
    ".prompt",
    prompt.id,
    el("span.id", prompt.id),
    el("span.caret", "❯"),
    el("span.asked", prompt.summary),
    el("span.who", agentTag(prompt.agent), el("time", { title: moment(prompt.at) }, clock(prompt.at))),
  );

const unprompted = (step, isSubagent) =>
  step.session_id &&
  el(".about.unprompted", isSubagent ? "↳ Subagent" : "Without a prompt", el("span.total", agentTag(step.agent)));

function advice(steps, route) {
  if (route.only === "problems") return !steps.length && empty("No problems", "No call failed, or was denied or cut off.");
  if (route.only) return !steps.length && empty("No file changes", "Imported sessions have none: files were not recorded.");
  if (route.session) return !steps.length && empty("No steps yet", "This session has not done anything so far.");
  const text = "Start your agent in this project, and its steps appear here as they happen. Or bring in past sessions.";
  return !steps.some((step) => step.session_id) && empty("Waiting for an agent", text, "devs status", "devs import");
}
