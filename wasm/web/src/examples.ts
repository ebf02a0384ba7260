// The repository's `examples/`, which the CLI can check too.

import type { Tab } from "./panels";
import type { Question } from "./panels/access";
import type { OpenFile } from "./workspace";

export interface Example {
  title: string;
  folder: string;
  /** Where it opens, if not on its findings. */
  tab?: Tab;
  question?: Question;
}

const SECRET = { permission: "secretmanager.versions.access", on: "projects/acme-prod/secrets/db-password" };

export const FIRST: Example = { title: "A pod gets a 403", folder: "pod-403" };

export const EXAMPLES: Record<string, Example> = {
  "pod-403": FIRST,
  checkout: { title: "A key that leaks", folder: "checkout" },
  "deferred-lookup": { title: "Terraform replaces every binding", folder: "deferred-lookup" },
  "provider-floor": { title: "A provider floor that is too low", folder: "provider-floor" },
  "terraform-and-yaml": { title: "Terraform and YAML disagree", folder: "terraform-and-yaml" },
  waves: { title: "Sync waves that deadlock", folder: "waves" },
  overlays: { title: "A prefix that breaks a reference", folder: "overlays" },
  "competing-policies": { title: "Two policies that fight", folder: "competing-policies" },
  "old-release": { title: "A field newer than the cluster", folder: "old-release" },
  clusters: { title: "Prod admits the pool of dev", folder: "clusters" },
  links: { title: "Which links hold?", folder: "clusters", tab: "identity" },
  "who-can": { title: "Who can read prod's secret?", folder: "who-can", tab: "access", question: { ...SECRET, who: "" } },
  can: { title: "Can a pod in dev read it?", folder: "who-can", tab: "access", question: { ...SECRET, who: "dev/reports" } },
  why: { title: "Why does this pod get no token?", folder: "pod-gates", tab: "why" },
};

const FILES = import.meta.glob<string>("../../../examples/**/*", { query: "?raw", import: "default", eager: true, exhaustive: true });

export function filesOf(example: Example): OpenFile[] {
  const folder = `../../../examples/${example.folder}/`;
  return Object.entries(FILES)
    .filter(([path]) => path.startsWith(folder))
    .map(([path, text]) => ({ path: path.slice(folder.length), text }));
}
