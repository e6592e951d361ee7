// Where to cut a picture that would be illegible as one image. No I/O.

/** Clients scale larger images down. */
export const EDGE_MAX_PX = 2000;
/** The strip above a tile that says which part it is. */
export const CAPTION_PX = 28;
/** A line of text that one tile cuts through is whole in the next. */
export const OVERLAP_PX = 64;
const TILE_EDGE_PX = EDGE_MAX_PX - CAPTION_PX;

/** A photo or one screenful is no longer than this, and is better seen whole. */
const WHOLE_ASPECT_MAX = 1.8;
/** Text can still be read at this share of the size that tiles would give it. */
const LEGIBLE_SHARE = 0.7;

export interface Size {
  width: number;
  height: number;
}

/** In the picture's own pixels. */
export type Tile = Size & { x: number; y: number };

/** The tiles cover the whole picture. If more than `tilesMax` are needed, `scale` gives way and it is `squeezed`. */
export function planTiles(
  { width, height }: Size,
  tilesMax: number,
): { tiles: Tile[]; scale: number; squeezed: boolean } {
  const [short, long] = [Math.min(width, height), Math.max(width, height)];
  const wholeScale = Math.min(1, EDGE_MAX_PX / long);
  const bestScale = Math.min(1, TILE_EDGE_PX / short);
  const needsTiles = long > short * WHOLE_ASPECT_MAX && wholeScale < bestScale * LEGIBLE_SHARE;
  if (!needsTiles || tilesMax < 2)
    return { tiles: [{ x: 0, y: 0, width, height }], scale: wholeScale, squeezed: needsTiles };

  const stride = TILE_EDGE_PX - OVERLAP_PX;
  const needed = Math.ceil((long * bestScale - OVERLAP_PX) / stride);
  const total = Math.min(needed, tilesMax);
  const roughScale = Math.min(bestScale, (total * stride + OVERLAP_PX) / long);
  const length = Math.ceil((long + ((total - 1) * OVERLAP_PX) / roughScale) / total);
  const tiles = Array.from({ length: total }, (_, index) => {
    const start = Math.round((index * (long - length)) / (total - 1));
    return height > width ? { x: 0, y: start, width, height: length } : { x: start, y: 0, width: length, height };
  });
  return { tiles, scale: Math.min(roughScale, TILE_EDGE_PX / length), squeezed: total < needed };
}
