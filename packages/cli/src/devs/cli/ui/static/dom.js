// Building elements. Recorded text only ever becomes a text node, never markup.

// Control characters, and the marks that reorder text.
const UNSEEN = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

export function visible(text) {
  return String(text).replaceAll("\r\n", "\n").replace(UNSEEN, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x80 ? `\\x${code.toString(16).padStart(2, "0")}` : `\\u${code.toString(16).padStart(4, "0")}`;
  });
}

/** `el("a.row.open", {href}, ...children)`. The attributes are optional, and empty children are left out. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag || "div");
  if (classes.length) node.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(node.style, value);
    else if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== null && value !== undefined && value !== false) node.setAttribute(name, visible(value));
  }
  return fill(node, children);
}

export function fill(node, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) fragment.append(child instanceof Node ? child : visible(child));
  }
  node.replaceChildren(fragment);
  return node;
}

export const plural = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

const dated = (options) => {
  const format = new Intl.DateTimeFormat(undefined, options);
  return (at) => (Number.isNaN(Date.parse(at)) ? "" : format.format(new Date(at)));
};
export const clock = dated({ hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
export const day = dated({ weekday: "short", day: "numeric", month: "short", year: "numeric" });
const dayAndMonth = dated({ day: "numeric", month: "short" });
export const date = dated({ dateStyle: "medium" });
export const shortDay = (at) => (new Date(at).getFullYear() === new Date().getFullYear() ? dayAndMonth : date)(at);
export const moment = dated({ dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });

export function ago(at) {
  const minutes = Math.floor((Date.now() - Date.parse(at)) / 60000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 1440) return `${Math.floor(minutes / 60)} h ago`;
  return shortDay(at);
}

export const agentTag = (name) => name && el("span.agent", { "data-agent": name }, name);

export const badge = (word) => el("span.badge", { "data-word": word }, word.replaceAll("_", " "));

export const lineCounts = (file) =>
  el(
    "span.counts",
    file.lines_added > 0 && el("span.plus", `+${file.lines_added}`),
    file.lines_removed > 0 && el("span.minus", `−${file.lines_removed}`),
  );

export function copyButton(command, label, key) {
  const state = el("span.copy-state", { "aria-live": "polite" }, "Copy");
  const code = el("code", command);
  async function onclick() {
    try {
      await navigator.clipboard.writeText(command);
      fill(state, "Copied");
    } catch {
      getSelection().selectAllChildren(code);
      fill(state, "Selected");
    }
    setTimeout(() => fill(state, "Copy"), 1500);
  }
  return el("button.command", { onclick, title: label, "data-key": key }, code, state);
}

export const empty = (title, text, ...commands) =>
  el(".empty", el("h2", title), text && el("p", text), commands.map((command) => copyButton(command)));

export const failure = (error) => empty("That cannot be shown", [error.message, error.hint && ` (${error.hint})`]);

/** Text with the given ranges marked. The ranges count characters, not UTF-16 units. */
export function marked(text, ranges) {
  const characters = [...text];
  const piece = (start, end) => characters.slice(start, end).join("");
  let done = 0;
  const parts = ranges.map(([start, end]) => [piece(done, start), el("mark", piece(Math.max(start, done), (done = end)))]);
  return [parts, piece(done)];
}

/** As much Markdown as makes an agent's reply easy to read. Links and images stay text. */
export function prose(text) {
  const inline = (line) =>
    line.split(/(`[^`\n]+`|\*\*[^*\n]+\*\*)/).map((part, index) => {
      if (index % 2 === 0) return part;
      return part[0] === "`" ? el("code", part.slice(1, -1)) : el("strong", inline(part.slice(2, -2)));
    });
  const paragraphs = (part) =>
    part.replace(/^#{1,6} +([^*\n]+)$/gm, "**$1**").split(/\n{2,}/).map((one) => one.trim() && el("p", inline(one.trim())));
  const parts = text.split(/^ *```[\w+-]*$/m);
  return el(".prose", parts.map((part, index) => (index % 2 ? el("pre", part.replace(/^\n/, "")) : paragraphs(part))));
}
