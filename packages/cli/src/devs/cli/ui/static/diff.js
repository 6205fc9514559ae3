// Patches, in colour.

import { el, plural } from "./dom.js";

const FIRST_ROWS = 400;

/** The hunks of each file in a git patch, by the path as devs shows it. */
export function hunksByPath(patch) {
  const found = new Map();
  for (const section of patch.split(/^(?=diff --git )/m)) {
    const start = section.search(/^@@ /m);
    const named = start > 0 && section.slice(0, start).match(/^(?:\+\+\+|---) ("?)[ab]\/(.*?)\1\t?$/m);
    if (!named) continue;
    const path = named[1] ? unquoted(named[2]) : named[2];
    found.set(path, [...(found.get(path) ?? []), ...section.slice(start).replace(/\n$/, "").split("\n")]);
  }
  return found;
}

function unquoted(path) {
  const letters = { a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r", '"': '"', "\\": "\\\\" };
  return path.replace(/((?:\\[0-7]{3})+)|\\(.)/g, (_, octal, letter) => {
    if (letter) return letters[letter];
    const bytes = octal.split("\\").slice(1).map((digits) => parseInt(digits, 8));
    try {
      return new TextDecoder("utf-8", { fatal: true }).decode(new Uint8Array(bytes));
    } catch {
      return bytes.map((byte) => `\\x${byte.toString(16).padStart(2, "0")}`).join("");
    }
  });
}

/** Patch lines for an edit tool's old and new text. */
export function replacement(oldText, newText) {
  const [before, after] = [oldText, newText].map((text) => (text ? text.split("\n") : []));
  const [head, tail] = commonEnds(before, after);
  const signed = (sign, lines) => lines.map((line) => sign + line);
  return [
    ...signed(" ", before.slice(0, head)),
    ...signed("-", before.slice(head, before.length - tail)),
    ...signed("+", after.slice(head, after.length - tail)),
    ...signed(" ", before.slice(before.length - tail)),
  ];
}

function commonEnds(one, other) {
  const shorter = Math.min(one.length, other.length);
  let [head, tail] = [0, 0];
  while (head < shorter && one[head] === other[head]) head++;
  while (head + tail < shorter && one.at(-1 - tail) === other.at(-1 - tail)) tail++;
  return [head, tail];
}

export function diffTable(lines) {
  const partners = pairUp(lines);
  let [old, now] = [null, null];
  function row(line, index) {
    const start = line.match(/^@@ -(\d+)\S* \+(\d+)/);
    if (start) [old, now] = [Number(start[1]), Number(start[2])];
    const kind = { "+": "added", "-": "removed", " ": "kept" }[line[0] ?? " "];
    if (!kind) return el(".line.hunk", el("span.text", line));
    return el(
      `.line.${kind}`,
      old !== null && [el("span.number", kind !== "added" && old++), el("span.number", kind !== "removed" && now++)],
      el("span.sign", line[0]),
      el("span.text", withChangedWords(line.slice(1).replace(/\r$/, ""), partners.get(index))),
    );
  }
  const table = el(".diff", lines.slice(0, FIRST_ROWS).map(row));
  if (lines.length > FIRST_ROWS) {
    const rest = () => el("", lines.slice(FIRST_ROWS).map((line, index) => row(line, index + FIRST_ROWS)));
    const label = `Show ${plural(lines.length - FIRST_ROWS, "more line")}`;
    table.append(el("button.more", { onclick: (event) => event.target.replaceWith(rest()) }, label));
  }
  return table;
}

/** Where as many lines were added as removed, each is taken to be the other's new form. */
function pairUp(lines) {
  const partners = new Map();
  const signs = lines.map((line) => line[0] ?? " ").join("");
  for (const { index, 1: removed, 2: added } of signs.matchAll(/(-+)(\+*)/g)) {
    if (removed.length !== added.length) continue;
    for (let at = index; at < index + removed.length; at++) {
      partners.set(at, lines[at + removed.length].slice(1)).set(at + removed.length, lines[at].slice(1));
    }
  }
  return partners;
}

function withChangedWords(text, partner) {
  if (partner === undefined) return text;
  const [words, others] = [text, partner.replace(/\r$/, "")].map((line) => line.match(/\w+|\W/gu) ?? []);
  const [head, tail] = commonEnds(words, others);
  const changed = words.slice(head, words.length - tail).join("");
  if (!changed || changed.trim() === text.trim()) return text;
  return [words.slice(0, head).join(""), el("mark", changed), words.slice(words.length - tail).join("")];
}
