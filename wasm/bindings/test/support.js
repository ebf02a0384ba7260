import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";

import { check } from "iamgate";

/** Checks one folder's files against another's. Places in the base get their real paths, as the binary gives them. */
export function compare(earlier, later, options) {
  const [from, to] = [earlier[0].root, later[0].root];
  const base = earlier.map((file) => ({ ...file, root: to, path: to + file.path.slice(from.length) }));
  const report = check(later, { ...options, base });
  for (const { location } of report.findings.flatMap((finding) => [finding, ...finding.related])) {
    if (location.revision) location.file = from + location.file.slice(to.length);
    delete location.revision;
  }
  report.findings.sort((a, b) => a.location.file.localeCompare(b.location.file));
  return report;
}

/** The module's options for the CLI's flags. */
export function options(flags) {
  const pairs = flags.flatMap((flag, at) => {
    const name = flag.slice(2).replace(/-(.)/g, (_, letter) => letter.toUpperCase());
    const value = flags[at + 1]?.startsWith("--") === false ? flags[at + 1] : true;
    return flag.startsWith("--") ? [[name, value]] : [];
  });
  return Object.fromEntries(pairs);
}

/** What the binary at `$IAMGATE` prints. */
export function cli(cwd, args) {
  const run = spawnSync(process.env.IAMGATE, args, { cwd, encoding: "utf8", env: {}, maxBuffer: 1 << 28 });
  assert.ok(run.stdout, run.error ?? run.stderr);
  return run.stdout;
}
