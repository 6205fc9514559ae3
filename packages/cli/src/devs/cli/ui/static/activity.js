// Totals, a chart of calls over time, and tables by agent and tool.

import { agentTag, date, day, el, empty, plural, shortDay } from "./dom.js";
import { ask, link } from "./route.js";

const RANGES = { "7 days ago": "Week", "30 days ago": "Month", "": "All time" };
const DAY = 86400000;
const [FEWEST_BARS, MOST_BARS] = [14, 70];

const compact = new Intl.NumberFormat(undefined, { notation: "compact", maximumFractionDigits: 1 }).format;
const sum = (rows, field) => rows.reduce((total, row) => total + row[field], 0);

function duration(seconds) {
  if (seconds < 90) return `${seconds.toFixed(1)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export async function activityView(route) {
  const { days, agents, tools } = await ask("activity", { since: route.since });
  const choices = Object.entries(RANGES).map(([since, label]) =>
    el("a", { href: link({ view: "activity", since }), "aria-current": since === (route.since ?? "") }, label),
  );
  const figure = (label, field, format = compact) => el(".card.figure", el("b", format(sum(days, field))), label);
  const body = days.length
    ? [
        el(
          ".figures",
          figure("prompts", "prompts"),
          figure("tool calls", "calls"),
          figure("failed", "failures"),
          figure("in tools", "seconds", duration),
          figure("tokens in", "input_tokens"),
          figure("tokens out", "output_tokens"),
        ),
        chart(days),
        table("Agent", agents, agentTag),
        tools.length > 0 && table("Tool", tools, (name) => name),
      ]
    : empty("No activity", "No agent worked here in this time. Past sessions can be brought in.", "devs import");
  return { nodes: [el(".bar", el("h1", "Activity"), el(".choices", choices)), el(".scroll", body)] };
}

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
      ".about",
      el("h2", `Tool calls per ${width === 1 ? "day" : width === 7 ? "week" : `${width / 7} weeks`}`),
      el("span.total", el("i.key.passed"), "went through", el("i.key.failed"), "failed or denied"),
    ),
    el(".chart", { "data-most": most.toLocaleString() }, bars.map(column)),
    el(".axis", labelled.map((at) => el("span", span > 200 ? date(at) : shortDay(at)))),
  );
}

function table(title, rows, name) {
  const most = Math.max(1, ...rows.map((row) => row.calls));
  const columns = [
    ["Calls", "calls", compact],
    ["Failed", "failures", compact],
    ["Denied", "denied", compact],
    ["Time", "seconds", duration],
    ["Files", "files", compact],
    ["Tokens in", "input_tokens", compact],
    ["Tokens out", "output_tokens", compact],
  ].filter(([, field]) => sum(rows, field));
  const line = (row) =>
    el(
      "tr",
      el("th", { scope: "row" }, name(row.key)),
      el("td.share", el(".passed", { style: { width: `${(100 * row.calls) / most}%` } })),
      columns.map(([, field, format]) => el("td", row[field] ? format(row[field]) : "–")),
    );
  const head = el("tr", el("th", title), el("td"), columns.map(([label]) => el("th", label)));
  return el("section.card", el("table", el("thead", head), el("tbody", rows.map(line))));
}
