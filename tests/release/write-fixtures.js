// node tests/release/write-fixtures.js CHECKOUT
//
// Writes fixtures/ with a built checkout of the release, commit 4274071. They stand for what its users hold, so they
// are never written again to make a test pass.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { succeeded, User } from "../cli/support.js";
import { prefer, startReceiver } from "../notify/receivers.js";
import {
  APPROVED,
  briefing,
  collect,
  DISMISSED,
  delivered,
  followUp,
  markdown,
  mintToken,
  modernCaller,
  ok,
  openAsk,
  png,
  question,
  RED,
  readAsk,
  reply,
  responded,
  rest,
  review,
  TASKS,
  until,
  upload,
} from "../support/index.js";
import { describeVerbs } from "./help.js";
import { FIXTURES, PUSH_KEYS } from "./support.js";

const checkout = resolve(process.argv[2]);
const commit = execFileSync("git", ["-C", checkout, "rev-parse", "HEAD"], { encoding: "utf8" });
assert.match(commit, /^4274071/);

const keep = (name, value) => writeFileSync(join(FIXTURES, name), `${JSON.stringify(value, null, 1)}\n`);
const user = new User(join(checkout, "dist/bin/loopback"));
user.env.LOOPBACK_ALLOW_PRIVATE_ENDPOINTS = "true";

