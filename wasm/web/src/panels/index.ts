import { access } from "./access";
import type { Panel } from "./context";
import { findings } from "./findings";
import { identity } from "./identity";
import { order } from "./order";
import { output } from "./output";
import { why } from "./why";

/** By the ids of their tabs. */
export const PANELS = { findings, identity, access, why, order, output } satisfies Record<string, Panel>;

export type Tab = keyof typeof PANELS;
