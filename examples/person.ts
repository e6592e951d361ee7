// The person's end of the walkthrough: the least that an inbox does. It replies only to the walkthrough's own asks.

interface Summary {
  id: string;
  kind: "question" | "review" | "briefing";
  title: string;
  status: string;
  turn: number;
  agent?: string;
  revises?: string;
}

function decide({ kind, turn, revises }: Summary): Record<string, unknown> {
  if (kind === "question") return { outcome: "answered", selected: ["The latest"] };
  if (kind === "briefing") {
    const firstRound = [
      { point: "1", resolved: true },
      { point: "2", text: "What is left?" },
    ];
    return { outcome: "responded", points: turn === 0 ? firstRound : [{ point: "2", resolved: true }] };
  }
  if (revises) return { outcome: "approved", note: "Thank you." };
  if (turn === 0) return { outcome: "follow_up", question: "How large is this change?" };
  return { outcome: "changes_requested", comments: [{ block: 0, text: "Put its size in the summary." }] };
}

/** Watches the event socket and replies to each ask of `agent` until the socket is closed. */
export async function actAsPerson(url: string, token: string, agent: string): Promise<WebSocket> {
  async function post(path: string, body?: unknown): Promise<unknown> {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const response = await fetch(new URL(`/api/v1${path}`, url), {
      method: "POST",
      headers,
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }

  const { ticket } = (await post("/events/tickets")) as { ticket: string };
  const socket = new WebSocket(new URL("/api/v1/events", url), ["loopback.v2", `loopback.ticket.${ticket}`]);
  const seen = new Set<string>();
  socket.addEventListener("message", async ({ data }) => {
    const { ask } = JSON.parse(data) as { ask?: Summary };
    if (ask?.agent !== agent || ask.status !== "awaiting_human" || seen.has(`${ask.id}:${ask.turn}`)) return;
    seen.add(`${ask.id}:${ask.turn}`);
    const reply = decide(ask);
    console.log(`person  ${reply.outcome}: ${JSON.stringify(ask.title)}`);
    // With `turn`, a reply can be sent again safely and never lands on a round that the person has not seen.
    await post(`/asks/${ask.id}/reply?turn=${ask.turn}`, reply);
  });
  await new Promise((resolve, reject) => {
    socket.addEventListener("open", resolve);
    socket.addEventListener("error", reject);
  });
  return socket;
}
