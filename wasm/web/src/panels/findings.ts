import type { Edit, Finding, Location, Summary } from "iamgate";

import { download } from "../dialogs";
import { button, count, h, paged, prose, type Child } from "../dom";
import { unitsBefore } from "../editor/positions";
import { commandLine } from "../options";
import { command, type Context } from "./context";
import { showRule } from "./rule";

const RANK = { error: 0, warning: 1, note: 2 };
/** How much of a line is shown on each side of a span. */
const MARGIN = 90;

export function tally(summary: Summary): string {
  const counts = [[summary.errors, "error"], [summary.warnings, "warning"], [summary.notes, "note"]] as const;
  const found = counts.filter(([number]) => number > 0).map(([number, noun]) => count(number, noun));
  const nothing = summary.uncheckedUnits > 0 ? "Nothing found" : "No faults";
  return `${found.join(", ") || nothing} in ${count(summary.resources, "resource")}`;
}

export function findings(context: Context): Child {
  const { report, checker, files, options } = context;
  const { summary } = report;
  const sorted = report.findings.toSorted((a, b) => RANK[a.severity] - RANK[b.severity]);
  const isClean = summary.resources > 0 && summary.errors + summary.warnings + summary.unchecked.length === 0;
  return [
    h("div", { class: "toolbar" },
      h("h2", { class: isClean ? "clean" : undefined }, summary.resources + sorted.length > 0 ? tally(summary) : "Nothing to check yet"),
      button({}, async () => download("iamgate.sarif", await checker.call("sarif", files, options)), "Download SARIF"),
      button({}, () => download("iamgate.json", `${JSON.stringify(report, null, 2)}\n`), "Download JSON"),
    ),
    paged(h("ul", { class: "findings" }), sorted, (finding) => card(context, finding)),
    coverage(summary),
    h("h3", {}, "The same check in a terminal"),
    command(commandLine("check", context.target, options)),
  ];
}

function card(context: Context, finding: Finding): HTMLElement {
  const { severity, rule, message, note, help, fix, overlays, clusters } = finding;
  return h("li", { class: `finding ${severity}` },
    h("div", { class: "heading" },
      h("span", { class: "badge" }, severity),
      button({ class: "link", title: "Open the rule's page" }, () => showRule(context.checker, rule), rule),
    ),
    h("h3", {}, prose(message)),
    place(context, finding.location, finding.label, "own"),
    finding.related.map((related) => place(context, related.location, related.message, "related")),
    overlays.length > 0 && h("p", { class: "consequence" }, `In ${overlays.length > 1 ? "the overlays" : "the overlay"} ${overlays.join(", ")}`),
    clusters.length > 0 && h("p", { class: "consequence" }, `In ${clusters.length > 1 ? "the clusters" : "the cluster"} ${clusters.join(", ")}`),
    note && h("p", { class: "consequence" }, prose(note)),
    help && h("p", { class: "help" }, prose(help)),
    fix && h("details", { class: "fix" },
      h("summary", {}, "Preview the fix"),
      fix.edits.map((edit) => diff(context, edit)),
      h("div", { class: "toolbar" },
        h("p", {}, fix.safe ? "Safe: it changes neither access nor which resource is managed." : "Unsafe: it changes access or behaviour, or a live object may refuse it."),
        button({ class: "primary" }, () => context.apply(fix.edits), "Apply the fix"),
      ),
    ),
  );
}

function place(context: Context, location: Location, label: string | null, role: string): HTMLElement {
  const line = context.lines(location.file)[location.line - 1] ?? "";
  const from = unitsBefore(line, location.column);
  const to = Math.min(location.endLine === location.line ? unitsBefore(line, location.endColumn) : line.length, from + 2 * MARGIN);
  const text = [line.slice(Math.max(from - MARGIN, 0), from).trimStart(), h("mark", {}, line.slice(from, to)), line.slice(to, to + MARGIN)];
  return button({ class: `place ${role}` }, () => context.jump(location),
    h("span", { class: "where" }, h("span", { class: "path" }, `${location.file}:${location.line}`), label && h("span", {}, prose(label))),
    h("span", { class: "snippet" }, text),
  );
}

function diff(context: Context, { location, text }: Edit): HTMLElement {
  const before = context.lines(location.file).slice(location.line - 1, location.endLine);
  const [first = "", last = ""] = [before[0], before.at(-1)];
  const after = (first.slice(0, unitsBefore(first, location.column)) + text + last.slice(unitsBefore(last, location.endColumn))).split("\n");
  const rows = [
    before.map((line) => (after.includes(line) ? h("span", {}, `  ${line}`) : h("del", {}, `- ${line}`))),
    after.filter((line) => !before.includes(line)).map((line) => h("ins", {}, `+ ${line}`)),
  ];
  return h("pre", { class: "diff" }, rows);
}

/** What was not checked, and how the result was reached. */
function coverage(summary: Summary): Child {
  const counted = (number: number, noun: string, rest: string): Child => number > 0 && `${count(number, noun)} ${rest}`;
  const lines = [
    ...summary.unchecked.map(({ file, reason }) => [h("code", {}, file), ": ", prose(reason)]),
    counted(summary.withoutSchema, "resource", "of other kinds, beyond metadata and identity"),
    counted(summary.passedOver, "file", "with something other than manifests"),
    counted(summary.suppressed + summary.baselined, "finding", "suppressed or in the baseline"),
  ].filter(Boolean);
  return [
    summary.notices.map((notice) => h("p", { class: "consequence" }, prose(notice))),
    lines.length > 0 && [h("h3", {}, "Not checked"), paged(h("ul", { class: "coverage" }), lines, (line) => h("li", {}, line))],
  ];
}
