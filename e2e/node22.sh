#!/usr/bin/env bash
# node22.sh makes .cache/tools/node22/bin/node a Node.js of version 22 or later, which the MCP
# conformance suite needs. Unless the machine's own is one, it installs conda-forge's with micromamba.
set -euo pipefail

to=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/.cache/tools/node22

recent() { "$1" -e 'process.exit(parseInt(process.versions.node) >= 22 ? 0 : 1)' 2>/dev/null; }

if recent "$to/bin/node"; then
	exit 0
fi
rm -rf "$to"
if recent node; then
	mkdir -p "$to/bin"
	ln -s "$(command -v node)" "$to/bin/node"
elif command -v micromamba >/dev/null; then
	echo "node22: installing Node.js 22 from conda-forge into .cache/tools/node22" >&2
	micromamba create --quiet --yes --prefix "$to" --override-channels --channel conda-forge nodejs=22 >&2
else
	echo "node22: install Node.js 22 or later, or micromamba, with which this script fetches it" >&2
	exit 1
fi
