// How each agent client is pointed at a server.

export interface ClientSetup {
  name: string;
  /** Where the text goes. */
  where: string;
  language: string;
  text: string;
}

/** The clients that `loopback connect` can set up by itself, and its names for them. */
export const COMMAND_NAMES: Record<string, string> = {
  "Claude Code": "claude-code",
  Codex: "codex",
  "Gemini CLI": "gemini",
  Cursor: "cursor",
  "VS Code": "vscode",
  OpenCode: "opencode",
};

/** Each names a file of the user, never of a project, where the token would be committed. */
export function clientSetups(origin: string, token: string): ClientSetup[] {
  const url = `${origin}/mcp`;
  const header = `Authorization: Bearer ${token}`;
  const headers = { Authorization: `Bearer ${token}` };
  const file = (name: string, path: string, key: string, entry: object): ClientSetup => ({
    name,
    where: `Add this to ${path}`,
    language: "json",
    text: JSON.stringify({ [key]: { loopback: { ...entry, headers } } }, null, 2),
  });
  const question = JSON.stringify({ project: "demo", question: "Does this work?" });
  return [
    {
      name: "Claude Code",
      where: "Run this in a terminal",
      language: "bash",
      text: `claude mcp add --scope user --transport http \\\n  loopback ${url} \\\n  --header "${header}"`,
    },
    {
      name: "Codex",
      where: "Add this to ~/.codex/config.toml",
      language: "toml",
      text: `[mcp_servers.loopback]\nurl = "${url}"\nhttp_headers = { Authorization = "Bearer ${token}" }\ntool_timeout_sec = 86400`,
    },
    file("Gemini CLI", "~/.gemini/settings.json", "mcpServers", { type: "http", url, timeout: 86_400_000 }),
    file("Cursor", "~/.cursor/mcp.json", "mcpServers", { url }),
    file("VS Code", "Code/User/mcp.json, which “MCP: Open User Configuration” opens", "servers", { type: "http", url }),
    file("OpenCode", "~/.config/opencode/opencode.json", "mcp", { type: "remote", url }),
    file("Cline", "cline_mcp_settings.json", "mcpServers", { type: "streamableHttp", url, timeout: 3600 }),
    file("Windsurf", "~/.codeium/windsurf/mcp_config.json", "mcpServers", { serverUrl: url }),
    {
      name: "curl",
      where: "Run this in a terminal. It returns once you answer",
      language: "bash",
      text: `curl -X PUT ${origin}/api/v1/agent/questions \\\n  -H "${header}" \\\n  -H "Content-Type: application/json" \\\n  -d '${question}'`,
    },
  ];
}
