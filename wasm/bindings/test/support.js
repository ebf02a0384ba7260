import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";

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
