// Three devices edit one draft over a network that loses requests and responses.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  afterDownload,
  afterEdit,
  afterSave,
  beforeSave,
  isSynced,
  NO_COPY,
  readVersion,
  seenRevisions,
  sharedPart,
} from "../../inbox/src/state/draft-versions.ts";
import { seeded } from "../support/random.js";

class Devices {
  copies = { a: NO_COPY, b: NO_COPY, c: NO_COPY };
  stored;

  edit(device, change) {
    const { draft } = this.copies[device];
    this.copies[device] = afterEdit(this.copies[device], device, { ...draft, comments: change(draft.comments) }, 0);
  }

  download(device) {
    if (this.stored) this.copies[device] = afterDownload(this.copies[device], device, this.stored);
  }

  upload(device, lost) {
    if (isSynced(this.copies[device])) return;
    const sent = beforeSave(this.copies[device]);
    this.copies[device] = sent;
    if (lost === "request" || (this.stored && !seenRevisions(sent).includes(this.stored.revision))) return;
    this.stored = readVersion(JSON.parse(JSON.stringify(sharedPart(sent))));
    if (lost !== "response") this.copies[device] = afterSave(sent, sent.revision);
  }

  settle() {
    for (const device of "abcabc") {
      this.download(device);
      this.upload(device);
    }
  }
}

const textsOf = ({ draft }) => Object.fromEntries(draft.comments.map(({ id, text }) => [id, text]));

test("edits that do not conflict all arrive, once, and what is deleted stays deleted", () => {
  for (let seed = 1; seed <= 300; seed++) {
    const [below, devices, expected] = [seeded(seed), new Devices(), {}];
    const rewordedBy = {};
    for (let step = 0; step < 60; step++) {
      const device = "abc"[below(3)];
      const { comments } = devices.copies[device].draft;
      // Each comment has one editor, who is often not its author.
      const mine = comments.filter(({ id }) => rewordedBy[id] === device);
      const { id } = mine[below(mine.length || 1)] ?? {};
      const [move, text] = [below(7), `Text ${step}`];
      if (move === 0) {
        [expected[step], rewordedBy[step]] = [text, "abc"[below(3)]];
        devices.edit(device, (all) => [...all, { id: `${step}`, block: 0, text }]);
      } else if (move === 1 && id) {
        expected[id] = text;
        devices.edit(device, (all) => all.map((each) => (each.id === id ? { ...each, text } : each)));
      } else if (move === 2 && id) {
        delete expected[id];
        devices.edit(device, (all) => all.filter((each) => each.id !== id));
      } else if (move === 3) devices.download(device);
      else {
        if (devices.copies[device].earlier.length > 1) devices.download(device);
        devices.upload(device, ["request", "response"][below(4)]);
      }
    }
    devices.settle();
    for (const copy of Object.values(devices.copies)) {
      assert.deepEqual([textsOf(copy), isSynced(copy)], [expected, true], `seed ${seed}`);
    }
  }
});

test("a save that names no condition, and replaces one that it never saw, deletes nothing", () => {
  const devices = new Devices();
  devices.edit("a", () => [{ id: "1", block: 0, text: "Mine" }]);
  devices.settle();
  const draft = { comments: [{ id: "2", block: 0, text: "Blind" }] };
  devices.stored = readVersion({ draft, turn: 0, revision: "r", device: "old", edits: { old: 1 } });
  devices.settle();
  assert.deepEqual(textsOf(devices.stored), { 1: "Mine", 2: "Blind" });
});

test("an editor that is still blank stays open, and is shown to no other device", () => {
  const devices = new Devices();
  devices.edit("a", () => [{ id: "1", block: 0, text: "" }]);
  devices.settle();
  devices.edit("b", () => [{ id: "2", block: 0, text: "Hm" }]);
  devices.settle();
  assert.deepEqual([textsOf(devices.copies.a), textsOf(devices.copies.b)], [{ 1: "", 2: "Hm" }, { 2: "Hm" }]);
});
