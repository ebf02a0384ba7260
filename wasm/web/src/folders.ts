// Reads files that were dropped or picked, leaving out what the CLI would not read.

import ignore, { type Ignore } from "ignore";

import type { Checker } from "./checker/client";
import type { OpenFile } from "./workspace";

export interface Picked {
  path: string;
  file: File;
}

const NEVER_ENTERED = new Set([".git", ".terraform", ".venv", "node_modules", ".jj"]);
const IGNORE_FILES = [".gitignore", ".ignore", ".iamgateignore"];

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
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return [{ path: entry.fullPath.replace(/^\//, ""), file }];
  }
  if (NEVER_ENTERED.has(entry.name)) return [];
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  let found: Picked[] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return found;
    found = found.concat(...(await Promise.all(batch.map(walk))));
  }
}

/** The files worth checking. A single folder becomes the top. */
export async function read(all: Picked[], checker: Checker): Promise<OpenFile[]> {
  const top = `${all[0]?.path.split("/")[0]}/`;
  const cut = all.every(({ path }) => path.startsWith(top)) ? top.length : 0;
  const files = all
    .map(({ path, file }) => ({ path: path.slice(cut), file }))
    .filter(({ path }) => !path.split("/").some((part) => NEVER_ENTERED.has(part)))
    .sort((a, b) => (a.path < b.path ? -1 : 1));

  const rules: [string, Ignore][] = [];
  for (const name of IGNORE_FILES) {
    for (const { path, file } of files.filter(({ file }) => file.name === name)) {
      rules.push([path.slice(0, -name.length), ignore({ ignorecase: false, allowRelativePaths: true }).add(await file.text())]);
    }
  }
  const isIgnored = (path: string): boolean =>
    rules.reduce((ignored, [folder, patterns]) => {
      const verdict = path.startsWith(folder) ? patterns.test(path.slice(folder.length)) : undefined;
      return verdict?.ignored === true || (ignored && !verdict?.unignored);
    }, false);

  const wanted = await checker.call("areWanted", files.map(({ file }) => file.name));
  const kept = files.filter(({ path }, at) => wanted[at] && !isIgnored(path));
  const opened = await Promise.all(kept.map(decode));
  // A generator or a patch may be read from a file of any name.
  const listings = opened.filter(({ path }) => /(^|\/)kustomization(\.ya?ml)?$/i.test(path));
  const words = new Set(listings.flatMap(({ text }) => text.split(/[\s/=,"'[\]{}]+/)));
  const listed = files.filter(({ file }, at) => !wanted[at] && words.has(file.name));
  return opened.concat(await Promise.all(listed.map(decode)));
}

async function decode({ path, file }: Picked): Promise<OpenFile> {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const mark = bytes.slice(0, 2).join();
  const encoding = mark === "255,254" ? "utf-16le" : mark === "254,255" ? "utf-16be" : "utf-8";
  const text = new TextDecoder(encoding).decode(bytes);
  return text.includes("\uFFFD") ? { path, text, bytes } : { path, text };
}
