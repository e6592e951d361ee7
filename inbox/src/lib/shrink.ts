// Turns a picture into images that an agent's model can read.
import { CAPTION_PX, planTiles, type Tile } from "./tiles.ts";

/** An agent is handed 3 MB of images with a reply. Five of the largest fit even in base64, or twenty of the smallest. */
const BYTES_MAX = 440_000;
const BYTES_MIN = 110_000;
/** Small text survives a coarser encoding better than it does fewer pixels. */
const QUALITIES = [0.85, 0.5, 0.2];

interface Room {
  images: number;
  bytes: number;
  /** How many other pictures must fit in those bytes. */
  sharedWith: number;
}

export interface Fitted {
  /** In reading order. */
  images: Blob[];
  /** There was no room for as many tiles as it needs. */
  squeezed: boolean;
}

/**
 * Draws the picture again at a size that fits, in tiles if it is long. This also leaves out metadata, such as
 * where a photo was taken, and turns any format that the browser reads into one that the server takes.
 */
export async function shrinkToFit(file: Blob, room: Room): Promise<Fitted> {
  const bitmap = await createImageBitmap(file);
  try {
    const { tiles, scale, squeezed } = planTiles(bitmap, room.images);
    const bytesMax = Math.min(BYTES_MAX, Math.max(BYTES_MIN, room.bytes / (tiles.length + room.sharedWith)));
    const images: Blob[] = [];
    for (const [index, tile] of tiles.entries()) {
      // The agent gets images and no word about them, so each tile says what it is.
      const caption = tiles.length > 1 ? `Part ${index + 1} of ${tiles.length} of one image; parts overlap` : undefined;
      images.push(await encodeWithin(bytesMax, (shrink) => draw(bitmap, tile, scale * shrink, caption)));
    }
    return { images, squeezed };
  } finally {
    bitmap.close();
  }
}

async function encodeWithin(bytesMax: number, drawAt: (shrink: number) => OffscreenCanvas): Promise<Blob> {
  const lossless = await drawAt(1).convertToBlob({ type: "image/png" });
  if (lossless.size <= bytesMax) return lossless;
  // Safari cannot write WebP, and gives PNG instead.
  const probe = await drawAt(0).convertToBlob({ type: "image/webp" });
  const type = probe.type === "image/webp" ? probe.type : "image/jpeg";
  for (let shrink = 1; ; shrink *= 0.8) {
    const canvas = onWhite(drawAt(shrink));
    for (const quality of QUALITIES) {
      const lossy = await canvas.convertToBlob({ type, quality });
      if (lossy.size <= bytesMax) return lossy;
      if (lossy.size > 3 * bytesMax) break;
    }
  }
}

function contextOf(canvas: OffscreenCanvas): OffscreenCanvasRenderingContext2D {
  const context = canvas.getContext("2d");
  if (!context) throw new Error("This browser cannot draw images.");
  return context;
}

/** JPEG has no transparency, and would turn it black. */
function onWhite(canvas: OffscreenCanvas): OffscreenCanvas {
  const context = contextOf(canvas);
  context.globalCompositeOperation = "destination-over";
  context.fillStyle = "#fff";
  context.fillRect(0, 0, canvas.width, canvas.height);
  return canvas;
}

function draw(bitmap: ImageBitmap, tile: Tile, scale: number, caption?: string): OffscreenCanvas {
  const scaled = (pixels: number) => Math.max(1, Math.round(pixels * scale));
  const [width, height, top] = [scaled(tile.width), scaled(tile.height), caption ? CAPTION_PX : 0];
  const canvas = new OffscreenCanvas(width, top + height);
  const context = contextOf(canvas);
  context.imageSmoothingQuality = "high";
  context.drawImage(bitmap, tile.x, tile.y, tile.width, tile.height, 0, top, width, height);
  if (caption) {
    context.fillRect(0, 0, width, top);
    context.fillStyle = "#fff";
    context.font = "18px sans-serif";
    context.fillText(caption, 8, 20, width - 16);
  }
  return canvas;
}
