// Totals, a chart of calls over time, and tables by agent and tool.

import { agentTag, choices, copyButton, date, day, dollars, el, empty, plural, shortDay } from "./dom.js";
import { ask, link, linkWith } from "./route.js";

const RANGES = { "7 days ago": "Week", "30 days ago": "Month", "": "All time" };
const DAY = 86400000;
const [FEWEST_BARS, MOST_BARS] = [14, 70];

const sum = (rows, field) => rows.reduce((total, row) => total + row[field], 0);
const capital = (word) => word[0].toUpperCase() + word.slice(1);

// These three write a figure as `devs stats` does.
const count = (number) => number.toLocaleString("en");
const tokens = (number) =>
  number >= 999500 ? `${(number / 1e6).toFixed(1)}M` : number >= 10000 ? `${(number / 1e3).toFixed(0)}k` : count(number);
function duration(seconds) {
  const whole = Math.round(seconds);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const two = (number) => String(number).padStart(2, "0");
  if (whole < 60) return `${seconds.toFixed(1)}s`;
  return hours ? `${hours}h${two(minutes)}m` : `${minutes}m${two(whole % 60)}s`;
}

export async function activityView(route) {
  const { since = "", by = "agent", workspace = "" } = route;
  const { days, total, rows, tools, groupings, workspace: here } = await ask("activity", { since, by, workspace });
  const figure = (label, field, format = count) => el(".card.figure", el("b", format(total[field])), label);
  const command = `devs stats --by ${by}${since in RANGES && since ? ` --since "${since}"` : ""}${workspace === "all" ? " --workspace all" : ""}`;
  const groups = choices(groupings.map((one) => [one, capital(one)]), by, (one) => linkWith({ by: one }));
  const body = days.length
    ? [
        el(
          ".figures",
          figure("prompts", "prompts"),
          figure("tool calls", "calls"),
          figure("failed", "failures"),
          figure("in tools", "seconds", duration),
          figure("tokens in", "input_tokens", tokens),
          figure("tokens out", "output_tokens", tokens),
          el(".card.figure", el("b", cost(total)), "estimate at list prices"),
        ),
        total.cost_note && el("p.note.first", total.cost_note),
        chart(days),
        el("section.card", el(".about.wraps", groups, el("span.total", copyButton(command))), table(capital(by), rows, NAMES[by])),
        tools.length > 0 && el("section.card", table("Tool", tools)),
      ]
    : empty("No activity", "No agent worked here in this time. Past sessions can be brought in.", "devs import");
  const places = Object.entries({ "": `Workspace ${here}`, all: "All workspaces" });
  return {
    nodes: [
      el(
        ".bar",
        el("h1", "Activity"),
        choices(places, workspace, (one) => linkWith({ workspace: one })),
        choices(Object.entries(RANGES), since, (one) => linkWith({ since: one })),
      ),
      el(".scroll", body),
    ],
  };
}

const cost = (row) => (row.cost_usd === null ? (row.responses ? "not priced" : "–") : dollars(row.cost_usd));

const NAMES = {
  agent: (row) => agentTag(row.key),
  session: (row) => el("a.link", { href: link({ view: "conversation", session: row.key }) }, row.title ?? row.key.slice(0, 8)),
  prompt: (row) => (Number(row.key) ? el("a.link", { href: link({ view: "review", prompt: row.key }) }, row.title ?? row.key) : row.key),
};

function chart(days) {
  const numbered = days.map((row) => ({ ...row, number: Date.parse(row.key) / DAY })).filter((row) => row.number >= 0);
  if (!numbered.length) return null;
  const last = numbered.at(-1).number;
  const span = Math.max(FEWEST_BARS, last - numbered[0].number + 1);
  const width = span <= MOST_BARS ? 1 : 7 * Math.ceil(span / MOST_BARS / 7);
  const bars = Array.from({ length: Math.ceil(span / width) }, (_, back) => {
    const rows = numbered.filter((row) => Math.floor((last - row.number) / width) === back);
    const start = `${new Date((last - (back + 1) * width + 1) * DAY).toISOString().slice(0, 10)}T12:00`;
    return { start, calls: sum(rows, "calls"), failed: sum(rows, "failures") + sum(rows, "denied") };
  }).reverse();
  const most = Math.max(1, ...bars.map((bar) => bar.calls));
  const part = (selector, count) => count > 0 && el(selector, { style: { height: `${(100 * count) / most}%` } });
  function column({ start, calls, failed }) {
    const label = `${day(start)}: ${plural(calls, "call")}, ${failed} failed or denied`;
    return el(".column", { title: label, role: "img", "aria-label": label }, part(".failed", failed), part(".passed", calls - failed));
  }
  const labelled = [0, 0.25, 0.5, 0.75, 1].map((share) => bars[Math.round(share * (bars.length - 1))].start);
  return el(
    "section.card",
    el(
      ".about.wraps",
      el("h2", `Tool calls per ${width === 1 ? "day" : width === 7 ? "week" : `${width / 7} weeks`}`),
      el("span.total", el("i.key.passed"), "went through", el("i.key.failed"), "failed or denied"),
    ),
    el(".chart", { "data-most": most.toLocaleString() }, bars.map(column)),
    el(".axis", labelled.map((at) => el("span", span > 200 ? date(at) : shortDay(at)))),
  );
}

function table(title, rows, name = (row) => row.key) {
  const most = Math.max(1, ...rows.map((row) => row.calls));
  const columns = [
    ["Calls", "calls", count],
    ["Failed", "failures", count],
    ["Denied", "denied", count],
    ["Time", "seconds", duration],
    ["Files", "files", count],
    ["Tokens in", "input_tokens", tokens],
    ["Tokens out", "output_tokens", tokens],
  ].filter(([, field]) => sum(rows, field));
  const hasCost = rows.some((row) => row.responses);
  const line = (row) =>
    el(
      "tr",
      el("th", { scope: "row" }, name(row)),
      el("td.share", el(".passed", { style: { width: `${(100 * row.calls) / most}%` } })),
      columns.map(([, field, format]) => el("td", row[field] ? format(row[field]) : "–")),
      hasCost && el("td", { title: row.cost_note }, cost(row), row.cost_usd !== null && row.unpriced_models.length > 0 && "+"),
    );
  const head = el("tr", el("th", title), el("td"), columns.map(([label]) => el("th", label)), hasCost && el("th", "Estimate"));
  return el(".wide", el("table", el("thead", head), el("tbody", rows.map(line))));
}
