// Two versions of a file, compared. This is the work of compare.worker.ts.
import { textOfBytes } from "../lib/bytes.ts";
import { type Pairing, pairLines, splitLines } from "./pairing.ts";

export interface CompareJob {
  old: Uint8Array;
  new: Uint8Array;
  ignoreWhitespace: boolean;
}

export interface Compared {
  old: string;
  new: string;
  pairing: Pairing;
}

const EDITS_MAX = 6_000;

/** One character to a byte. As shown, the byte E9 and the four characters `\xE9` are alike. */
const bytewise = new TextDecoder("latin1");

export function compare(job: CompareJob): Compared {
  const linesOf = (bytes: Uint8Array) => splitLines(bytewise.decode(bytes));
  const options = { ignoreWhitespace: job.ignoreWhitespace, editsMax: EDITS_MAX };
  const pairing = pairLines(linesOf(job.old), linesOf(job.new), options);
  return { old: textOfBytes(job.old), new: textOfBytes(job.new), pairing };
}
