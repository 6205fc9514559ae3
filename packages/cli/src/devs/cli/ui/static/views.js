// A file's history, search results and the plan.

import { agentTag, badge, choices, el, empty, markWords, moreButton, pathName, plural, shortDay, tree } from "./dom.js";
import { ask, link } from "./route.js";
import { stepLink, stepRow } from "./rows.js";

const SOURCES = { user: "you", git: "git", initial: "before recording", unknown: "unknown" };
const MORE_LINES = 2000;

export async function fileView(route, state, pane) {
  const { path, line, at } = route;
  const { steps, why, refusal, has_more } = await ask("file", { path, line, at, ...state.limits });
  const more = (label, limits) => moreButton(label, () => pane.redraw((state.limits = { ...state.limits, ...limits })));
  const tab = route.tab ?? (why ? "lines" : "history");
  const tabs = Object.entries({ lines: "Who wrote it", history: `History (${steps.length}${has_more ? "+" : ""})` });
  const history = () => [
    el("section.turn", steps.toReversed().map((step) => stepRow(step, { time: shortDay }))),
    has_more && more("Earlier steps", { limit: 2 * steps.length }),
    !steps.length && empty("No history", "No step has touched this path."),
  ];
  function lines() {
    if (!why) return empty("No lines to show", refusal);
    const [first, last] = [why.lines[0]?.number, why.lines.at(-1)?.number];
    const range = () => `lines ${first.toLocaleString()} to ${last.toLocaleString()} of ${why.line_count.toLocaleString()} are shown`;
    return [
      first > 1 && more(`Earlier lines (${range()})`, { first: Math.max(1, first - MORE_LINES), last }),
      blame(why, Number(line)),
      last < why.line_count && more(`Later lines (${range()})`, { first, last: last + MORE_LINES }),
    ];
  }
  return {
    nodes: [
      el(
        ".bar",
        el("h1.path", pathName(path ?? "")),
        at && badge(`as at step ${at}`),
        why?.deleted && badge("deleted"),
        choices(tabs, tab, (name) => link({ view: "file", path, at, tab: name })),
      ),
      el(".scroll", tab === "lines" ? lines() : history()),
    ],
    opensAt: ".sought",
    readsDisk: !at,
  };
}

function blame(why, sought) {
  const origins = new Map(why.origins.map((origin) => [origin.step, origin]));
  const runs = [];
  for (const line of why.lines) {
    const last = runs.at(-1)?.[0];
    if (last && last.step === line.step && last.exact === line.exact && last.from_git === line.from_git) runs.at(-1).push(line);
    else runs.push([line]);
  }
  function writer({ step, exact, from_git }) {
    if (step === null) return el("span.writer", "not recorded yet");
    if (!exact) return stepLink(".writer", step, `at or before step ${step}`);
    const origin = origins.get(step);
    const source = SOURCES[from_git ? "git" : origin.source];
    const link = stepLink(
      ".writer",
      step,
      el("span.id", step),
      source || !origin.agent ? el("span", source ?? origin.source) : agentTag(origin.agent),
      el("span.asked", !origin.certain && "(uncertain) ", origin.prompt),
    );
    link.title = origin.prompt ?? origin.summary;
    return link;
  }
  const row = ({ number, text }) =>
    el(`.line${number === sought ? ".sought" : ""}`, { "data-id": `line ${number}` }, el("span.number", number), el("span.text", text.map(tree)));
  return el(".blame", runs.map((run) => el(".run", writer(run[0]), el(".diff", run.map(row)))));
}

export async function searchView(route, state, pane) {
  const { hits, count, is_full, notices } = await ask("search", { q: route.q, limit: state.limit });
  const excerpt = (hit) => markWords(el("pre", hit.text), hit.words);
  const codeHit = (hit) =>
    el(
      "a.hit",
      { href: link({ view: "file", path: hit.path, line: hit.start_line }), "data-id": `${hit.path}:${hit.start_line}` },
      el(".about", el("b.path", pathName(`${hit.path}:${hit.start_line}`)), el("span.asked", hit.defines.join(", "))),
      excerpt(hit),
    );
  function historyHit(hit) {
    const about = [el("b", `Step ${hit.step}`), agentTag(hit.agent), el("span.asked", hit.prompt ?? hit.summary)];
    const parts = [el(".about", about, el("time", shortDay(hit.at))), excerpt(hit)];
    if (!hit.conversation) return stepLink(".hit", hit.step, parts);
    const href = link({ view: "conversation", session: hit.conversation, at: hit.step, mark: hit.words.join(" ") });
    return el("a.hit", { href, "data-id": `step ${hit.step}` }, parts);
  }
  const total = is_full ? `at least ${plural(count, "result")}` : plural(count, "result");
  return {
    nodes: [
      el(
        ".bar",
        el("h1", `${hits.length < count ? `${hits.length} of ` : ""}${total} for “${route.q ?? ""}”`),
        el("span.total", "This workspace"),
      ),
      el(
        ".scroll",
        notices.map((notice) => el("p.note", notice)),
        hits.map((hit) => (hit.source === "code" ? codeHit(hit) : historyHit(hit))),
        hits.length < count && moreButton("More results", () => pane.redraw((state.limit = hits.length + 120))),
        hits.length === count && is_full && el("p.note", "A search gives no more than these. Add a word to narrow it."),
        !hits.length && empty("Nothing found", "Try fewer words, or a name from the code."),
      ),
    ],
  };
}

export async function planView(route, state, pane) {
  const { plans, has_more } = await ask("plans", { limit: state.limit });
  function task(one) {
    const parts = [el("span.tick", { "data-word": one.status }), el("span.title", `${one.number}. ${one.title}`), badge(one.status)];
    const files = one.files.map((path) => el("a.chip", { href: link({ view: "file", path }) }, pathName(path)));
    return [
      one.step_id ? stepLink(".task", one.step_id, parts) : el(".task", parts),
      el(
        ".task-details",
        one.description && el("p", one.description),
        one.depends_on.length > 0 && el("p", `After task ${one.depends_on.join(", ")}`),
        files.length > 0 && el(".chips", files),
        one.changes.length > 0 && el(".turn", one.changes.map((step) => stepRow(step))),
      ),
    ];
  }
  function card(plan) {
    const done = plan.tasks.filter((one) => one.status === "done").length;
    const total = `${done} of ${plan.tasks.length} done · workspace ${plan.workspace}`;
    return el(
      "section.card",
      { "data-id": `plan ${plan.id}` },
      el(".about.wraps", el("h2", plan.title), badge(plan.status), el("span.total", total)),
      plan.overview && el("p.note.typed", plan.overview),
      el("progress", { value: done, max: plan.tasks.length || 1 }),
      plan.tasks.map(task),
    );
  }
  const none = empty("No plan yet", "Your agent's task list appears here. You can also write one.", 'devs plan new "Title" --task "First task"');
  const more = has_more && moreButton("Earlier plans", () => pane.redraw((state.limit = 2 * plans.length)));
  return { nodes: [el(".bar", el("h1", "Plan"), el("span.total", "All workspaces")), el(".scroll", plans.length ? plans.map(card) : none, more)] };
}
