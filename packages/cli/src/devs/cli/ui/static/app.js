// The frame: which view is shown, which step is open, the list of sessions, and the keyboard.

import { activityView } from "./activity.js";
import { conversationView } from "./conversation.js";
import { stepView } from "./detail.js";
import { agentTag, ago, el, fill, moreButton, plural, visible } from "./dom.js";
import { Pane, update } from "./pane.js";
import { reviewView } from "./review.js";
import { ask, here, link, linkWith } from "./route.js";
import { timelineView } from "./timeline.js";
import { fileView, planView, searchView } from "./views.js";

const VIEWS = {
  timeline: timelineView,
  conversation: conversationView,
  review: reviewView,
  file: fileView,
  search: searchView,
  plan: planView,
  activity: activityView,
};
const SESSION_VIEWS = ["timeline", "conversation", "review"];
const POLL_MILLISECONDS = 1000;
const POLLS_PER_RETRY = 5; // for what can change while the record does not
const UNKNOWN = -1;

const [main, detail, sidebar, search, live] = ["view", "detail", "sessions", "search", "live"].map((id) => document.getElementById(id));
const [view, panel] = [new Pane(main, markStep), new Pane(detail)];
// What was unfolded, ticked and scrolled to, for each entry of the browser's history.
const states = new Map();
let [viewAddress, overview, sessionLimit, position, polls] = [null, null, 30, null, 0];

async function navigate() {
  const route = here();
  const address = link({ ...route, step: null });
  const isOutOfSight = route.view === "timeline" && route.step && !main.querySelector(stepSelector(route.step));
  const earlier = states.get(history.state);
  const isNew = address !== viewAddress || (earlier ? earlier !== view.state : isOutOfSight);
  const state = earlier ?? (isNew ? {} : view.state);
  if (!earlier) history.replaceState(Math.random(), "");
  states.set(history.state, state);
  for (const tab of document.querySelectorAll("[data-view]")) mark(tab, tab.dataset.view === route.view);
  if (address !== viewAddress) search.value = route.q ?? "";
  viewAddress = address;
  drawSessions();
  if (isNew) sidebar.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  const make = Object.hasOwn(VIEWS, route.view) ? VIEWS[route.view] : timelineView;
  await Promise.all([showStep(route), isNew && view.show(make, route, state)]);
  if (view.state !== state) return;
  const row = markStep();
  if (isNew && earlier) return;
  // A prompt sticks to the top, so it can be in view while the start of its turn is not.
  if (isNew && row?.matches(".prompt")) row.parentElement.scrollIntoView();
  else row?.scrollIntoView({ block: isNew ? "center" : "nearest" });
}

/** The panel is emptied at once, so that no key can act on a step that has been left. */
async function showStep(route) {
  if (route.step === panel.route?.step) return;
  const row = currentRow();
  panel.clear();
  detail.hidden = !route.step;
  if (!route.step) return row?.focus({ preventScroll: true });
  markStep();
  detail.focus();
  await panel.show(stepView, route, {});
}

const stepSelector = (step) => `[data-step="${CSS.escape(step)}"]`;
const mark = (node, isCurrent) => (isCurrent ? node.setAttribute("aria-current", "true") : node.removeAttribute("aria-current"));

function markStep() {
  const { step } = here();
  for (const row of main.querySelectorAll("[data-step]")) mark(row, row.dataset.step === step);
  return currentRow();
}

/** One step can have several rows, as a prompt has when sessions take turns. */
function currentRow() {
  const rows = [...main.querySelectorAll("[data-step][aria-current]")];
  return rows.find((row) => row === lastFocused) ?? rows[0];
}
let lastFocused = null;
main.addEventListener("focusin", (event) => (lastFocused = event.target));

async function loadSessions() {
  overview = await ask("overview", { sessions: sessionLimit });
  fill(document.getElementById("project"), overview.project);
  document.title = `${visible(overview.project)} · devs`;
  drawSessions();
}

