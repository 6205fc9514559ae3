// A file's history, search results and the plan.

import { agentTag, badge, el, empty, marked, plural, shortDay } from "./dom.js";
import { ask, link } from "./route.js";
import { stepLink, stepRow } from "./rows.js";

const SOURCES = { user: "you", git: "git", initial: "before recording", unknown: "unknown" };

export async function fileView(route) {
  const { steps, why, refusal, is_full } = await ask("file", { path: route.path, line: route.line, at: route.at });
  const tab = route.tab ?? (why ? "lines" : "history");
  const choice = (name, label) =>
    el("a", { href: link({ view: "file", path: route.path, at: route.at, tab: name }), "aria-current": tab === name }, label);
  const history = () => [
    el("section.turn", steps.toReversed().map((step) => stepRow(step, { time: shortDay }))),
    is_full && el("p.note", "These are the latest. ", el("code", "devs log -n 0 PATH"), " has them all."),
    !steps.length && empty("No history", "No step has touched this path."),
  ];
  const lines = () => (why ? blame(why, Number(route.line)) : empty("No lines to show", refusal));
  const body = el(".scroll", tab === "lines" ? lines() : history());
  return {
    nodes: [
      el(
        ".bar",
        el("h1.path", route.path),
        route.at && badge(`as at step ${route.at}`),
        why?.deleted && badge("deleted"),
        el(".choices", choice("lines", "Who wrote it"), choice("history", `History (${steps.length}${is_full ? "+" : ""})`)),
      ),
      body,
    ],
    shown: () => body.querySelector(".sought")?.scrollIntoView({ block: "center" }),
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
  const row = (line) =>
    el(`.line${line.number === sought ? ".sought" : ""}`, el("span.number", line.number), el("span.text", line.text));
  const range = `Lines ${why.lines[0]?.number} to ${why.lines.at(-1)?.number} of ${why.line_count}.`;
  return [
    el(".blame", runs.map((run) => el(".run", writer(run[0]), el(".diff", run.map(row))))),
    why.lines.length < why.line_count && el("p.note", range),
  ];
}

export async function searchView(route) {
  const { hits, notices } = await ask("search", { q: route.q });
  const excerpt = (hit) => el("pre", marked(hit.text, hit.highlights));
  const card = (hit) =>
    hit.source === "code"
      ? el(
          "a.hit",
          { href: link({ view: "file", path: hit.path, line: hit.start_line }) },
          el(".about", el("b.path", `${hit.path}:${hit.start_line}`), el("span.asked", hit.defines.join(", "))),
          excerpt(hit),
        )
      : stepLink(
          ".hit",
          hit.step,
          el(
            ".about",
            el("b", `Step ${hit.step}`),
            agentTag(hit.agent),
            el("span.asked", hit.prompt ?? hit.summary),
            el("time", shortDay(hit.at)),
          ),
          excerpt(hit),
        );
  return {
    nodes: [
      el(".bar", el("h1", `${plural(hits.length, "result")} for “${route.q ?? ""}”`)),
      el(
        ".scroll",
        notices.map((notice) => el("p.note", notice)),
        hits.length ? hits.map(card) : empty("Nothing found", "Try fewer words, or a name from the code."),
      ),
    ],
  };
}

export async function planView() {
  const plans = await ask("plans");
  function task(one) {
    const parts = [el("span.tick", { "data-word": one.status }), el("span.title", `${one.number}. ${one.title}`), badge(one.status)];
    return one.step_id ? stepLink(".task", one.step_id, parts) : el(".task", parts);
  }
  function card(plan) {
    const done = plan.tasks.filter((one) => ["done", "completed", "skipped"].includes(one.status)).length;
    return el(
      "section.card",
      el(".about", el("h2", plan.title), badge(plan.status), el("span.total", `${done} of ${plan.tasks.length}`)),
      el("progress", { value: done, max: plan.tasks.length || 1 }),
      plan.tasks.map(task),
    );
  }
  const none = empty("No plan yet", "Your agent's task list appears here. You can also write one.", 'devs plan new "Title" --task "First task"');
  return { nodes: [el(".bar", el("h1", "Plan")), el(".scroll", plans.length ? plans.map(card) : none)], followsRecord: true };
}
