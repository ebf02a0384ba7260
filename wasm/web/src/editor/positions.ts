import type { Text } from "@codemirror/state";
import type { Location } from "iamgate";

/** The checker counts columns in code points, and JavaScript in UTF-16 units. */
export function unitsBefore(line: string, column: number): number {
  let units = 0;
  for (let points = 1; points < column && units < line.length; points++) {
    units += (line.codePointAt(units) ?? 0) > 0xffff ? 2 : 1;
  }
  return units;
}

export function rangeOf(doc: Text, location: Location): { from: number; to: number } {
  const offset = (number: number, column: number): number => {
    if (number > doc.lines) return doc.length;
    const line = doc.line(number);
    return line.from + unitsBefore(line.text, column);
  };
  return { from: offset(location.line, location.column), to: offset(location.endLine, location.endColumn) };
}
