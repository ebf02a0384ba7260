#!/usr/bin/env python3
"""known_findings.py BINARY FOLDER [--update]: compares the errors, warnings and dangling references on the
reference samples and repositories, unpacked in FOLDER, with known_findings.txt. That list is model-labelled:
each line was read and judged a true fault, and so must each line that is added."""
import collections
import difflib
import json
import os
import subprocess
import sys
from pathlib import Path


def findings(binary: Path, root: Path, flags: list[str]) -> list[str]:
    # With no PATH, the result does not depend on which of kustomize and Helm is installed.
    command = [binary, "check", "--format", "json", *flags]
    done = subprocess.run(command, cwd=root, env={**os.environ, "PATH": ""}, stdout=subprocess.PIPE, check=False)
    counts = collections.Counter(
        f"{root.name}/{f['location']['file']} {f['severity']} {f['rule']}"
        for f in json.loads(done.stdout)["findings"]
        if f["severity"] != "note" or f["rule"] == "missing-referent"
    )
    return [f"{place} {count}\n" for place, count in sorted(counts.items())]


def main() -> int:
    binary, folder = Path(sys.argv[1]).resolve(), Path(sys.argv[2])
    found: list[str] = []
    for root in sorted((folder / "repositories").iterdir()):
        found += findings(binary, root, [])
    for root in sorted((folder / "kcc-samples").glob("1.*")):
        found += findings(binary, root, ["--kcc-version", root.name])
    record = Path(__file__).with_suffix(".txt")
    if "--update" in sys.argv:
        record.write_text("".join(found))
    changes = list(difflib.unified_diff(record.read_text().splitlines(keepends=True), found, "known", "found"))
    print("".join(changes) or f"{len(found)} known groups of findings, and no others")
    return 1 if changes else 0


if __name__ == "__main__":
    sys.exit(main())