async function writeInterface() {
  keep("tools.json", (await modernCaller(user).request("tools/list")).result.tools);
  keep("openapi.json", ok(await user.api.get("/openapi.json")));
  keep("verbs.json", await describeVerbs(async (verb) => succeeded(await user.run([...verb, "-h"]))));
  const named = (page) => readFileSync(join(checkout, "docs", page), "utf8").match(/(?<=`)(LOOPBACK|WORKERD)_[A-Z_]+/g);
  keep("settings.json", [...new Set([...named("settings.md"), ...named("cli.md"), "NTFY_TOKEN"])].sort());
}

async function makeTokens() {
  const tokens = {};
  for (const level of ["agent", "read", "edit"]) tokens[level] = await mintToken(user.api, level, `An ${level} token`);
  tokens.revoked = await mintToken(user.api, "agent", "Revoked");
  ok(await user.api.delete(`/tokens/${tokens.revoked.id}`), 204);
  const { code } = ok(await user.api.post("/sign-ins", {}), 201);
  tokens.device = ok(await user.api.post("/sign-ins/redeem", { code, name: "Phone" }), 201);
  await user.ok(["connect", "cursor"]);
  return Object.fromEntries(Object.entries(tokens).map(([name, { token }]) => [name, token]));
}

async function makeImages(agent, phone) {
  const widths = { shown: 8, replied: 9, drafted: 10, unshown: 11 };
  const images = {};
  for (const [name, width] of Object.entries(widths)) {
    const bytes = png({ width, height: 8 });
    const byPerson = name === "replied" || name === "drafted";
    const id = await (byPerson ? upload(phone, { bytes, route: "/uploads" }) : upload(agent, { bytes }));
    images[name] = { id, base64: bytes.toString("base64") };
  }
  return images;
}

/** Returns `{id, input}` for each ask, by a name that says what state it is left in. */
async function makeAsks(agent, phone, images) {
  const asks = {};
  async function open(name, input) {
    asks[name] = { id: await openAsk(agent, input), input };
    return asks[name].id;
  }
  async function replyAndCollect(id, body) {
    await reply(phone, id, body);
    await collect(agent, id);
    await delivered(phone, id);
  }
  const answer = async (route, body) => ok(await agent.put(`/agent/${route}`, { ...body, waitSeconds: 0 }));

  await open("openQuestion", question({ agent: "main", multiple: true, context: "数据库 café\r\n\u2028 🎈" }));
  await open("keyedOpen", question({ key: "colour" }));
  await open("expiresInMinutes", question({ expiresInSeconds: 600 }));
  await open("expiresInAMonth", question({ expiresInSeconds: 30 * 86_400 }));
  await replyAndCollect(await open("collected", question({ question: "Which zeppelin?", options: undefined })), {
    outcome: "answered",
    selected: [],
    text: "The 飞艇 one",
    images: [images.replied.id],
  });
  await reply(phone, await open("uncollected", question()), RED);
  await replyAndCollect(await open("keyedCollected", review({ key: "plan" })), APPROVED);
  await reply(phone, await open("keyedUncollected", review({ key: "second plan" })), { ...APPROVED, note: "Go" });
  await replyAndCollect(await open("dismissed", question({ project: "other" })), DISMISSED);
  await reply(phone, await open("agentsTurn", question()), followUp());

  const thread = await open("followedUp", question());
  await replyAndCollect(thread, followUp("What for?"));
  await answer("follow-ups", { askId: thread, answer: "The logo.", content: [markdown("See *this*.")], turn: 1 });

  const abandoned = await open("abandoned", question());
  await reply(phone, abandoned, followUp());
  ok(await phone.post(`/asks/${abandoned}/close`, { note: "The agent has gone" }));

  const withdrawn = await open("withdrawn", question());
  ok(await phone.put(`/asks/${withdrawn}/draft`, { text: "Too late" }), 204);
  ok(await agent.post("/agent/withdrawals", { askId: withdrawn, reason: "Solved" }));

  const content = [
    markdown("# Plan"),
    { type: "code", code: "let x = 1;", language: "rust", filename: "a.rs" },
    { type: "diff", diff: "--- a/a.rs\n+++ b/a.rs\n@@ -1 +1 @@\n-old\n+new\n" },
    { type: "image", uploadId: images.shown.id, caption: "Before" },
  ];
  const first = await open("changesRequested", review({ content, summary: "Look at the diff." }));
  const comments = [{ block: 2, file: "a.rs", side: "new", line: 1, text: "Rename it" }];
  await replyAndCollect(first, { outcome: "changes_requested", feedback: "Nearly", comments });
  const second = await open("superseded", review({ revises: first }));
  const third = await open("openReview", review({ revises: second, content }));
  ok(await phone.put(`/asks/${third}/draft`, { text: "Half a thought", images: [images.drafted.id] }), 204);

  const round = await open("openBriefing", briefing({ summary: "Three things." }));
  await replyAndCollect(round, responded({ point: "1", text: "More?" }, { point: "2", resolved: true }));
  const answers = [{ point: "1", answer: "Yes.", points: [{ title: "Lexer", detail: "Done too." }] }];
  await answer("briefing-answers", { askId: round, answers, turn: 1 });
  const resolved = ["1", "2", "3"].map((point) => ({ point, resolved: true }));
  await replyAndCollect(await open("resolvedBriefing", briefing()), responded(...resolved));

  const { request } = modernCaller(user, { token: agent.token, capabilities: TASKS });
  const input = question();
  const { taskId } = (await request("tools/call", { name: "ask_question", arguments: input })).result;
  assert.ok((await request("tasks/cancel", { taskId })).result);
  asks.cancelledTask = { id: taskId.split(":")[0], input };
  return asks;
}

/** One channel of each type, all left with the news of one more ask, which their endpoint would not take. */
async function makeChannels(agent, phone, asks) {
  const endpoint = await startReceiver(undefined, () => [503]);
  const add = async (api, channel) => ok(await api.post("/channels", channel), 201);
  const subscription = { endpoint: `${endpoint.url}/push`, keys: PUSH_KEYS.subscription };
  await add(phone, { type: "webpush", subscription });
  await add(phone, { type: "ntfy", url: endpoint.url, topic: "asks", token: "tk_fixture", name: "Tablet" });
  const { secret } = await add(user.api, { type: "webhook", url: `${endpoint.url}/hook`, name: "Chat" });

  const input = question({ question: "Is this announced?" });
  asks.unannounced = { id: await openAsk(agent, input), input };
  await until(async () => ok(await user.api.get("/channels")).items.every(({ lastError }) => lastError));
  // Half a day away, so that they hold nothing back in the tests.
  const hour = (ahead) => `${String((new Date().getUTCHours() + ahead) % 24).padStart(2, "0")}:00`;
  await prefer(user.api, { allAsks: true, quietHours: { from: hour(12), to: hour(14), timeZone: "UTC" } });
  endpoint.down();
  const { body } = endpoint.requests.find(({ url }) => url === "/");
  return { endpoint: endpoint.url, webhookSecret: secret, sentToNtfy: JSON.parse(body) };
}

try {
  await user.start();
  await writeInterface();
  const tokens = await makeTokens();
  const [agent, phone] = [tokens.agent, tokens.device].map((token) => rest(`${user.url}/api/v1`, token));
  const images = await makeImages(agent, phone);
  const asks = await makeAsks(agent, phone, images);
  const notifications = await makeChannels(agent, phone, asks);
  for (const ask of Object.values(asks)) ask.shown = await readAsk(user.api, ask.id);
  const served = {};
  const drafts = [asks.openReview, asks.withdrawn].map(({ id }) => `/asks/${id}/draft`);
  for (const route of ["/whoami", "/tokens", "/channels", ...drafts]) served[route] = ok(await user.api.get(route));
  await user.ok(["export", join(FIXTURES, "export.jsonl")]);
  await user.ok(["stop"]);
  // The log and the runtime's configuration name paths of the machine, and are made again at each start.
  const kept = ["spaces", "files", "token", "credentials", "port"];
  execFileSync("tar", ["--owner=0", "--group=0", "-czf", join(FIXTURES, "data.tar.gz"), "-C", user.data, ...kept]);
  keep("contents.json", { writtenAt: new Date(), admin: user.token, tokens, images, asks, notifications, served });
} finally {
  await user.dispose();
}
