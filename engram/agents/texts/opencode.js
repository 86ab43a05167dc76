// Written by `engram install`, and removed by `engram uninstall`.
import { execFile } from "node:child_process"

const [engram, home] = __ENGRAM_AND_HOME__
const TOOLS = ["bash", "shell", "read", "edit", "multiedit", "write", "patch", "apply_patch"]

const memoryOf = (cwd) => {
  const told = new Map()
  const hook = (event, session_id, fields) =>
    new Promise((resolve) => {
      const argv = ["hook", "opencode", event, "--home", home]
      const child = execFile(engram, argv, { timeout: 5000 }, (_, text) => resolve(text?.trim()))
      child.stdin.on("error", () => {})
      child.stdin.end(JSON.stringify({ session_id, cwd, ...fields }))
    })
  return {
    prompted: async (session, prompt) => {
      if (!told.has(session)) told.set(session, [await hook("start", session)])
      told.get(session).push(await hook("prompt", session, { prompt }))
    },
    told: (session) => (told.get(session) ?? []).filter(Boolean),
    afterTool: (session, tool_input, output, exit) =>
      hook("tool", session, { tool_input, tool_response: { output, exit } }),
  }
}

const textOf = (parts) => parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n")
const asPart = (text) => ({ type: "text", text })

// OpenCode 1 calls `server`, and OpenCode 2 calls `setup`.
export default {
  id: "engram",
  server: async ({ directory }) => {
    const memory = memoryOf(directory)
    return {
      "chat.message": ({ sessionID }, { parts }) => memory.prompted(sessionID, textOf(parts)),
      "tool.execute.after": async ({ tool, sessionID, args }, result) => {
        if (!TOOLS.includes(tool) || typeof result?.output !== "string") return
        const text = await memory.afterTool(sessionID, args, result.output, result.metadata?.exit)
        if (text) result.output += `\n\n${text}`
      },
      "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
        system.push(...memory.told(sessionID))
      },
    }
  },
  setup: async ({ location, session, tool }) => {
    if (!session?.hook) return // late releases of OpenCode 1 call this too, without hooks
    const memory = memoryOf(location.directory)
    await session.hook("prompt", ({ sessionID, prompt }) => memory.prompted(sessionID, prompt.text))
    await session.hook("context", ({ sessionID, system }) => {
      system.push(...memory.told(sessionID).map(asPart))
    })
    await tool.hook("execute.after", async (call) => {
      const { sessionID, input, result } = call
      if (!TOOLS.includes(call.tool) || !result?.content) return
      const parts = typeof result.content === "string" ? [asPart(result.content)] : result.content
      const text = await memory.afterTool(sessionID, input, textOf(parts), result.metadata?.exit)
      if (text) call.result = { ...result, content: [...parts, asPart(text)] }
    })
  },
}
