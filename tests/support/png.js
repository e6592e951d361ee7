import { crc32, deflateSync } from "node:zlib";
import { seeded } from "./random.js";

const SIGNATURE = Buffer.from([0x89, 0x50, 0x4e, 0x47, 0x0d, 0x0a, 0x1a, 0x0a]);

/** A valid RGB PNG: a gradient, or with `noise` pixels that do not compress (about 3 bytes each). */
export function png({ width = 32, height = 32, noise = false } = {}) {
  const stride = 1 + width * 3;
  const rows = Buffer.alloc(stride * height);
  const below = seeded(1);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const gradient = (Math.floor((x * 255) / width) << 16) | (Math.floor((y * 255) / height) << 8) | 0xa0;
      rows.writeUIntBE(noise ? below(2 ** 24) : gradient, y * stride + 1 + x * 3, 3);
    }
  }
  const header = Buffer.concat([uint32(width), uint32(height), Buffer.from([8, 2, 0, 0, 0])]);
  return Buffer.concat([
    SIGNATURE,
    chunk("IHDR", header),
    chunk("IDAT", deflateSync(rows)),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}

function chunk(type, data) {
  const typed = Buffer.concat([Buffer.from(type), data]);
  return Buffer.concat([uint32(data.length), typed, uint32(crc32(typed))]);
}

function uint32(value) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}
