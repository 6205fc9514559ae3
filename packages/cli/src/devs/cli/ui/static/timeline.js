// The timeline: steps under their prompts, newest last, growing as they are recorded.

import { agentTag, choices, clock, day, el, empty, moment, moreButton } from "./dom.js";
import { Excerpt } from "./excerpt.js";
import { link, linkWith } from "./route.js";
import { sessionTabs, stepLink, stepRow, tone } from "./rows.js";

const FILTERS = { "": "Everything", changes: "File changes", problems: "Problems" };
const PAGE_STEPS = 120;
const MOST_TICKS = 150;

export async function timelineView(route, state, pane) {
  const sought = /^\d{1,15}$/.test(route.step) ? Number(route.step) : null;
  const excerpt = (state.excerpt ??= new Excerpt("steps", { session: route.session, only: route.only }, PAGE_STEPS));
  const { steps, pages } = await excerpt.load({ sought: state.isDrawn ? null : sought, isFollowing: pane.isAtEnd() });
  const prompts = new Map([...pages.flatMap((page) => page.prompts), ...steps].map((step) => [step.id, step]));
  const subagents = new Set(pages.flatMap((page) => page.subagents));
  const extend = (direction) => excerpt.extend(direction) && pane.redraw();
  const tick = (step) => el("a", { href: linkWith({ step: step.id }), tabindex: -1, title: step.summary, "data-tone": tone(step) });
  return {
    nodes: [
      el(
        ".bar",
        choices(Object.entries(FILTERS), route.only ?? "", (only) => link({ session: route.session, only })),
        el(".strip", { "aria-hidden": "true" }, steps.slice(-MOST_TICKS).map(tick)),
        route.session && sessionTabs(route.session, "timeline"),
      ),
      el(
        ".scroll.timeline",
        excerpt.hasEarlier && moreButton("Earlier steps", () => extend(-1)),
        turns(steps, prompts, subagents),
        excerpt.hasLater && moreButton("Later steps", () => extend(1)),
        !excerpt.hasEarlier && advice(steps, route),
      ),
    ],
    opensAtEnd: true,
    followsEnd: excerpt.isGrowing,
    beyond: extend,
  };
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
