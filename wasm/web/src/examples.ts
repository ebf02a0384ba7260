// The repository's `examples/`, which the CLI can check too.

import type { OpenFile } from "./workspace";

export const EXAMPLES = new Map([
  ["pod-403", "A pod gets a 403"],
  ["checkout", "A key that leaks"],
  ["deferred-lookup", "Terraform replaces every binding"],
  ["provider-floor", "A provider floor that is too low"],
  ["terraform-and-yaml", "Terraform and YAML disagree"],
  ["waves", "Sync waves that deadlock"],
  ["overlays", "A prefix that breaks a reference"],
  ["competing-policies", "Two policies that fight"],
  ["old-release", "A field newer than the cluster"],
]);

const FILES = import.meta.glob<string>("../../../examples/**/*", { query: "?raw", import: "default", eager: true, exhaustive: true });

export function example(name: string): OpenFile[] {
  const folder = `../../../examples/${name}/`;
  return Object.entries(FILES)
    .filter(([path]) => path.startsWith(folder))
    .map(([path, text]) => ({ path: path.slice(folder.length), text }));
}
