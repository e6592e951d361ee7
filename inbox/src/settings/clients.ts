// How each agent client is pointed at a server. The table is generated from the one that `loopback connect` uses.
import CLIENTS from "./generated/clients.json" with { type: "json" };

export interface ClientSetup {
  name: string;
  /** Its name for `loopback connect`, if that can set it up. */
  commandName?: string;
  /** Where the text goes. */
  where: string;
  language: string;
  text: string;
}

export function clientSetups(origin: string, token: string): ClientSetup[] {
  const question = JSON.stringify({ project: "demo", question: "Does this work?" });
  const curl = {
    name: "curl",
    where: "Run this in a terminal. It returns once you answer",
    language: "bash",
    text: `curl -X PUT {origin}/api/v1/agent/questions \\\n  -H "Authorization: Bearer {token}" \\\n  -H "Content-Type: application/json" \\\n  -d '${question}'`,
  };
  return [...CLIENTS, curl].map((setup) => ({
    ...setup,
    text: setup.text.replaceAll("{origin}", () => origin).replaceAll("{token}", () => token),
  }));
}
