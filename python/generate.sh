#!/usr/bin/env bash
# generate.sh [FOLDER] writes the Python code of proto/ to FOLDER/agentkit/v1. FOLDER defaults to python/src.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
to=${1:-$root/python/src}

"$root/e2e/pip.sh" "$root/python/requirements-oldest.txt" oldest
rm -rf "$to/agentkit/v1"
mkdir -p "$to/agentkit/v1"
"$root/.cache/python/oldest/bin/python" -m grpc_tools.protoc --proto_path="$root/proto" \
	--python_out="$to" --pyi_out="$to" "$root"/proto/agentkit/v1/*.proto
echo '"""The messages of the protocol, as python/generate.sh makes them."""' >"$to/agentkit/v1/__init__.py"
