#!/bin/sh
# my-device is an AgentKit node that reads a whole number from a file, as a sensor in /sys offers it.
# It needs only a POSIX shell. To take text out of a line, use a JSON parser such as jq.
file=${1:?usage: node.sh FILE}

# measure talks to the device and sets $value: put your own code here. Under --sim it
# reads the file my-device.value on the simulated board instead, and gives 42 without one.
measure() {
	from=$file value=
	if [ -n "$AGENTKIT_SIM_DIR" ]; then
		from=$AGENTKIT_SIM_DIR/my-device.value
		[ -e "$from" ] || { value=42; return; }
	fi
	read -r value 2>/dev/null <"$from"
	case ${value#-} in '' | *[!0-9]* | 0?*) return 1 ;; esac
}

# Standard input holds the lines from AgentKit: give a command that would read it </dev/null.
while read -r line; do
	case $line in
	'{"input":"tick",'*)
		if measure; then
			printf '{"output":"reading","value":{"value":%s}}\n' "$value"
		else
			echo "cannot read a whole number from $from" >&2
		fi
		;;
	'{"action":"read",'*)
		id=${line#*\"id\":}
		id=${id%%,*}
		if measure; then
			printf '{"reply":%s,"result":{"value":%s}}\n' "$id" "$value"
		else
			printf '{"reply":%s,"error":"the device gave no whole number"}\n' "$id"
		fi
		;;
	esac
done
