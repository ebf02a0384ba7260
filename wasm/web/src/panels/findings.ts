import type { Finding, Location } from "iamgate";

import { download } from "../dialogs";
import { button, count, h, paged, prose, type Child } from "../dom";
import { unitsBefore } from "../editor/positions";
import { commandLine } from "../options";
import type { Context } from "./context";
import { diffs } from "./diff";
import { command, renamings } from "./parts";
import { showRule } from "./rule";

const RANK = { error: 0, warning: 1, note: 2 };
/** How much of a line is shown on each side of a span. */
const MARGIN = 90;

/** The first sentence of the CLI's summary, unless that speaks of less than the user has put on the page. */
export function tally({ headline, report, misnamed }: Context): string {
  const [first = ""] = headline.split(". ");
  if (report.findings.length > 0) return first;
  if (misnamed.length > 0) return `${count(misnamed.length, "file")} not read`;
  return report.summary.resources + report.summary.uncheckedUnits > 0 ? first : "Nothing to check yet";
}

export function findings(context: Context): Child {
  const { report, checker, files, options, headline } = context;
  const sorted = report.findings.toSorted((a, b) => RANK[a.severity] - RANK[b.severity]);
  const title = tally(context);
  const isClean = title.startsWith("No faults") && report.summary.identities.broken === 0;
  const rest = headline.split(". ").slice(1, -1);
  return [
    h("div", { class: "toolbar" },
      h("h2", { class: isClean ? "clean" : undefined }, title),
      button({}, async () => download("iamgate.sarif", await checker.call("sarif", files, { ...options, notes: true })), "Download SARIF"),
      button({}, () => download("iamgate.json", `${JSON.stringify(report, null, 2)}\n`), "Download JSON"),
    ),
    rest.length > 0 && h("p", { class: "consequence" }, `${rest.join(". ")}.`),
    renamings(context),
    paged(h("ul", { class: "findings" }), sorted, (finding) => card(context, finding)),
    coverage(context),
    h("h3", {}, "The same check in a terminal"),
    command(commandLine(report.summary.notes > 0 ? ["check", "--notes"] : ["check"], context.target, options)),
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
      diffs(context, fix.edits),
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

/** What was not checked, and how the result was reached. */
function coverage({ report: { summary }, passedOver }: Context): Child {
  const counted = (number: number, noun: string, rest: string): Child => number > 0 && `${count(number, noun)} ${rest}`;
  const lines = [
    ...[...summary.unchecked, ...passedOver].map(({ file, reason }) => [h("code", {}, file), ": ", prose(reason)]),
    counted(summary.withoutSchema, "resource", "of other kinds, beyond metadata and identity"),
    counted(summary.suppressed + summary.baselined, "finding", "suppressed or in the baseline"),
  ].filter(Boolean);
  return [
    summary.notices.map((notice) => h("p", { class: "consequence" }, prose(notice))),
    lines.length > 0 && [h("h3", {}, "Not checked"), paged(h("ul", { class: "coverage" }), lines, (line) => h("li", {}, line))],
  ];
}
