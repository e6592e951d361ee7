/** A repeatable source of whole numbers: each call gives one from 0 up to, but not including, `limit`. */
export function seeded(seed) {
  let state = seed;
  return (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return (state >>> 8) % limit;
  };
}
