// Responses against the served OpenAPI document, for real asks and for seeded mutations of good requests.
// A fuzzer that works from the document alone never guesses an ask's id, and cannot write an import.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { before, test } from "node:test";
import { Ajv2020 } from "ajv/dist/2020.js";
import {
  APPROVED,
  agentReport,
  briefing,
  changesBlock,
  collect,
  fileBlock,
  followUp,
  markdown,
  mintToken,
  newAgentKey,
  ok,
  openAsk,
  question,
  RED,
  reply,
  responded,
  review,
  sharedServer,
  upload,
  watch,
} from "../support/index.js";
import { seeded } from "../support/random.js";

const SEED = Number(process.env.FUZZ_SEED ?? 1);
const MUTATIONS = Number(process.env.FUZZ_MUTATIONS ?? 40);
const ODD_VALUES = [
  null,
  true,
  -1,
  0,
  1.5,
  2 ** 32,
  1e300,
  "",
  " ",
  "\u0000",
  "\ud83d",
  "😀".repeat(300),
  "1.1",
  "9999-12-31T23:59:59.999Z",
  "0000-01-01T00:00:00Z",
  "closed",
  "awaiting_agent",
  "briefing",
  "agent",
  [],
  [[]],
  [null],
  {},
];
const server = sharedServer({ LOOPBACK_ASKS_PER_MINUTE: "0" });
const ajv = new Ajv2020({ strict: false, validateFormats: false });
const below = seeded(SEED);
let paths;
let image;
let fromDisk;

before(async () => {
  await server.ready;
  const document = ok(await server.api.get("/openapi.json"));
  ajv.addSchema(document, "api");
  paths = document.paths;
  image = await upload(server.api);
  fromDisk = [
    await changesBlock(server.api, [{ path: "a", old: "x", new: "y" }], { base: "main", paths: ["a"] }),
    await fileBlock(server.api, "plan.md", "Plan"),
  ];
});

function fits({ $ref }, value, context) {
  const validate = ajv.getSchema(`api${$ref}`);
  assert.ok(
    validate(value),
    `${context}: ${ajv.errorsText(validate.errors)} in ${JSON.stringify(value).slice(0, 600)}`,
  );
}

async function checked(method, path, body) {
  const headers = { "loopback-wait": "0", ...(/calls|sync/.test(path) && newAgentKey()) };
  const response = await server.api.call(method, path, body, { headers });
  const context = `${method} ${path} ${Buffer.isBuffer(body) ? body : JSON.stringify(body)}`.slice(0, 1500);
  assert.ok(response.status < 500, `${context}: ${response.text}`);
  const { responses } = paths[`/api/v1${path.replace(/[0-9a-f-]{36}/, "{id}").split("?")[0]}`][method.toLowerCase()];
  const declared = responses[response.status] ?? responses[`${Math.floor(response.status / 100)}XX`];
  if (response.body) fits(declared.content["application/json"].schema, response.body, context);
  return response;
}

async function readEverything() {
  for (const path of [
    "/snapshot",
    "/asks?limit=100",
    "/asks?q=plan",
    "/changes",
    "/agent/asks?limit=100",
    "/tokens",
    "/activity",
    "/whoami",
    "/panes",
    "/agents",
    "/away",
    "/export",
  ])
    ok(await checked("GET", path));
}

/** A copy of `value` with one part, at any depth, replaced or removed. */
function mutated(value) {
  const copy = structuredClone(value);
  const places = (holder) =>
    Object.entries(holder).flatMap(([key, child]) => [
      [holder, key],
      ...(child && typeof child === "object" ? places(child) : []),
    ]);
  const all = places(copy);
  const [holder, key] = all[below(all.length)];
  holder[key] = ODD_VALUES[below(ODD_VALUES.length + 3)];
  return copy;
}

