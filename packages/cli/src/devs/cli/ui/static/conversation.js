// A session to read: what was said in full, with the calls folded between, and subagents inside.

import { askForStep, stepBody } from "./detail.js";
import { agentTag, badge, clock, day, el, empty, markWords, moment, moreButton, plural, tree } from "./dom.js";
import { Excerpt } from "./excerpt.js";
import { ask, link } from "./route.js";
import { rowParts, sessionTabs } from "./rows.js";

const PAGE_STEPS = 60;
const MOST_UNFOLDED = 12;
const NEAR_END = 600;

export async function conversationView(route, state, pane) {
  state.folds ??= new Map();
  state.excerpts ??= new Map();
  state.calls ??= new Map();
  const reader = { state, pane, sought: Number(route.at) || null, words: route.mark?.split(" ").filter(Boolean) ?? [] };
  const { session, nodes, excerpt } = await thread(route.session, reader, { atEnd: route.at === "end", isTop: true });
  const jump = (at, label) => el("a.link", { href: link({ view: "conversation", session: session.id, at }) }, label);
  function onscroll({ target: list }) {
    if (state.isExtending || list.scrollHeight - list.scrollTop - list.clientHeight > NEAR_END || !excerpt.extend(1)) return;
    state.isExtending = true;
    pane.redraw().finally(() => (state.isExtending = false));
  }
  return {
    nodes: [
      el(
        ".bar",
        el("h1", session.title ?? "Untitled"),
        el(
          ".facts",
          agentTag(session.agent),
          el("span", plural(session.steps, "step")),
          session.status === "interrupted" && badge("interrupted"),
          session.parent_id && el("a.link", { href: link({ view: "conversation", session: session.parent_id }) }, "Its parent"),
          excerpt.hasEarlier && jump(null, "Start"),
          excerpt.hasLater && jump("end", "End"),
        ),
        sessionTabs(session.id, "conversation"),
      ),
      el(".scroll", { onscroll }, el(".thread.column-of-text", nodes)),
    ],
    opensAt: [".sought .found", ".sought"],
    opensAtEnd: route.at === "end",
    followsEnd: excerpt.isGrowing && !state.isUnfolding,
  };
}

async function thread(id, reader, { atEnd = false, isTop = false, holdsSought = isTop } = {}) {
  const { state, pane, sought } = reader;
  if (!state.excerpts.has(id)) {
    const made = new Excerpt("conversation", { session: id }, PAGE_STEPS);
    const place = atEnd ? {} : await ask("place", { session: id, step: holdsSought && sought });
    if (place.step) made.openAt(place.step, { isFirst: !(holdsSought && sought) });
    if (place.subagent) state.folds.set(`subagent ${(made.subagentSought = place.subagent)}`, true);
    state.excerpts.set(id, made);
  }
  const excerpt = state.excerpts.get(id);
  const { steps, pages } = await excerpt.load({ isFollowing: isTop && pane.isAtEnd() });
  const { session } = pages[0];
  const more = (direction, label) => moreButton(label, () => excerpt.extend(direction) && pane.redraw());
  const drawn = parts(steps, session.subagents, excerpt).map((part) => {
    if (part.day) return el(".day", part.day);
    if (part.subagent) return subagent(part.subagent, reader, excerpt.subagentSought === part.subagent.id);
    return part.calls ? calls(part.calls, reader) : said(part.said, reader, session);
  });
  const nodes = [
    excerpt.hasEarlier && more(-1, "Earlier steps"),
    await Promise.all(drawn),
    excerpt.hasLater && more(1, `Later steps (of ${session.steps.toLocaleString()} in all)`),
    !drawn.length && empty("No steps yet", "This session has not done anything so far."),
  ];
  return { session, nodes, excerpt };
}

/** Messages, runs of calls, and each subagent after the last step that came before its start. */
function parts(steps, subagents, { hasEarlier, hasLater }) {
  const waiting = subagents.filter((one) => !hasEarlier || one.started_at >= steps[0]?.at);
  const found = [];
  let date = null;
  for (const step of steps) {
    while (waiting[0]?.started_at < step.at) found.push({ subagent: waiting.shift() });
    if (day(step.at) !== date) found.push({ day: (date = day(step.at)) });
    if (step.passages.length) found.push({ said: step });
    else if (found.at(-1)?.calls) found.at(-1).calls.push(step);
    else found.push({ calls: [step] });
  }
  return [...found, ...(hasLater ? [] : waiting.map((one) => ({ subagent: one })))];
}

