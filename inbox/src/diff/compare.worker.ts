// Comparing runs off the page's thread, so that a large file cannot freeze it.
import { type CompareJob, compare } from "./compare.ts";

addEventListener("message", ({ data }: MessageEvent<CompareJob>) => postMessage(compare(data)));
