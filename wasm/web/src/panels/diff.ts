// A fix, as the lines that it removes and adds.

import type { Edit } from "iamgate";

import { h } from "../dom";
import { unitsBefore } from "../editor/positions";
import type { Context } from "./context";

/** Edits of one file whose lines overlap, in order. */
type Hunk = [Edit, ...Edit[]];

export function diffs(context: Context, edits: readonly Edit[]): HTMLElement[] {
  const hunks: Hunk[] = [];
  const inOrder = edits.toSorted(({ location: a }, { location: b }) => a.file.localeCompare(b.file) || a.line - b.line || a.column - b.column);
  for (const edit of inOrder) {
    const last = hunks.at(-1)?.at(-1)?.location;
    if (last?.file === edit.location.file && last.endLine >= edit.location.line) hunks.at(-1)?.push(edit);
    else hunks.push([edit]);
  }
  return hunks.map((hunk) => diff(context.lines(hunk[0].location.file), hunk));
}

function diff(lines: readonly string[], hunk: Hunk): HTMLElement {
  const top = hunk[0].location.line;
  const before = lines.slice(top - 1, hunk.at(-1)?.location.endLine);
  const offset = (line: number, column: number): number =>
    before.slice(0, line - top).reduce((sum, { length }) => sum + length + 1, 0) + unitsBefore(before[line - top] ?? "", column);
  const apply = (all: string, { location, text }: Edit): string =>
    all.slice(0, offset(location.line, location.column)) + text + all.slice(offset(location.endLine, location.endColumn));
  const after = hunk.reduceRight(apply, before.join("\n")).split("\n");

  const most = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < most && before[head] === after[head]) head++;
  while (head + tail < most && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const same = (line: string): HTMLElement => h("span", {}, `  ${line}`);
  return h("pre", { class: "diff" },
    before.slice(0, head).map(same),
    before.slice(head, before.length - tail).map((line) => h("del", {}, `- ${line}`)),
    after.slice(head, after.length - tail).map((line) => h("ins", {}, `+ ${line}`)),
    before.slice(before.length - tail).map(same),
  );
}
