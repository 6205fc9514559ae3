export const Devs = async ({ directory }) => {
  const parents = new Map();
  const briefings = new Map(); // of each session that has started, what it is to read with its next prompt
  // A fork announces every message that it copies, and does so before it has a prompt.
  const prompted = new Set();

  const report = (event, payload, sessionID) => {
    let top = sessionID;
    while (parents.has(top)) top = parents.get(top);
    return send({ event, payload, cwd: directory, top });
  };

  const isWorthReporting = ({ type, properties: { part, info } }) =>
    ["session.idle", "session.compacted", "session.error"].includes(type) ||
    (type === "message.updated" && info.time?.completed) ||
    (type === "message.part.updated" && (part.state?.status === "error" || (part.type === "text" && part.time?.end)));

  const denial = safely(async (input, output) => {
    const reply = await report("tool.execute.before", { input, output }, input.sessionID);
    return reply.decision === "deny" && reply.reason;
  });

  return {
    event: safely(async ({ event }) => {
      const { info, part, sessionID = part?.sessionID ?? info?.sessionID ?? info?.id } = event.properties;
      if (event.type.startsWith("session.") && info?.parentID) parents.set(info.id, info.parentID);
      if (event.type === "session.created") briefings.set(sessionID, report("event:session.created", event, sessionID));
      else if (prompted.has(sessionID) && isWorthReporting(event)) await report(`event:${event.type}`, event, sessionID);
    }),

    "chat.message": safely(async (input, output) => {
      const { sessionID } = input;
      const started = briefings.get(sessionID) ?? report("resume", { sessionID }, sessionID);
      briefings.set(sessionID, {});
      prompted.add(sessionID);
      const parts = output.parts.filter((part) => part.type === "text");
      const replies = await Promise.all([started, report("chat.message", { input, output: { ...output, parts } }, sessionID)]);
      const text = replies.flatMap((reply) => reply.context ?? []).join("\n\n");
      // Parts are sorted by id, so this one follows the last.
      const id = `${output.parts.at(-1).id}d`;
      if (text) output.parts.push({ id, sessionID, messageID: output.message.id, type: "text", text, synthetic: true });
    }),

    "tool.execute.before": async (input, output) => {
      const reason = await denial(input, output);
      if (reason) throw new Error(reason);
    },

    "tool.execute.after": safely(async (input, output) => {
      const { context } = await report("tool.execute.after", { input, output }, input.sessionID);
      if (context && output.content) output.content.push({ type: "text", text: context });
      else if (context) output.output += `\n\n${context}`;
    }),

    dispose: safely(async () => {
      for (const sessionID of briefings.keys()) if (!parents.has(sessionID)) report("dispose", { sessionID }, sessionID);
      briefings.clear();
      await queue;
    }),
  };
};
