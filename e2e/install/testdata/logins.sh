# This is root in a mount namespace. With a /run of its own, it cannot reach the machine's systemd.
[ $$ = 1 ] || fail 'this needs namespaces of its own'
cp -a /etc etc
rm -f etc/systemd/system/agentkit.service etc/default/agentkit
printf 'root:x:0:0::/root:/bin/sh\npi:x:2001:2001::/:/bin/sh\nguest:x:2002:2002::/:/bin/sh\n' >etc/passwd
printf 'root:x:0:\npi:x:2001:\nguest:x:2002:\n' >etc/group
rm -f etc/shadow etc/gshadow
mount --bind etc /etc
mount -t tmpfs -o mode=755 none /run
mount -t tmpfs -o mode=755 none /var/lib
unset AGENTKIT_HOME XDG_STATE_HOME
PATH=$BIN:$PATH
for user in root pi guest; do
	install -d -o $user -m 700 "home-$user"
done
# as USER COMMAND... is a login with a strict umask.
as() (
	user=$1
	shift
	umask 077
	HOME=$PWD/home-$user exec setpriv --reuid "$user" --regid "$user" --init-groups "$@"
)
serve() {
	as agentkit env AGENTKIT_HOME=/var/lib/agentkit agentkit run --sim --serve=0 dataflow.yml >>service.log 2>&1 &
	await 'led .* running' as root agentkit status
}
led=/var/lib/agentkit/sim/gpio/GPIO17
cp "$CHECKOUT/dataflow.yml" .
cp "$CHECKOUT/dataflow.yml" home-pi
chmod 644 dataflow.yml home-pi/dataflow.yml

exits 1 sudo as pi agentkit service install --sim
exits 1 'the user agentkit cannot use the flow.*--user' as root agentkit service install --sim home-pi/dataflow.yml
install -m 600 /dev/null key.pem
exits 1 'the user agentkit cannot read .*/key.pem' as root agentkit service install --sim --serve --serve-cert key.pem --serve-key key.pem
chmod 644 key.pem
exits 2 'as PEM' as root agentkit service install --sim --serve --serve-cert key.pem --serve-key key.pem
test ! -e /etc/systemd/system/agentkit.service
exits 0 'pi is in the group agentkit' as root env SUDO_USER=pi agentkit service install --sim

# A halt from before the first start is obeyed, and the service can lift it.
exits 0 'next start will be halted' as root agentkit halt
as agentkit mkdir -p /var/lib/agentkit/sim/temperature
echo 35 >/var/lib/agentkit/sim/temperature/sensor
serve
exits 0 '"halted":true' as pi agentkit status --json
exits 0 resumed as pi agentkit resume
await 1 cat $led

for verb in halt 'halt --flow thermostat' resume status stop logs runs 'call sensor.read' 'token add mine'; do
	exits 1 'may not work the AgentKit service.*sudo usermod -aG agentkit' as guest agentkit $verb
done
exits 0 1 cat $led

for user in pi root; do
	exits 0 'thermostat: halted' as $user agentkit halt
	exits 0 0 cat $led
	exits 0 resumed as $user agentkit resume
	await 1 cat $led
	exits 0 '"celsius":35' as $user agentkit call sensor.read
	exits 0 sensor.read as $user agentkit runs
	exits 0 'led +on' as $user agentkit logs led
	token=$(as $user agentkit token add $user)
	url=$(as $user agentkit status | grep -o 'http.*')
	exits 0 not_found curl -s --noproxy '*' --oauth2-bearer "$token" "$url/api/tasks/none"
	exits 0 revoked as pi agentkit token revoke $user
	exits 0 'has been revoked' curl -s --noproxy '*' --oauth2-bearer "$token" "$url/api/tasks/none"
	exits 1 'holds its hardware' as $user agentkit safe
done

# A chosen state folder keeps a command from the service, which halt does not keep quiet about.
exits 0 'service was NOT halted' as pi env AGENTKIT_HOME="$PWD/home-pi/state" agentkit halt
exits 0 1 cat $led

# A user's own flow comes first, and halt reaches both.
echo 'nodes: [{id: lamp, kind: led, config: {line: GPIO4}}]' >mine.yml
for user in pi guest; do
	as $user agentkit run --sim mine.yml >$user.log 2>&1 &
	await 'lamp .* running' as $user agentkit status
done
exits 1 'may not work the AgentKit service' as guest agentkit halt
exits 0 '"halted":true' as guest agentkit status --json
exits 0 'mine, thermostat: halted' as pi agentkit halt
exits 0 0 cat $led
exits 2 'several flows' as pi agentkit resume
exits 0 'thermostat: resumed' as pi agentkit resume --flow thermostat
exits 0 'mine: stopped' as pi agentkit stop
exits 0 'mine: stopped' as guest agentkit stop
exits 0 'thermostat: stopped' as pi agentkit stop
wait

# What others leave while the service is down, it can use and replace.
for user in pi root; do
	exits 0 sensor.read as $user agentkit runs
	exits 0 'next start will be halted' as $user agentkit halt --flow thermostat
	serve
	exits 0 '"halted":true' as $user agentkit status --json
	exits 0 resumed as $user agentkit resume
	exits 0 '"ok":true' as $user agentkit call led.set state=off
	exits 0 stopped as $user agentkit stop
	wait $!
done
exits 0 '^$' as agentkit find /var/lib/agentkit ! -writable ! -path '*/sim/*'

# The same holds for a daemon that root has joined.
printf 'name: lamps\nnodes: [{id: led, kind: led, config: {line: GPIO17}, deploy: {machine: board}}]' >hub.yml
hub() { AGENTKIT_HOME=$PWD/hub agentkit "$@"; }
hub run --sim --listen 127.0.0.1:0 hub.yml >hub.log 2>&1 &
await 'hub listens' cat hub.log
exits 0 installed as root agentkit service install --sim --join "$(hub invite board)"
as agentkit env AGENTKIT_HOME=/var/lib/agentkit agentkit daemon --sim >daemon.log 2>&1 &
await '"ok":true' hub call led.set state=on
exits 1 'may not work the AgentKit service' as guest agentkit halt --flow lamps
exits 0 1 cat $led
exits 0 'lamps: halted' as pi agentkit halt
exits 0 0 cat $led
exits 0 stopped as pi agentkit stop
wait $!
rm $led
exits 0 'led: safe' as root agentkit safe --sim
exits 0 '^agentkit$' stat -c %U $led

exits 0 removed as root agentkit service uninstall
exits 1 'no flow is running in .*home-guest' as guest agentkit status
