// Loopback's main job from both ends. The official MCP client asks a question, has this repository's latest change
// reviewed and takes a briefing through two rounds, while a second client watches the event socket and replies.
//
//     LOOPBACK_URL=http://127.0.0.1:PORT LOOPBACK_TOKEN=<an admin token> node examples/walkthrough.ts
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { actAsPerson } from "./person.ts";

interface Result {
  askId: string;
  state: string;
  turn: number;
  message: string;
  reply: { outcome: string; selected?: string[]; points?: { point: string; resolved?: boolean }[] } | null;
}

const { LOOPBACK_URL: url, LOOPBACK_TOKEN: token } = process.env;
if (!url || !token) throw new Error("Set LOOPBACK_URL and LOOPBACK_TOKEN.");

const root = join(import.meta.dirname, "..");
const git = (...args: string[]) => execFileSync("git", args, { cwd: root, encoding: "utf8", maxBuffer: 2 ** 28 });
const about = { project: "loopback", agent: `walkthrough ${process.pid}` };

const person = await actAsPerson(url, token, about.agent);
const client = new Client({ name: "walkthrough", version: "1.0.0" }, { versionNegotiation: { mode: "auto" } });
const requestInit = { headers: { authorization: `Bearer ${token}` } };
await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", url), { requestInit }));

async function call<Output>(name: string, args: Record<string, unknown>): Promise<Output> {
  console.log(`agent   ${name}`);
  const { isError, content, structuredContent } = await client.callTool({ name, arguments: args });
  if (isError) throw new Error(JSON.stringify(content));
  return structuredContent as Output;
}

/** Calls a waiting tool, and keeps waiting for as long as the ask is pending. */
async function ask(name: string, args: Record<string, unknown>): Promise<Result> {
  let result = await call<Result>(name, args);
  while (result.state === "pending") result = await call<Result>("wait_for_reply", { askIds: [result.askId] });
  console.log(`        ${result.message}`);
  return result;
}

const choice = await ask("ask_question", {
  ...about,
  question: "Which change should I put up for review?",
  options: [{ label: "The latest", recommended: true }, { label: "The one before" }],
});

const commit = choice.reply?.selected?.[0] === "The latest" ? "HEAD" : "HEAD~1";
const change = (as: string) => git("show", "--format=", "--first-parent", "--no-color", as, commit);
// An ask holds 256 KiB, so a very large commit is shown in part.
const diff = change("--patch").slice(0, 60_000).toWellFormed();
const title = git("log", "-1", "--format=%s", commit).trim().slice(0, 200);

const ticket = await call<{ uploadId: string; uploadUrl: string }>("create_image_upload", { contentType: "image/png" });
const body = readFileSync(join(import.meta.dirname, "sample.png"));
const uploaded = await fetch(ticket.uploadUrl, { method: "PUT", headers: { "content-type": "image/png" }, body });
if (!uploaded.ok) throw new Error(await uploaded.text());

const content = [
  { type: "diff", diff },
  { type: "image", uploadId: ticket.uploadId, caption: "A sample picture" },
];
const { askId, turn } = await ask("request_review", { ...about, title, content });
const size = change("--shortstat").trim();
await ask("answer_follow_up", { askId, turn, answer: size });
await ask("request_review", { ...about, title, content, summary: size, revises: askId });

const briefing = await ask("send_briefing", {
  ...about,
  title: "Where the work stands",
  sections: [
    { title: "Done", points: [{ title, detail: "Reviewed and approved." }] },
    { title: "Next", points: [{ title: "Release it" }] },
  ],
});
const owed = briefing.reply?.points?.filter(({ resolved }) => !resolved) ?? [];
const answers = owed.map(({ point }) => ({ point, answer: "One thing first.", points: [{ title: "Run the tests" }] }));
await ask("answer_briefing", { askId: briefing.askId, turn: briefing.turn, answers });

await client.close();
person.close();
