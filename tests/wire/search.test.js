import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { before, describe, test } from "node:test";
import {
  briefing,
  collect,
  DISMISSED,
  followUp,
  ok,
  openAsk,
  question,
  RED,
  refused,
  reply,
  review,
  sharedServer,
} from "../support/index.js";

const server = sharedServer();
const idsAt = async (path, query) =>
  ok(await server.api.get(`${path}?${new URLSearchParams(query)}`)).items.map(({ id }) => id);

describe("list_asks", () => {
  const project = randomUUID();
  const ids = {};
  before(async () => {
    ids.answered = await openAsk(server.api, question({ project, agent: "one" }));
    ids.followed = await openAsk(server.api, review({ project, agent: "two" }));
    ids.fresh = await openAsk(server.api, briefing({ project, agent: "two" }));
    await openAsk(server.api, question({ project: `${project}-other` }));
    await reply(server.api, ids.answered, RED);
    await reply(server.api, ids.followed, followUp());
  });

  test("filters by project, agent and status, newest first", async () => {
    const list = (query) => idsAt("/agent/asks", { project, ...query });
    assert.deepEqual(await list({}), [ids.fresh, ids.followed, ids.answered]);
    assert.deepEqual(await list({ agent: "two" }), [ids.fresh, ids.followed]);
    assert.deepEqual(await list({ status: "closed" }), [ids.answered]);
    assert.deepEqual(await list({ status: "Awaiting_Agent" }), [ids.followed]);
    assert.deepEqual(await list({ limit: 1 }), [ids.fresh]);
    refused(await server.api.get("/agent/asks?status=lost"), 400, "request.invalid", "status");
  });

  test("leaves out replies past 64 KiB in all, and says so", async () => {
    const wordy = randomUUID();
    for (let count = 0; count < 3; count++) {
      await reply(server.api, await openAsk(server.api, question({ project: wordy })), {
        ...RED,
        text: "x".repeat(40_000),
      });
    }
    const { items, message } = ok(await server.api.get(`/agent/asks?project=${wordy.toUpperCase()}`));
    assert.deepEqual(
      items.map(({ lastReply }) => Boolean(lastReply)),
      [true, false, false],
    );
    assert.match(message, /long replies were left out/);
  });

  test("shows the last reply without delivering it", async () => {
    const [item] = ok(await server.api.get(`/agent/asks?project=${project}&agent=one`)).items;
    assert.ok(JSON.stringify(item).includes(JSON.stringify(RED)), JSON.stringify(item));
    assert.equal((await collect(server.api, ids.answered)).redelivered, undefined);
  });
});

describe("words", () => {
  const texts = {
    english: "Should the Postgres migration run tonight?",
    chinese: "是否现在迁移数据库到新的集群？",
    japanese: "東京リージョンにデプロイしますか",
    korean: "서버를 지금 재시작할까요?",
    russian: "Удалить старый Кластер?",
    french: "Déployer la préproduction à l'Élysée ?",
    short: "Is Go or C++ right for the UI?",
    syntax: 'Keep "NEAR(a b)" AND col:* at 100%_done?',
  };
  const project = randomUUID();
  const ids = {};
  before(async () => {
    for (const [name, words] of Object.entries(texts)) {
      ids[name] = await openAsk(server.api, { project, question: words });
      await reply(
        server.api,
        ids[name],
        name === "english" ? { outcome: "answered", selected: [], text: "After the backup" } : DISMISSED,
      );
    }
  });

  const searches = [
    ["postgres", "english"],
    ["  TONIGHT   migration ", "english"],
    ["backup", "english"],
    ["postgres 集群"],
    ["数据库", "chinese"],
    ["迁移", "chinese"],
    ["集群\u3000迁移", "chinese"],
    ["東京", "japanese"],
    ["デプロイ", "japanese"],
    ["서버", "korean"],
    ["кластер", "russian"],
    ["élysée", "french"],
    ["ui", "short"],
    ["C++", "short"],
    ['"NEAR(a', "syntax"],
    ["col:*", "syntax"],
    ["100%_done", "syntax"],
    ["postgres OR кластер"],
    ["post*gres"],
    ["p_stgres"],
    ["'; DROP TABLE asks; --"],
  ];
  for (const [words, found] of searches) {
    test(`${JSON.stringify(words)} finds ${found ?? "nothing"}`, async () => {
      const expected = found ? [ids[found]] : [];
      assert.deepEqual(await idsAt("/asks", { project, q: words }), expected);
      assert.deepEqual(await idsAt("/agent/asks", { project, query: words }), expected);
    });
  }

  test("search syntax and control characters are no fault, and a long search is refused", async () => {
    const search = (q) => server.api.get(`/asks?${new URLSearchParams({ q })}`);
    for (const q of ['"', '""', "*", "-", "^a", "(", "NOT", "\u0000", "a\u0000b c", "%", "\\", " ", "ab ".repeat(160)])
      ok(await search(q));
    for (const q of ["x".repeat(2000), "ab ".repeat(300)]) refused(await search(q), 400, "request.invalid", "500");
  });
});
