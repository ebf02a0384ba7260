#!/usr/bin/env bash
# At a release tag, puts that release's binary in $RUNNER_TEMP/iamgate/bin. Otherwise it sets the
# step's output `cache-key`, which names a build of these sources.
set -euo pipefail
cd "$GITHUB_ACTION_PATH"
sha256() { if command -v sha256sum >/dev/null; then sha256sum "$@"; else shasum -a 256 "$@"; fi; }

# As Rust names them.
system=$(tr '[:upper:]' '[:lower:]' <<<"$RUNNER_OS")
case $RUNNER_ARCH in
X64) processor=x86_64 ;;
ARM64) processor=aarch64 ;;
*) processor=$RUNNER_ARCH ;;
esac

if [[ $ACTION_REF =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?$ ]]; then
  name=iamgate-${ACTION_REF#v}-$processor-$system
  download=$(mktemp -d "$RUNNER_TEMP/iamgate-download.XXXXXX")
  fetch() {
    curl --fail --silent --show-error --location --retry 3 --output "$download/$1" \
      "$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/$ACTION_REF/$1"
  }
  if fetch "$name.tar.gz"; then
    fetch SHA256SUMS
    if ! grep --quiet --line-regexp --fixed-strings "$(cd "$download" && sha256 "$name.tar.gz")" "$download/SHA256SUMS"; then
      echo "::error::$name.tar.gz does not have the checksum that its release lists"
      exit 1
    fi
    mkdir -p "$RUNNER_TEMP/iamgate/bin"
    tar -xzf "$download/$name.tar.gz" -C "$RUNNER_TEMP/iamgate/bin" --strip-components 1 "$name/iamgate"
    echo "$RUNNER_TEMP/iamgate/bin" >>"$GITHUB_PATH"
    exit 0
  fi
  echo "::notice::The release $ACTION_REF has no $name.tar.gz to download, so iamgate is built from its source"
fi

# A branch moves, so the key comes from the sources themselves. The image decides which C library a build needs.
sources=$(find Cargo.toml Cargo.lock cli crates -type f | LC_ALL=C sort | while read -r file; do
  echo "$file"
  cat "$file"
done | sha256)
echo "cache-key=iamgate-$processor-${ImageOS:-$system}-${sources:0:32}" >>"$GITHUB_OUTPUT"
echo "$RUNNER_TEMP/iamgate/bin" >>"$GITHUB_PATH"
