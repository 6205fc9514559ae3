// Where the page is, which is all in the address, and how it asks the server.

const token = new URLSearchParams(location.search).get("token");

const query = (fields) =>
  new URLSearchParams(Object.entries(fields).filter(([, value]) => value || value === 0)).toString();

export function here() {
  const [view, rest = ""] = location.hash.replace(/^#\/?/, "").split("?");
  return { ...Object.fromEntries(new URLSearchParams(rest)), view: view || "timeline" };
}

export function link({ view = "timeline", ...fields }) {
  return `#/${view}${query(fields) && "?"}${query(fields)}`;
}

export const linkWith = (changes) => link({ ...here(), ...changes });

export const ask = (question, fields = {}) => answerOf(fetch(`/api/${question}?${query({ ...fields, token })}`));

// Under the page's own referrer policy, some browsers would not name its origin.
export const act = (action, fields) =>
  answerOf(fetch(`/api/${action}?${query({ token })}`, { method: "POST", body: JSON.stringify(fields), referrerPolicy: "origin" }));

async function answerOf(request) {
  const response = await request;
  const answer = await response.json().catch(() => ({ error: "the server failed; its terminal says why" }));
  if (!response.ok) throw Object.assign(new Error(answer.error), { hint: answer.hint, isRefusal: true });
  return answer;
}
