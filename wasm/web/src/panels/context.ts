import type { Edit, Inspection, Location, Options, SourceFile } from "iamgate";

import type { Checker } from "../checker/client";
import type { Child } from "../dom";
import type { Misnamed } from "../names";

/** What a panel shows, and what it can do. */
export interface Context extends Inspection {
  checker: Checker;
  files: SourceFile[];
  /** It differs whenever the files do. */
  revision: number;
  /** The path that a command line would name. */
  target: string;
  options: Options;
  misnamed: Misnamed[];
  /** A file's lines, with secrets masked. */
  lines(path: string): string[];
  jump(location: Location): void;
  apply(edits: readonly Edit[]): void;
  rename(from: string, to: string): void;
  refresh(): void;
}

export type Panel = (context: Context) => Child | Promise<Child>;
