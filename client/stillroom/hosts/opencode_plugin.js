// Written by `stillroom install opencode`, which replaces it. `stillroom uninstall opencode` removes it.
const WIRING = {};

// OpenCode 1 calls `server` and OpenCode 2 calls `setup`. Both hand what happens to `stillroom-hook`.
// An exception would fail the user's turn, and OpenCode sets no time limit, so both are handled here.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";

function runHook(payload) {
  return new Promise((resolve, reject) => {
    const input = JSON.stringify(payload);
    const env = { ...process.env, ...(WIRING.home && { STILLROOM_HOME: WIRING.home }) };
    // Detached, or the signal that ends OpenCode would end the capture of its last reply.
    const child = spawn(WIRING.command, ["opencode"], { env, detached: true, stdio: ["pipe", "pipe", "ignore"] });
    let printed = "";
    const finish = () => {
      clearTimeout(timer);
      resolve(printed);
    };
    const timer = setTimeout(() => {
      child.kill("SIGKILL");
      reject(new Error("the hook ran out of time"));
    }, WIRING.seconds * 1000);
    child.on("error", finish).on("close", finish);
    child.stdout.setEncoding("utf8").on("data", (text) => (printed += text));
    child.stdin.on("error", () => {}).end(input);
  }).then(JSON.parse);
}

const harmless =
  (action) =>
  async (...given) => {
    try {
      return await action(...given);
    } catch {}
  };

/** The sessions that were prompted here. `lookUp` gives a session's facts, and `tell` shows the user a notice. */
function memory(lookUp, tell) {
  const sessions = new Map();
  const running = new Set();

  async function send(session, name, fields) {
    const call = harmless(runHook)({ hook_event_name: name, ...session.origin, ...fields });
    running.add(call);
    const reply = await call;
    running.delete(call);
    if (reply?.notice) harmless(tell)(reply.notice);
    return reply?.context ?? "";
  }

  function start(session, source) {
    session.briefing = session.origin.parent_id ? "" : send(session, "start", { source });
  }

  /** No event marks a resumed session, so a session starts when it is first seen. */
  async function open(id) {
    const { parentID, directory, fork, permission } = sessions.has(id) ? {} : await lookUp(id);
    if (!sessions.has(id)) {
      sessions.set(id, { origin: { session_id: id, parent_id: parentID, directory, permission } });
      // A plugin that was uninstalled runs on until OpenCode is closed.
      start(sessions.get(id), fork ? "fork" : existsSync(WIRING.path) ? "startup" : "");
    }
    await sessions.get(id).briefing;
    return sessions.get(id);
  }

  return {
    known: (id) => sessions.get(id),
    // System text is not stored, so every request needs it again.
    briefing: async (id) => sessions.get(id)?.briefing,
    compacted: (session) => start(session, "compact"),
    prompted: async (sessionID, id, text) => send(await open(sessionID), "prompt", { id, text }),
    used: async (sessionID, id, tool, state, heard) => send(await open(sessionID), "tool", { id, tool, state, heard }),
    replied(session, id, text) {
      // A private passage may run on into the message's next blocks. Only `mine` sees them together.
      if (session.private === id) return;
      if (/<private>/i.test(text)) session.private = id;
      send(session, "reply", { id, text });
    },
    settled: () => Promise.all(running),
    async close() {
      await Promise.all(running);
      const own = [...sessions.values()].filter((session) => !session.origin.parent_id);
      await Promise.all(own.map((session) => send(session, "end")));
    },
  };
}

