// Written by `engram install`, and removed by `engram uninstall`.
import { execFile } from "node:child_process"

const [engram, home] = __ENGRAM_AND_HOME__
const TOOLS = ["bash", "read", "edit", "multiedit", "write", "patch", "apply_patch"]

const hook = (event, payload) =>
  new Promise((resolve) => {
    const argv = ["hook", "opencode", event, "--home", home]
    const child = execFile(engram, argv, { timeout: 5000 }, (_, text) => resolve(text?.trim()))
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(payload))
  })

export const Engram = async ({ directory }) => {
  const told = new Map()
  return {
    "chat.message": async ({ sessionID }, { parts }) => {
      const payload = { session_id: sessionID, cwd: directory }
      if (!told.has(sessionID)) told.set(sessionID, [await hook("start", payload)])
      const prompt = parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n")
      told.get(sessionID).push(await hook("prompt", { ...payload, prompt }))
    },
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (!TOOLS.includes(tool) || typeof result?.output !== "string") return
      const tool_response = { output: result.output, exit: result.metadata?.exit }
      const payload = { session_id: sessionID, cwd: directory, tool_input: args, tool_response }
      const text = await hook("tool", payload)
      if (text) result.output += `\n\n${text}`
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      system.push(...(told.get(sessionID) ?? []).filter(Boolean))
    },
  }
}
