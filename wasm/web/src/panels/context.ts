import type { Edit, Location, Options, Report, SourceFile } from "iamgate";

import type { Checker } from "../checker/client";
import { copy } from "../dialogs";
import { button, h, type Child } from "../dom";

/** What a panel shows, and what it can do. */
export interface Context {
  checker: Checker;
  files: SourceFile[];
  /** The path that a command line would name. */
  target: string;
  options: Options;
  report: Report;
  /** A file's lines, with secrets masked. */
  lines(path: string): string[];
  jump(location: Location): void;
  apply(edits: readonly Edit[]): void;
  refresh(): void;
}

export type Panel = (context: Context) => Child | Promise<Child>;

export function command(line: string): HTMLElement {
  const copyButton = button({ class: "quiet", "aria-label": "Copy the command" }, () => copy(line, "the command"), "Copy");
  return h("div", { class: "command" }, h("code", {}, line), copyButton);
}
