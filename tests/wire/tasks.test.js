import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import {
  briefing,
  DISMISSED,
  followUp,
  META,
  mintToken,
  modernCaller,
  ok,
  ownServer,
  question,
  RED,
  readAsk,
  reply,
  responded,
  resultOf,
  sharedServer,
  TASKS,
  textOf,
  toolRefused,
} from "../support/index.js";

const server = sharedServer();
const request = (method, params, options) =>
  modernCaller(server, { capabilities: TASKS, ...options }).request(method, params);
const call = async (name, args) => (await request("tools/call", { name, arguments: args })).result;
const poll = async (taskId) => (await request("tasks/get", { taskId })).result;
const fields = (result) => Object.keys(result).filter((key) => !["resultType", "_meta"].includes(key));

async function start(input = question(), tool = "ask_question") {
  const task = await call(tool, input);
  return { ...task, askId: task.taskId.split(":")[0] };
}

test("a client that declares Tasks gets one at once", async () => {
  const task = await start();
  const ask = await readAsk(server.api, task.askId);
  assert.deepEqual(
    [
      task.resultType,
      task.taskId,
      task.status,
      task.ttlMs,
      task.pollIntervalMs,
      task.createdAt,
      task.lastUpdatedAt,
      ask.waiting,
    ],
    ["task", `${ask.id}:0`, "working", null, 2000, ask.createdAt, ask.createdAt, false],
  );
  assert.ok(task.statusMessage);
});

test("polling shows the agent as waiting, and then gives the tool's result every time", async () => {
  const { taskId, askId } = await start();
  const other = await start();
  const working = await poll(taskId);
  assert.deepEqual([working.resultType, working.status, working.result], ["complete", "working", undefined]);
  assert.equal((await readAsk(server.api, askId)).waiting, true);

  const { closedAt } = await reply(server.api, askId);
  for (let count = 0; count < 2; count++) {
    const { status, result, lastUpdatedAt, statusMessage } = await poll(taskId);
    assert.deepEqual([status, lastUpdatedAt, statusMessage], ["completed", closedAt, undefined]);
    assert.deepEqual(
      [resultOf(result).askId, resultOf(result).reply, resultOf(result).redelivered],
      [askId, RED, undefined],
    );
    assert.match(textOf(result), /"Red"/);
  }
  const ask = await readAsk(server.api, askId);
  assert.deepEqual([ask.waiting, Boolean(ask.thread[0].deliveredAt)], [false, true]);
  assert.equal((await poll(other.taskId)).status, "working");
});

test("each round is a task of its own", async () => {
  const { taskId, askId } = await start();
  await reply(server.api, askId, followUp());
  await poll(taskId);
  assert.equal((await call("answer_follow_up", { askId, answer: "Because." })).taskId, `${askId}:2`);
  assert.equal((await poll(`${askId}:2`)).status, "working");
  await reply(server.api, askId, DISMISSED);
  assert.deepEqual(resultOf((await poll(taskId)).result).reply, followUp());
  assert.deepEqual(resultOf((await poll(`${askId}:2`)).result).reply, DISMISSED);
  assert.equal(
    (await request("tasks/get", { taskId: `${askId}:1` })).error.code,
    -32602,
    "a person's entry is no turn",
  );
});

test("a briefing sent again joins its latest round", async () => {
  const input = briefing();
  const { taskId, askId } = await start(input, "send_briefing");
  await reply(server.api, askId, responded({ point: "1", text: "Why?" }));
  await poll(taskId);
  assert.equal(
    (await call("answer_briefing", { askId, answers: [{ point: "1", answer: "Speed." }] })).taskId,
    `${askId}:2`,
  );
  assert.equal((await call("send_briefing", input)).taskId, `${askId}:2`);
});

test("cancelling stops the task, not the ask, and a later reply still completes it", async () => {
  const { taskId, askId } = await start();
  await poll(taskId);
  assert.equal((await readAsk(server.api, askId)).waiting, true);
  assert.deepEqual(fields((await request("tasks/cancel", { taskId })).result), []);
  const cancelled = await poll(taskId);
  assert.equal(cancelled.status, "cancelled");
  await request("tasks/cancel", { taskId });
  assert.deepEqual(await poll(taskId), cancelled);
  const ask = await readAsk(server.api, askId);
  assert.deepEqual([ask.status, ask.waiting], ["awaiting_human", false]);
  await reply(server.api, askId);
  assert.equal((await poll(taskId)).status, "completed");
});

test("tasks/update returns no reply, and so delivers none", async () => {
  const { taskId, askId } = await start();
  await reply(server.api, askId);
  assert.deepEqual(fields((await request("tasks/update", { taskId, inputResponses: {} })).result), []);
  assert.equal((await readAsk(server.api, askId)).thread[0].deliveredAt, undefined);
  assert.equal(resultOf((await poll(taskId)).result).redelivered, undefined);
});

test("a close without a reply completes the task", async () => {
  const { taskId, askId } = await start();
  ok(await server.api.post("/agent/withdrawals", { askId }));
  const { status, result } = await poll(taskId);
  assert.deepEqual([status, resultOf(result).state], ["completed", "withdrawn"]);
});

test("waitSeconds, wait_for_reply and refusals are never tasks", async () => {
  const { askId, state } = resultOf(await call("ask_question", question({ waitSeconds: 0 })));
  assert.equal(state, "pending");
  const { result } = await request(
    "tools/call",
    { name: "wait_for_reply", arguments: { askIds: [askId] } },
    { headers: { "loopback-wait": "0" } },
  );
  assert.deepEqual([result.resultType, resultOf(result).state], ["complete", "pending"]);
  toolRefused(await call("answer_follow_up", { askId, answer: "Unasked." }), "ask.human_turn");
});

test("an unknown task is -32602, and a missing capability -32021 before that", async () => {
  const { askId } = await start();
  for (const method of ["tasks/get", "tasks/cancel", "tasks/update"]) {
    for (const taskId of ["not-a-task", `${randomUUID()}:0`, `${askId}:7`, `${askId}:-1`, `${askId}:`, askId]) {
      assert.equal((await request(method, { taskId })).error?.code, -32602, `${method} ${taskId}`);
    }
    const { status, error } = await request(method, { taskId: "not-a-task" }, { capabilities: {} });
    assert.deepEqual(
      [status, error.code, error.data.requiredCapabilities],
      [400, -32021, { extensions: { [`${META}tasks`]: {} } }],
    );
  }
});

test("every poll is authorised", async () => {
  const { taskId, askId } = await start();
  await reply(server.api, askId);
  const { result } = await request("tasks/get", { taskId }, { token: (await mintToken(server.api, "read")).token });
  assert.equal(result, undefined);
  assert.equal((await readAsk(server.api, askId)).thread[0].deliveredAt, undefined);
});

test("the free plan polls less often", async (t) => {
  const free = await ownServer(t, { LOOPBACK_PLAN: "free" });
  const { result } = await modernCaller(free, { capabilities: TASKS }).request("tools/call", {
    name: "ask_question",
    arguments: question(),
  });
  assert.equal(result.pollIntervalMs, 5000);
});
