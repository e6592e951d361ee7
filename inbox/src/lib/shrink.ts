/** Models scale larger images down anyway. */
const EDGE_MAX_PX = 2000;
/** An agent is handed 3 MB of images with a reply, and five of these fit even in base64. */
const BYTES_MAX = 440_000;

/**
 * Draws the image again at a size that fits. This also leaves out metadata, such as where a photo
 * was taken, and turns any format that the browser reads into one that the server takes.
 */
export async function shrinkToFit(file: Blob): Promise<Blob> {
  const bitmap = await createImageBitmap(file);
  try {
    let scale = Math.min(1, EDGE_MAX_PX / Math.max(bitmap.width, bitmap.height));
    const lossless = await encode(bitmap, scale, "image/png");
    if (lossless.size <= BYTES_MAX) return lossless;
    for (; ; scale *= 0.8) {
      const lossy = await encode(bitmap, scale, "image/jpeg");
      if (lossy.size <= BYTES_MAX) return lossy;
    }
  } finally {
    bitmap.close();
  }
}

function encode(bitmap: ImageBitmap, scale: number, type: string): Promise<Blob> {
  const scaled = (pixels: number) => Math.max(1, Math.round(pixels * scale));
  const canvas = new OffscreenCanvas(scaled(bitmap.width), scaled(bitmap.height));
  const context = canvas.getContext("2d");
  if (!context) throw new Error("This browser cannot draw images.");
  if (type === "image/jpeg") {
    // JPEG has no transparency, and would turn it black.
    context.fillStyle = "#fff";
    context.fillRect(0, 0, canvas.width, canvas.height);
  }
  context.imageSmoothingQuality = "high";
  context.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type, quality: 0.85 });
}
