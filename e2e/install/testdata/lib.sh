# What every script can use. The test sets CHECKOUT, DIST, BIN and AGENTKIT_HOME.

fail() {
	echo "FAILED: $*"
	tail -n 20 ./*.log 2>/dev/null
	exit 1
}

# exits CODE PATTERN COMMAND... runs a command, which must end so and print that.
exits() {
	want=$1 pattern=$2 code=0
	shift 2
	out=$("$@" 2>&1) || code=$?
	if [ "$code" != "$want" ] || ! printf '%s\n' "$out" | grep -qE -- "$pattern"; then
		fail "$*: want exit $want and /$pattern/, got exit $code and: $out"
	fi
}

# await PATTERN COMMAND... repeats a command until it prints that.
await() {
	pattern=$1 limit=$(($(date +%s) + 120))
	shift
	until out=$("$@" 2>&1) && printf '%s\n' "$out" | grep -qE -- "$pattern"; do
		[ "$(date +%s)" -lt $limit ] || fail "$*: never printed /$pattern/, but: $out"
		sleep 0.05
	done
}

# thermostat PROGRAM FILE runs the thermostat, whose LED must follow the temperature.
thermostat() {
	sim=$AGENTKIT_HOME/sim
	mkdir -p "$sim/temperature"
	echo 35 >"$sim/temperature/sensor"
	"$1" run --sim "$2" >run.log 2>&1 &
	await 1 cat "$sim/gpio/GPIO17"
	echo 20 >"$sim/temperature/sensor"
	await 0 cat "$sim/gpio/GPIO17"
	exits 0 stopped "$1" stop
	wait $! || fail 'run did not end well'
}

# clone DIR... clones a repository that holds the checkout as it is now, committed or not.
clone() {
	export GIT_CONFIG_GLOBAL=/dev/null
	git init -q --bare origin.git
	git --git-dir=origin.git --work-tree="$CHECKOUT" add --all
	git --git-dir=origin.git --work-tree="$CHECKOUT" -c user.name=Test -c user.email=test@example.invalid commit -qm 'As it is'
	for dir; do
		git clone -q "file://$PWD/origin.git" "$dir"
	done
}
