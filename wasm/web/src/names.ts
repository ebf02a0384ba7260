// The checker knows a file's language by its name, which pasted text lacks.

import type { OpenFile } from "./workspace";

/** A file that the checker does not read as what it holds. */
export interface Misnamed {
  path: string;
  holds: "Terraform" | "a manifest";
  /** A name under which it would be read, and that no other file has. */
  better: string;
}

/** The start of a block at the top level. Unlike a key of YAML, it has no colon. */
const TERRAFORM = /^[ \t]*((resource|data)([ \t]+"?[\w-]+"?){2}|(module|variable|provider|output)[ \t]+"?[\w-]+"?|terraform|locals)[ \t]*\{/m;
const MANIFEST = /^\s*[{-]?\s*"?apiVersion"?\s*:/m;

export function isTerraformName(path: string): boolean {
  return /\.(tf|tofu|tfvars|hcl)$/.test(path);
}

/** `unread` are the paths that a check of the folder does not look at. */
export function misnamed(files: readonly OpenFile[], unread: ReadonlySet<string>): Misnamed[] {
  const taken = new Set(files.map(({ path }) => path));
  const free = (stem: string, extension: string): string => {
    let name = stem + extension;
    for (let number = 2; taken.has(name); number++) name = `${stem}-${number}${extension}`;
    return name;
  };
  return files.flatMap(({ path, text, onDemand }): Misnamed[] => {
    if (onDemand || isTerraformName(path)) return [];
    const stem = path.replace(/(?<=[^/])\.[^/]*$/, "");
    if (MANIFEST.test(text)) return unread.has(path) ? [{ path, holds: "a manifest", better: free(stem, ".yaml") }] : [];
    // A block of YAML may quote Terraform, but then some key comes before it.
    const start = TERRAFORM.exec(text)?.index;
    const isTerraform = start !== undefined && !/^[ -]*[\w"'./-]+:(\s|$)/m.test(text.slice(0, start));
    return isTerraform && !/\.(tpl|tftpl|j2|tmpl)$/.test(path) ? [{ path, holds: "Terraform", better: free(stem.replace(/^manifests$/, "main"), ".tf") }] : [];
  });
}
