// Reads files that were dropped or picked, as the CLI would read their folder.

import ignore, { type Ignore } from "ignore";

import type { Checker } from "./checker/client";
import { sourcesOf, type OpenFile, type Opening } from "./workspace";

export interface Picked {
  path: string;
  file: File;
}

const NEVER_ENTERED = new Set([".git", ".terraform", ".venv", "node_modules", ".jj"]);
/** The weakest first. */
const IGNORE_FILES = [".gitignore", ".ignore", ".iamgateignore"];
/** All that is read in the folders that are never entered: what git tracks, its remotes, and downloaded modules. */
const READ_ANYWAY = /(^|\/)(\.git(\/(index|config))?|\.terraform(\/modules(\/.*)?)?)$/;

const isForeign = (path: string): boolean => path.split("/").some((part) => NEVER_ENTERED.has(part));

export async function dropped(transfer: DataTransfer): Promise<Picked[]> {
  // The items are gone after the first `await`.
  const items = [...transfer.items].map((item) => item.webkitGetAsEntry() ?? item.getAsFile());
  const lists = items.map(async (item) => (item instanceof File ? [{ path: item.name, file: item }] : item ? walk(item) : []));
  return (await Promise.all(lists)).flat();
}

export function picked(files: Iterable<File>): Picked[] {
  return [...files].map((file) => ({ path: file.webkitRelativePath || file.name, file }));
}

async function walk(entry: FileSystemEntry): Promise<Picked[]> {
  if (isForeign(entry.fullPath) && !READ_ANYWAY.test(entry.fullPath)) return [];
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return [{ path: entry.fullPath.replace(/^\//, ""), file }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  let found: Picked[] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return found;
    found = found.concat(...(await Promise.all(batch.map(walk))));
  }
}

/** Single files are all opened, as the user chose each. Of a folder, only what a check reads. */
export async function read(all: Picked[], checker: Checker): Promise<Opening> {
  if (all.every(({ path }) => !path.includes("/"))) return { files: await Promise.all(all.map(decode)) };
  // A single folder becomes the top.
  const top = `${all[0]?.path.split("/")[0]}/`;
  const cut = all.every(({ path }) => path.startsWith(top)) ? top.length : 0;
  const entries = all.map(({ path, file }) => ({ path: path.slice(cut), file })).sort((a, b) => (a.path < b.path ? -1 : 1));
  const repository = await repositoryOf(entries);
  const isIgnored = await ignoring(entries, repository?.tracks);

  const wanted = await checker.call("areWanted", entries.map(({ file }) => file.name));
  const isChecked = ({ path }: Picked, at: number): boolean =>
    /^\.iamgate\.ya?ml$/.test(path) || (wanted[at] === true && !isForeign(path) && !isIgnored(path));
  const files = await Promise.all(entries.filter(isChecked).map(decode));
  const others = new Map(entries.filter((entry, at) => !isChecked(entry, at) && !/(^|\/)\.git\//.test(entry.path)).map((entry) => [entry.path, entry]));
  const folder = repository ? { remotes: repository.remotes } : {};
  // A kustomization or a Terraform function may name a file of any name, and that file another.
  while (others.size > 0) {
    // Bad settings are reported by the check itself.
    const needed = await checker.call("needed", sourcesOf(files, "."), [...others.keys()], folder).catch(() => []);
    if (needed.length === 0) break;
    for (const entry of needed.flatMap((path) => others.get(path) ?? [])) {
      files.push({ ...(await decode(entry)), onDemand: true });
      others.delete(entry.path);
    }
  }
  return { files, folder };
}

async function repositoryOf(entries: Picked[]): Promise<{ remotes: string[]; tracks(path: string): boolean } | undefined> {
  const [config, index] = await Promise.all([".git/config", ".git/index"].map((name) => entries.find(({ path }) => path === name)?.file.text()));
  if (config === undefined) return undefined;
  return {
    // Only the last segment of a URL is compared, and the rest may hold a password.
    remotes: Array.from(config.matchAll(/^\s*url\s*=.*?([^/:\s]+)\/?\s*$/gm), ([, name = ""]) => name),
    // The index holds whole paths, except in version 4. There any file may be tracked.
    tracks: (path) => index !== undefined && (index.charCodeAt(7) === 4 || index.includes(`${path}\0`)),
  };
}

/** As in git, `.gitignore` has no say over what is tracked. */
async function ignoring(entries: Picked[], tracks?: (path: string) => boolean): Promise<(path: string) => boolean> {
  const rules: { name: string; folder: string; patterns: Ignore }[] = [];
  for (const name of IGNORE_FILES) {
    for (const { path, file } of entries.filter(({ file }) => file.name === name).sort((a, b) => a.path.length - b.path.length)) {
      rules.push({ name, folder: path.slice(0, -name.length), patterns: ignore({ ignorecase: false, allowRelativePaths: true }).add(await file.text()) });
    }
  }
  return (path) => {
    for (const { name, folder, patterns } of rules.toReversed()) {
      const verdict = path.startsWith(folder) ? patterns.test(path.slice(folder.length)) : undefined;
      if (verdict?.unignored) return false;
      if (verdict?.ignored) return name !== ".gitignore" || !tracks?.(path);
    }
    return false;
  };
}

async function decode({ path, file }: Picked): Promise<OpenFile> {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const mark = bytes.slice(0, 2).join();
  const encoding = mark === "255,254" ? "utf-16le" : mark === "254,255" ? "utf-16be" : "utf-8";
  const text = new TextDecoder(encoding).decode(bytes);
  return text.includes("\uFFFD") ? { path, text, bytes } : { path, text };
}
