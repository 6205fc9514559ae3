export default (pi) => {
  let briefing; // pi takes context only with a prompt
  const finished = new Set();

  const report = (event, payload, { cwd, sessionManager }) =>
    send({
      event,
      payload,
      cwd,
      ctx: { sessionId: sessionManager.getSessionId(), sessionFile: sessionManager.getSessionFile() },
    });
  const on = (event, handler) =>
    pi.on(
      event,
      safely((payload, ctx) => handler(payload, (part = payload) => report(event, part, ctx), ctx)),
    );

  on("session_start", async ({ reason }, tell, ctx) => {
    // The reason is "startup" for a session that is continued, too.
    const hasPast = ctx.sessionManager.getEntries?.().some((entry) => entry.type === "message");
    briefing = (await tell({ reason: reason === "startup" && hasPast ? "resume" : reason })).context;
  });

  on("before_agent_start", async ({ prompt }, tell) => {
    const content = [briefing, (await tell({ prompt })).context].filter(Boolean).join("\n\n");
    briefing = undefined;
    return content ? { message: { customType: "devs", content, display: false } } : undefined;
  });

  on("tool_call", async (_, tell, ctx) => {
    const { decision, reason } = await tell();
    const isApproved = decision === "ask" && ctx.hasUI && (await safely(() => ctx.ui.confirm("devs", reason))());
    return ["ask", "deny"].includes(decision) && !isApproved ? { block: true, reason } : undefined;
  });

  on("tool_result", async ({ toolName, toolCallId, input, content, isError }, tell) => {
    finished.add(toolCallId);
    const texts = content.filter((block) => block.type === "text");
    const { context } = await tell({ toolName, toolCallId, input, content: texts, isError });
    return context ? { content: [...content, { type: "text", text: context }] } : undefined;
  });

  // A call that was blocked has no tool_result.
  on("tool_execution_end", async ({ toolCallId }, tell) => void (finished.delete(toolCallId) || (await tell())));
  on("agent_end", async ({ messages }, tell) => void (await tell({ messages: messages.slice(-1) })));
  on("session_compact", async (event, tell) => void (await tell({ summary: event.compactionEntry?.summary })));
  on("session_shutdown", async ({ reason }, tell) => void (await tell({ reason })));
};