/** A heading that opens and closes. Its body is made only while it is open. */
async function fold(selector, key, isOpenAtFirst, { state, pane }, heading, body) {
  const isOpen = state.folds.get(key) ?? isOpenAtFirst;
  function onclick() {
    state.folds.set(key, !isOpen);
    state.isUnfolding = true;
    pane.redraw().finally(() => (state.isUnfolding = false));
  }
  return el(
    `${selector}.fold`,
    { "data-id": key },
    el("button.heading", { onclick, "aria-expanded": String(isOpen), "data-id": `heading ${key}` }, heading),
    isOpen && el(".folded", await body()),
  );
}

function asSought(node, step, { sought, words }) {
  if (step.id !== sought) return node;
  node.classList.add("sought");
  return markWords(node, words);
}

async function said(step, reader, session) {
  const time = el("time", { title: `Step ${step.id}, ${moment(step.at)}` }, clock(step.at));
  function passage({ author, body }, index) {
    if (author === "agent") return el(".reply", tree(body));
    // A subagent's first message is the task that its parent gave it.
    const isBrief = Boolean(session.parent_id) && step.seq === 1;
    if (author === "person" && !isBrief) {
      const review = el("a.link", { href: link({ view: "review", prompt: step.id }) }, "Review");
      return el(".request", el(".about", el("b", "You typed"), time, review), el("p.typed", body));
    }
    const heading = [el("b", isBrief ? "Its task" : "Injected"), el("span.said", body.slice(0, 200))];
    return fold(".injected", `injected ${step.id} ${index}`, step.id === reader.sought, reader, heading, () => el("p.typed", body));
  }
  return asSought(el(".message", { "data-id": `step ${step.id}` }, await Promise.all(step.passages.map(passage))), step, reader);
}

async function calls(steps, reader) {
  const isNotable = (step) => step.is_edit_or_plan && steps.filter((one) => one.is_edit_or_plan).length <= MOST_UNFOLDED;
  if (steps.length === 1) return el(".calls", await call(steps[0], reader, false));
  const tools = Map.groupBy(steps, (step) => (step.kind === "tool" ? step.summary.split(" ")[0] : step.kind));
  const statuses = Map.groupBy(steps.filter((step) => step.status && step.status !== "ok"), (step) => step.status);
  const heading = [
    el("b", plural(steps.length, steps.every((step) => step.kind === "tool") ? "call" : "step")),
    el("span.said", [...tools].map(([tool, own]) => (own.length > 1 ? `${tool} ×${own.length}` : tool)).join(", ")),
    [...statuses].map(([status, own]) => el("span.badge", { "data-word": status }, `${own.length} ${status === "error" ? "failed" : status}`)),
  ];
  // A run that has grown from one call, which was being read, stays open.
  const isOpen = steps.some((step) => step.id === reader.sought || reader.state.folds.get(`call ${step.id}`));
  const body = () => Promise.all(steps.map((step) => call(step, reader, isNotable(step))));
  return el(".calls", await fold(".run-of-calls", `calls ${steps[0].id}`, isOpen, reader, heading, body));
}

async function call(step, reader, isOpen) {
  const { state, pane, sought } = reader;
  async function body() {
    if (!state.calls.has(step.id)) state.calls.set(step.id, { isLong: step.id === sought && reader.words.length > 0 });
    const own = state.calls.get(step.id);
    const answer = await askForStep(step.id, own);
    const inTimeline = el("a.link", { href: link({ session: step.session_id, step: step.id }) }, "In the timeline");
    return el(".body", answer.prose && tree(answer.prose), stepBody(answer, own, pane, inTimeline));
  }
  const heading = el(`.row${step.undone ? ".undone" : ""}`, rowParts(step));
  return asSought(await fold(".call", `call ${step.id}`, isOpen || step.id === sought, reader, heading, body), step, reader);
}

function subagent({ id, title, steps }, reader, holdsSought) {
  const heading = [el("b", "Subagent"), el("span.said", title), el("span.total", plural(steps, "step"))];
  const body = async () => el(".thread", (await thread(id, reader, { holdsSought })).nodes);
  return fold(".subagent", `subagent ${id}`, false, reader, heading, body);
}