const blocks = () => [
  markdown("Text"),
  { type: "code", code: "x", language: "c" },
  { type: "diff", diff: "+x" },
  { type: "image", uploadId: image, caption: "Shot" },
  ...fromDisk,
];
const options = () => ({ agent: "main", key: randomUUID(), expiresInSeconds: 600 });
const replyTo = async (input, body) => ["POST", `/asks/${await openAsk(server.api, input)}/reply?turn=0`, body];
const owing = async (input, body) => (await reply(server.api, await openAsk(server.api, input), body)).id;
const ended = [{ key: randomUUID(), run: "earlier", acknowledgements: {} }];
const report = () => agentReport({ stops: 1, lastWords: "Done.", neighbours: { running: [randomUUID()], ended } });
const requests = {
  "a question": () => [
    "PUT",
    "/agent/questions",
    question({ ...options(), context: "Why", multiple: true, content: blocks() }),
  ],
  "a review": async () => [
    "PUT",
    "/agent/reviews",
    review({ ...options(), content: blocks(), revises: await openAsk(server.api, review()) }),
  ],
  "a briefing": () => ["PUT", "/agent/briefings", briefing(options())],
  "an answer": () => replyTo(question(), { ...RED, text: "Bright", images: [image] }),
  "a verdict": () =>
    replyTo(review(), {
      ...APPROVED,
      note: "Fine",
      comments: [
        { block: 0, file: "a", side: "new", line: 1, endLine: 2, quote: "x", text: "y", suggestion: "z" },
        { block: 0, text: "y", spans: [{ block: 0, file: "a", side: "old", line: 1 }] },
      ],
    }),
  "a response": () =>
    replyTo(briefing(), responded({ point: "1", text: "Why?", images: [image] }, { point: "2", resolved: true })),
  "a close": async () => ["POST", `/asks/${await owing(question(), followUp())}/close`, { note: "Gone" }],
  "a follow-up's answer": async () => [
    "PUT",
    "/agent/follow-ups",
    { askId: await owing(review(), followUp()), turn: 1, answer: "So.", content: blocks() },
  ],
  "a briefing's answers": async () => [
    "PUT",
    "/agent/briefing-answers",
    {
      askId: await owing(briefing(), responded({ point: "1", text: "Why?" })),
      turn: 1,
      answers: [{ point: "1", answer: "So.", points: [{ title: "Sub", content: blocks() }] }],
    },
  ],
  "a correction": async () => ["PUT", `/asks/${await owing(question(), RED)}/reply?turn=1`, followUp()],
  "a bridge's call": () => [
    "POST",
    "/agent/calls",
    {
      callId: randomUUID(),
      sequence: 0,
      tool: "ask_question",
      arguments: question(),
      client: { name: "c" },
      agent: report(),
    },
  ],
  "a bridge's sync": async () => {
    const askId = await owing(question(), RED);
    const acknowledgements = { results: [{ result: { askId, turn: 1 }, callsBegun: 1 }], messages: [randomUUID()] };
    const awaited = JSON.stringify({ asks: [[askId, 0]], rejoined: false, unrecorded: false });
    return [
      "POST",
      "/agent/sync",
      { agent: report(), acknowledgements, waits: [{ callId: randomUUID(), awaited }], takesMessages: true },
    ];
  },
  "being away": () => ["PUT", "/away", { until: new Date(Date.now() + 3_600_000).toISOString(), note: "Lunch" }],
  "a withdrawal": async () => ["POST", "/agent/withdrawals", { askId: await openAsk(server.api), reason: "Solved" }],
  "a wait": async () => [
    "POST",
    "/agent/waits",
    { askIds: [await openAsk(server.api), await owing(question(), RED)], waitSeconds: 5 },
  ],
};

test("good requests, and the frames that they cause", async (t) => {
  const watchers = [await watch(server, { t, version: 1 }), await watch(server, { t })];
  await mintToken(server.api, "read");
  for (const make of Object.values(requests)) ok(await checked(...(await make())));
  await readEverything();
  for (const [index, watcher] of watchers.entries()) {
    await watcher.drain();
    for (const frame of watcher.frames.filter((frame) => frame !== "pong"))
      fits({ $ref: `#/components/schemas/FrameV${index + 1}` }, frame, "a frame");
  }
});

for (const [name, make] of Object.entries(requests)) {
  test(`mutations of ${name} (seed ${SEED})`, async () => {
    let request = await make();
    for (let count = 0; count < MUTATIONS; count++) {
      const [method, path, body] = request;
      if ((await checked(method, path, mutated(body))).status === 200) request = await make();
    }
    await readEverything();
  });
}

test(`mutations of an export (seed ${SEED})`, async () => {
  const [header] = (await server.api.get("/export")).text.split("\n");
  const { open, recent } = ok(await server.api.get("/snapshot"));
  const asks = [...open, ...recent].filter(({ thread }) => thread.length > 0);
  let imported = 0;
  for (let count = 0; count < MUTATIONS * 4; count++) {
    const id = randomUUID();
    const ask = mutated({ ...asks[below(asks.length)], id });
    const { body } = await checked(
      "POST",
      "/import",
      Buffer.from(`${header}\n${JSON.stringify({ type: "ask", ask })}\n`),
    );
    if (!body.imported) continue;
    imported++;
    ok(await checked("GET", `/asks/${id}`));
    await collect(server.api, id).catch((error) => assert.match(error.message, /got 404/));
    await checked("POST", `/asks/${id}/reply`, { outcome: "dismissed" });
  }
  assert.ok(imported > 0);
  await readEverything();
});
