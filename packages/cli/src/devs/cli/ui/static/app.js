// The frame: which view is shown, which step is open, the list of sessions, and the keyboard.

import { activityView } from "./activity.js";
import { stepDetail } from "./detail.js";
import { agentTag, ago, el, failure, fill, plural, visible } from "./dom.js";
import { ask, here, link, linkWith } from "./route.js";
import { timelineView } from "./timeline.js";
import { fileView, planView, searchView } from "./views.js";

const VIEWS = { timeline: timelineView, file: fileView, search: searchView, plan: planView, activity: activityView };
const POLL_MILLISECONDS = 1000;
const UNKNOWN = -1;

const [main, detail, sidebar, search, live, keys] = ["view", "detail", "sessions", "search", "live", "keys"].map((id) =>
  document.getElementById(id),
);
let [view, viewAddress, openAnswer, overview, sessionLimit, position] = [null, null, null, null, 30, null];

async function navigate() {
  const route = here();
  const address = link({ ...route, step: null });
  const isOutOfSight = route.view === "timeline" && route.step && !main.querySelector(stepSelector(route.step));
  for (const tab of document.querySelectorAll("[data-view]")) mark(tab, tab.dataset.view === route.view);
  if (address !== viewAddress) search.value = route.q ?? "";
  drawSessions();
  const isNew = address !== viewAddress || isOutOfSight;
  await Promise.all([openStep(), isNew && showView(route, address)]);
  const row = markStep();
  // A prompt sticks to the top, so it can be in view while the start of its turn is not.
  if (isNew && row?.matches(".prompt")) row.parentElement.scrollIntoView();
  else row?.scrollIntoView({ block: isNew ? "center" : "nearest" });
}

async function showView(route, address, { quietly = false } = {}) {
  viewAddress = address;
  if (!quietly) main.setAttribute("aria-busy", "true");
  const make = Object.hasOwn(VIEWS, route.view) ? VIEWS[route.view] : timelineView;
  const made = await make(route).catch((error) => ({ nodes: [failure(error)] }));
  if (viewAddress !== address) return;
  const scrolled = main.querySelector(".scroll")?.scrollTop;
  view = made;
  fill(main, view.nodes).removeAttribute("aria-busy");
  if (quietly) main.querySelector(".scroll")?.scrollTo(0, scrolled);
  else position &&= UNKNOWN; // the record may have grown while this view was loading
  view.shown?.();
  markStep();
}

async function openStep() {
  const { step } = here();
  detail.hidden = !step;
  if (!step) return (openAnswer = null);
  const answer = await ask("step", { step }).catch((error) => error);
  const signature = step + JSON.stringify(answer);
  if (here().step !== step || signature === openAnswer) return;
  openAnswer = signature;
  fill(detail, answer instanceof Error ? failure(answer) : stepDetail(answer));
}

const stepSelector = (step) => `[data-step="${CSS.escape(step)}"]`;
const mark = (node, isCurrent) => (isCurrent ? node.setAttribute("aria-current", "true") : node.removeAttribute("aria-current"));

function markStep() {
  const { step } = here();
  for (const row of main.querySelectorAll("[data-step]")) mark(row, row.dataset.step === step);
  return currentRow();
}

/** One step can have several rows, as a prompt has when sessions take turns. */
const currentRow = () =>
  main.querySelector("[data-step][aria-current]:focus") ?? main.querySelector("[data-step][aria-current]");

async function loadSessions() {
  overview = await ask("overview", { sessions: sessionLimit });
  fill(document.getElementById("project"), overview.project);
  document.title = `${visible(overview.project)} · devs`;
  drawSessions();
}

function drawSessions() {
  if (!overview) return;
  const route = here();
  const isShown = (id) => route.view === "timeline" && route.session === id;
  const card = (session) =>
    el(
      "a.session",
      { href: link({ session: session.id }), "aria-current": isShown(session.id), title: session.title },
      el("span.title", session.title ?? "Untitled"),
      el(
        "span.about",
        agentTag(session.agent),
        el("span", plural(session.steps, "step")),
        el("time", session.status === "interrupted" && { class: "cut-off", title: "Interrupted" }, ago(session.last_at)),
      ),
    );
  const more = () => ((sessionLimit *= 4), loadSessions());
  const focused = sidebar.contains(document.activeElement) && document.activeElement.hash;
  fill(
    sidebar,
    el("a.session.all", { href: link({}), "aria-current": isShown(undefined) }, "All sessions"),
    overview.sessions.map(card),
    overview.is_full && el("button.more", { onclick: more }, "More sessions"),
  );
  [...sidebar.children].find((child) => child.hash === focused)?.focus({ preventScroll: true });
}

async function follow() {
  try {
    if (!document.hidden || position === null) {
      const latest = await ask("position");
      const [isBehind, isFirst] = [latest !== position, position === null];
      position = latest;
      if (isBehind) await catchUp(isFirst);
      setLive(true);
    }
  } catch {
    position = UNKNOWN;
    setLive(false);
  }
  setTimeout(follow, POLL_MILLISECONDS);
}

const catchUp = (isFirst) =>
  Promise.all([
    loadSessions(),
    !isFirst && openStep(),
    view?.refresh?.(),
    view?.followsRecord && !main.ariaBusy && showView(here(), viewAddress, { quietly: true }),
  ]);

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
  if (!neighbour()) await view?.beyond?.(direction);
  const next = neighbour();
  if (!next) return;
  next.focus({ preventScroll: true });
  history.replaceState(null, "", linkWith({ step: next.dataset.step }));
  markStep();
  await navigate();
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const root = document.documentElement;
  root.dataset.theme = localStorage.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
}

const go = (address) => (location.hash = address);
const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  J: () => move(1, ".prompt"),
  K: () => move(-1, ".prompt"),
  u: () => detail.querySelector("[data-key=u]")?.click(),
  r: () => detail.querySelector("[data-key=r]")?.click(),
  t: () => go(link({})),
  p: () => go(link({ view: "plan" })),
  a: () => go(link({ view: "activity" })),
  d: switchTheme,
  "/": () => search.select(),
  "?": () => keys.showModal(),
  Escape: () => go(linkWith({ step: null })),
};

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || keys.open) return;
  if (event.target === search) {
    if (event.key === "Enter" && search.value.trim()) go(link({ view: "search", q: search.value.trim() }));
    if (event.key === "Enter" || event.key === "Escape") search.blur();
  } else if (Object.hasOwn(KEYS, event.key)) {
    event.preventDefault();
    KEYS[event.key]();
  }
});
addEventListener("hashchange", navigate);
main.addEventListener("drawn", markStep);
document.getElementById("theme").addEventListener("click", switchTheme);
document.getElementById("help").addEventListener("click", KEYS["?"]);
if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;

navigate();
follow();