async function server({ client, directory }) {
  const stillroom = memory(
    async (id) => ({ directory, ...(await client.session.get({ path: { id } })).data }),
    (message) => client.tui.showToast({ body: { message, variant: "warning" } }),
  );
  const hooks = {
    async "chat.message"({ sessionID }, { message, parts }) {
      for (const part of parts.filter((one) => one.type === "text" && !one.synthetic && !one.ignored)) {
        const text = await stillroom.prompted(sessionID, message.id, part.text);
        const ids = { id: `${parts.at(-1).id}z`, sessionID, messageID: message.id };
        if (text) parts.push({ ...ids, type: "text", synthetic: true, text });
      }
    },
    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const text = await stillroom.briefing(sessionID);
      if (text) system.push(text);
    },
    async "tool.execute.after"({ sessionID, callID, tool, args }, result) {
      // An MCP tool's result has no `output` to add to.
      const heard = typeof result.output === "string";
      const state = { input: args, output: result.output, content: result.content, metadata: exit(result) };
      const text = await stillroom.used(sessionID, callID, tool, state, heard);
      if (text && heard) result.output += `\n${text}`;
    },
    async event({ event: { type, properties } }) {
      const { info, part } = properties;
      const session = stillroom.known((part ?? info)?.sessionID ?? properties.sessionID);
      if (!session) return;
      if (type === "session.compacted") stillroom.compacted(session);
      if (type === "message.updated" && info.role === "assistant" && !info.summary) session.reply = info.id;
      if (type !== "message.part.updated" || part.messageID !== session.reply) return;
      if (part.type === "text" && part.time?.end && !part.synthetic) stillroom.replied(session, part.messageID, part.text);
      // A tool that throws never reaches `tool.execute.after`.
      if (part.state?.status === "error") await stillroom.used(part.sessionID, part.callID, part.tool, part.state, false);
    },
    dispose: stillroom.close,
  };
  return Object.fromEntries(Object.entries(hooks).map(([name, hook]) => [name, harmless(hook)]));
}

async function setup(context) {
  const lookUp = async (sessionID) => {
    const session = await context.session.get({ sessionID });
    return { ...session, directory: session.location.directory };
  };
  const stillroom = memory(lookUp, () => {});
  // By the prompt's id. A reminder is added to each request, since one added to the prompt would show as the user's.
  const reminders = new Map();

  async function onPrompt({ sessionID, messageID, prompt }) {
    const text = await stillroom.prompted(sessionID, messageID, prompt.text);
    if (text) reminders.set(messageID, text);
  }
  async function onRequest({ sessionID, system, messages }) {
    const briefing = await stillroom.briefing(sessionID);
    if (briefing) system.push({ type: "text", text: briefing });
    for (const { id, content } of messages) {
      const text = reminders.get(id);
      if (text && !content.some((part) => part.text === text)) content.push({ type: "text", text });
    }
  }
  async function onTool(call) {
    const { sessionID, id, tool, input, status, result, error } = call;
    const content = typeof result?.content === "string" ? [{ type: "text", text: result.content }] : result?.content;
    const state = { input, status, content, error: error?.message, metadata: exit(result) };
    const text = await stillroom.used(sessionID, id, tool, state, Array.isArray(content));
    if (text) call.result = { ...result, content: [...content, { type: "text", text }] };
  }
  function onEvent({ type, data }) {
    const session = stillroom.known(data?.sessionID);
    if (session && type === "session.compaction.ended") stillroom.compacted(session);
    if (session && type === "session.text.ended") stillroom.replied(session, data.assistantMessageID, data.text);
  }

  await context.session.hook("prompt", harmless(onPrompt));
  await context.session.hook("context", harmless(onRequest));
  await context.tool.hook("execute.after", harmless(onTool));
  // `opencode run` exits as soon as the session is idle.
  await harmless(() => context.session.hook("experimental.idle", async () => void (await stillroom.settled())))();
  const listening = new AbortController();
  harmless(async () => {
    for await (const event of context.event.subscribe({ signal: listening.signal })) harmless(onEvent)(event);
  })();
  return harmless(async () => {
    listening.abort();
    await stillroom.close();
  });
}

const exit = (result) => ({ exit: result?.metadata?.exit });

export default { id: "stillroom", server, setup };
