#!/usr/bin/env bash
# npm.sh FOLDER NAME installs the packages that FOLDER's lock file pins into
# .cache/npm/NAME, unless they are there. It installs Node.js and npm with apt if
# they are absent, and runs no package's install script.
#
# Go's tools do not look into .cache, so a package that holds Go files disturbs nothing.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
from=$1
to=$here/../.cache/npm/$2

"$here/install.sh" node:nodejs npm:npm
if cmp -s "$from/package.json" "$to/package.json" && cmp -s "$from/package-lock.json" "$to/package-lock.json"; then
	exit 0
fi

echo "npm: installing the packages of $from into .cache/npm/$2" >&2
# Built beside its place, so that an interrupted run leaves no half of it.
mkdir -p "$(dirname "$to")"
work=$(mktemp -d "$to.XXXXXX")
trap 'rm -rf "$work"' EXIT
cp "$from/package.json" "$from/package-lock.json" "$work"
(cd "$work" && npm ci --ignore-scripts --no-audit --no-fund --no-update-notifier --loglevel=error >&2)
rm -rf "$to"
mv "$work" "$to"
