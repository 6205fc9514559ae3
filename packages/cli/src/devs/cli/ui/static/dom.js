// Building elements. Recorded text only ever becomes a text node, never markup.

// Control characters, and the marks that reorder text.
const UNSEEN = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

// Set on the element itself, so that an update can carry them over.
export const PROPERTIES = ["onclick", "onchange", "onsubmit", "onscroll", "checked", "indeterminate"];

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
    else if (PROPERTIES.includes(name)) node[name] = value;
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

/** Markdown or code, which the server sends as nested lists. */
export const tree = (part) => (Array.isArray(part) ? el(part[0], ...part.slice(1).map(tree)) : part);

export const moreButton = (label, onclick) => el("button.more", { onclick }, label);

export const choices = (labels, chosen, address) =>
  el(".choices", labels.map(([value, label]) => el("a", { href: address(value), "aria-current": value === chosen }, label)));

/** When there is no room, it is the folders that give way. */
export function pathName(path) {
  const start = path.lastIndexOf("/", path.length - 2) + 1;
  return el("span.path-name", { title: path }, el("span.folders", path.slice(0, start)), el("span.base", path.slice(start)));
}

export const dollars = (amount) => (amount > 0 && amount < 0.005 ? "<$0.01" : `$${amount.toLocaleString("en", CENTS)}`);
const CENTS = { minimumFractionDigits: 2, maximumFractionDigits: 2 };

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

export const lineCounts = (added, removed) =>
  el("span.counts", added > 0 && el("span.plus", `+${added}`), removed > 0 && el("span.minus", `−${removed}`));

export function copyButton(command, label, key) {
  async function onclick({ currentTarget: button }) {
    const [code, state] = button.children;
    try {
      await navigator.clipboard.writeText(command);
      fill(state, "Copied");
    } catch {
      getSelection().selectAllChildren(code);
      fill(state, "Selected");
    }
    setTimeout(() => fill(state, "Copy"), 1500);
  }
  const state = el("span.copy-state", { "aria-live": "polite" }, "Copy");
  return el("button.command", { onclick, title: label, "data-key": key }, el("code", command), state);
}

export const empty = (title, text, ...commands) =>
  el(".empty", el("h2", title), text && el("p", text), commands.map((command) => copyButton(command)));

export const failure = (error) => empty("That cannot be shown", [error.message, error.hint && ` (${error.hint})`]);

/** Mark these words wherever they are in an element. The first mark of the text that has most of them is `.found`. */
export function markWords(node, words) {
  if (!words.length) return node;
  const escaped = words.toSorted((one, other) => other.length - one.length).map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const pattern = new RegExp(`(${escaped.join("|")})`, "gi");
  const [walker, texts] = [document.createTreeWalker(node, NodeFilter.SHOW_TEXT), []];
  while (walker.nextNode()) texts.push(walker.currentNode);
  let [best, most] = [null, 0];
  for (const text of texts) {
    const parts = text.data.split(pattern).map((part, index) => (index % 2 ? el("mark.match", part) : part));
    if (parts.length === 1) continue;
    const count = new Set(text.data.toLowerCase().match(pattern)).size;
    if (count > most) [best, most] = [parts[1], count];
    text.replaceWith(...parts);
  }
  best?.classList.add("found");
  return node;
}