function drawSessions() {
  if (!overview) return;
  const route = here();
  const isShown = (id) => SESSION_VIEWS.includes(route.view) && Boolean(route.session) && id.startsWith(route.session);
  const opens = route.view === "review" || route.session ? route.view : "conversation";
  const card = (session) =>
    el(
      "a.session",
      { href: link({ view: opens, session: session.id }), "data-id": session.id, "aria-current": isShown(session.id), title: session.title },
      el("span.title", session.title ?? "Untitled"),
      el(
        "span.about",
        agentTag(session.agent),
        el("span", plural(session.steps, "step")),
        session.workspace !== overview.workspace && el("span.asked", `in ${session.workspace}`),
        el("time", session.status === "interrupted" && { class: "cut-off", title: "Interrupted" }, ago(session.last_at)),
      ),
    );
  const more = () => ((sessionLimit *= 4), loadSessions());
  const isAll = route.view === "timeline" && !route.session;
  update(sidebar, [
    el("a.session.all", { href: link({}), "aria-current": isAll }, "All sessions", el("span.total", "of all workspaces")),
    overview.sessions.map(card),
    overview.is_full && moreButton("More sessions", more),
  ]);
}

async function follow() {
  try {
    if (!document.hidden) {
      const latest = await ask("position");
      const isBehind = latest !== position;
      position = latest;
      if (isBehind) await Promise.all([loadSessions(), panel.refresh(), view.refresh()]);
      else if ((view.shown?.readsDisk || view.shown?.hasFailed) && ++polls % POLLS_PER_RETRY === 0) await view.refresh();
      setLive(true);
    }
  } catch {
    position = UNKNOWN;
    setLive(false);
  }
  setTimeout(follow, POLL_MILLISECONDS);
}

function setLive(isLive) {
  if (live.classList.contains("lost") !== isLive) return;
  fill(live, isLive ? "Live" : "Disconnected").classList.toggle("lost", !isLive);
  live.title = isLive ? "" : "Run devs ui again, and open the address that it prints";
}

async function move(direction, selector = "[data-step]") {
  function neighbour() {
    const rows = [...main.querySelectorAll("[data-step]")];
    const at = rows.indexOf(currentRow());
    if (at < 0) return rows.filter((row) => row.matches(selector)).at(here().view === "timeline" ? -1 : 0);
    return (direction > 0 ? rows.slice(at + 1) : rows.slice(0, at).reverse()).find((row) => row.matches(selector));
  }
  if (!neighbour()) await view.shown?.beyond?.(direction);
  const next = neighbour();
  if (!next) return;
  next.focus({ preventScroll: true });
  history.replaceState(history.state, "", linkWith({ step: next.dataset.step }));
  await navigate();
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const root = document.documentElement;
  root.dataset.theme = localStorage.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
}

const go = (address) => (location.hash = address);
function press(key) {
  // The address changes a moment before the page does.
  if (here().step !== panel.route?.step || link({ ...here(), step: null }) !== viewAddress) return;
  (detail.hidden ? main : detail).querySelector(`:scope:not([aria-busy]) [data-key=${key}]`)?.click();
}
const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  J: () => move(1, ".prompt"),
  K: () => move(-1, ".prompt"),
  u: () => press("u"),
  r: () => press("r"),
  v: () => go(link({ view: "review" })),
  t: () => go(link({})),
  p: () => go(link({ view: "plan" })),
  a: () => go(link({ view: "activity" })),
  d: switchTheme,
  "/": () => search.select(),
  "?": () => document.getElementById("keys").showModal(),
  Escape: () => go(linkWith({ step: null })),
};

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  if (event.target === search) {
    if (event.key === "Enter" && search.value.trim()) go(link({ view: "search", q: search.value.trim() }));
    if (event.key === "Enter" || event.key === "Escape") search.blur();
  } else if (Object.hasOwn(KEYS, event.key) && !event.target.matches("input[type=text]")) {
    event.preventDefault();
    KEYS[event.key]();
  }
});
addEventListener("hashchange", navigate);
document.getElementById("theme").addEventListener("click", switchTheme);
document.getElementById("help").addEventListener("click", KEYS["?"]);
if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;

// The position is read first, so that nothing recorded while the first view loads is missed.
position = await ask("position").catch(() => UNKNOWN);
await Promise.allSettled([navigate(), loadSessions()]);
follow();
