import assert from "node:assert/strict";
import { test } from "node:test";
import { CAPTION_PX, EDGE_MAX_PX, OVERLAP_PX, planTiles } from "../../inbox/src/lib/tiles.ts";
import { seeded } from "../support/random.js";

test("a long screenshot keeps its size in tiles, and a photo or one screenful stays whole", () => {
  const plan = (width, height, room = 20) => {
    const { tiles, scale, squeezed } = planTiles({ width, height }, room);
    return [tiles.length, scale === 1, squeezed];
  };
  assert.deepEqual([plan(1440, 7000), plan(7000, 900)], Array(2).fill([4, true, false]));
  assert.deepEqual([plan(4032, 3024), plan(3840, 2160), plan(1290, 2796)], Array(3).fill([1, false, false]));
  assert.deepEqual(
    [plan(1440, 7000, 2), plan(1440, 7000, 1)],
    [
      [2, false, true],
      [1, false, true],
    ],
  );
});

test("tiles cover the whole picture in order, overlap, and fit", () => {
  const below = seeded(1);
  for (let round = 0; round < 2000; round++) {
    const [short, long, room, tall] = [1 + below(4000), 4000 + below(60_000), 1 + below(20), below(2) === 0];
    const [start, length, across] = tall ? ["y", "height", "width"] : ["x", "width", "height"];
    const { tiles, scale } = planTiles({ [length]: long, [across]: short }, room);
    const which = JSON.stringify({ short, long, room, tall });
    assert.ok(tiles.length <= room, which);
    assert.deepEqual([tiles[0][start], tiles.at(-1)[start] + tiles.at(-1)[length]], [0, long], which);
    for (const [index, tile] of tiles.entries()) {
      const edge = Math.round(Math.max(tile.width, tile.height) * scale) + (tiles.length > 1 ? CAPTION_PX : 0);
      assert.ok(tile[across] === short && edge <= EDGE_MAX_PX, which);
      const next = tiles[index + 1];
      if (next) assert.ok((tile[start] + tile[length] - next[start]) * scale >= OVERLAP_PX - 2, which);
    }
  }
});
