#!/bin/sh
# Plays AgentKit's side of the node's lines, with a simulated board of its own.
set -eu
cd "$(dirname "$0")"
AGENTKIT_SIM_DIR=$(mktemp -d)
export AGENTKIT_SIM_DIR
trap 'rm -r "$AGENTKIT_SIM_DIR"' EXIT

# check SIMULATED SENT WANTED
check() {
	printf '%s\n' "$1" >"$AGENTKIT_SIM_DIR/my-device.value"
	got=$(printf '%s\n' "$2" | sh node.sh unused)
	if [ "$got" != "$3" ]; then
		printf 'FAIL %s\n got %s\nwant %s\n' "$2" "$got" "$3"
		exit 1
	fi
}

check 7 '{"input":"tick","value":1}' '{"output":"reading","value":{"value":7}}'
check 8 '{"action":"read","id":1,"params":{}}' '{"reply":1,"result":{"value":8}}'
check garbage '{"action":"read","id":2,"params":{}}' '{"reply":2,"error":"the device gave no whole number"}'
echo PASS
