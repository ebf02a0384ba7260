// What several panels show.

import type { LinkState, Location } from "iamgate";

import { copy } from "../dialogs";
import { button, h, paged, prose, type Child } from "../dom";
import type { Context } from "./context";

export const STATES: Record<LinkState, string> = { holds: "✓ holds", broken: "✕ broken", unconfirmed: "? unconfirmed" };

export function command(line: string): HTMLElement {
  const copyButton = button({ class: "quiet", "aria-label": "Copy the command" }, () => copy(line, "the command"), "Copy");
  return h("div", { class: "command" }, h("code", {}, line), copyButton);
}

/** Words that lead to their line, if they have one. */
export function cited(context: Context, location: Location | null, ...words: Child[]): HTMLElement {
  if (!location) return h("p", { class: "place" }, words);
  const where = `${location.file}:${location.line}`;
  return button({ class: "place" }, () => context.jump(location), h("span", {}, words), h("span", { class: "where" }, h("span", { class: "path" }, where)));
}

export function counted(states: readonly LinkState[]): string {
  const number = (state: LinkState): number => states.filter((it) => it === state).length;
  return `${number("holds")} ${number("holds") === 1 ? "holds" : "hold"}, ${number("broken")} broken, ${number("unconfirmed")} unconfirmed`;
}

/** Offers the name under which each misnamed file would be read. */
export function renamings(context: Context): Child {
  return context.misnamed.map(({ path, holds, better }) =>
    h("div", { class: "caution toolbar" },
      h("p", {}, h("code", {}, path), ` holds ${holds}, and is not read as that under this name.`),
      button({ class: "primary" }, () => context.rename(path, better), `Rename to ${better}`)));
}

/** Says what a picture or an answer was made without. */
export function unread(context: Context): Child {
  const faults = context.report.findings.filter(({ family, severity }) => family === "coverage" || (family === "syntax" && severity === "error"));
  const shown = new Set(faults.map(({ location }) => location.file));
  const items = [
    ...faults.map(({ location, message }) => cited(context, location, prose(message))),
    ...context.gaps.filter(({ file }) => !shown.has(file)).map(({ file, reason }) => cited(context, null, h("code", {}, file), ": ", prose(reason))),
  ];
  const list = paged(h("ul", { class: "places" }), items, (item) => h("li", {}, item));
  return [renamings(context), items.length > 0 && h("div", { class: "caution" }, h("p", {}, "Some input could not be read, and is missing here:"), list)];
}
