mkdir -p image/etc/default 'my 100% bin'
printf 'root:x:0:\ngpio:x:997:\ndialout:x:20:\n' >image/etc/group
printf 'root:x:0:0::/root:/bin/sh\n' >image/etc/passwd
ln "$BIN/agentkit" 'my 100% bin'
PATH="$PWD/my 100% bin:$PATH"
unit=image/etc/systemd/system/agentkit.service
install() { agentkit service install --root image "$@"; }
# systemd-analyze only warns of most mistakes, so it must say nothing of this unit.
verify() {
	out=$(systemd-analyze verify $unit 2>&1) || fail "$out"
	case $out in *agentkit*) fail "$out" ;; esac
}
# understood prints the unit as systemd has read it.
understood() { SYSTEMD_LOG_LEVEL=debug systemd-analyze verify $unit; }

# A path is text, whatever it holds.
odd='a b%n $HOME "c'\''\d;'
mkdir "$odd"
cp "$CHECKOUT/dataflow.yml" "$odd"
install --print --sim "$odd/dataflow.yml" >printed
test ! -e $unit
exits 0 '"started":false' install --json --sim "$odd/dataflow.yml"
cmp printed $unit
verify
understood >understood.log 2>&1
grep -qF "ReadWritePaths: $PWD/$odd" understood.log || fail 'the folder was misread'
exits 0 'Command Line: ".*/my 100% bin/agentkit" run --sim ".*/a b%n [\\$]+HOME ' cat understood.log
exits 0 '^RestartPreventExitStatus=4$' cat $unit
exits 0 '^SupplementaryGroups=gpio dialout$' cat $unit
exits 0 '^agentkit:.*nologin' cat image/etc/passwd
exits 0 '^enabled' systemctl --root=image is-enabled agentkit

# What could not run is refused, and the unit stays.
echo 'nodes: [{id: led, kind: led, config: {line: "${LINE}"}}]' >variable.yml
exits 2 /etc/default/agentkit env LINE=GPIO17 agentkit service install --root image variable.yml
exits 2 missing.yml install missing.yml
exits 2 'no user "pie"' install --user pie variable.yml
exits 2 'not run as root' install --user root variable.yml
exits 2 'not a folder' agentkit service install --root nowhere
exits 2 'did you mean "install"' agentkit service instal
cmp printed $unit
echo LINE=GPIO17 >image/etc/default/agentkit
exits 0 installed install variable.yml

# The flags of run and daemon are passed on, with absolute paths and no password.
touch ca.pem
exits 0 "run /.*/variable.yml --nats=tls://me:..secret.PW..@nats --nats-ca=$PWD/ca.pem\$" \
	install --print variable.yml --nats 'tls://me:{{secret.PW}}@nats' --nats-ca ca.pem
exits 2 'holds a password' install --print variable.yml --nats tls://me:pw@nats
exits 2 'holds a password' install --print variable.yml --nats nats --nats-node-user me:pw
exits 2 'flag of `run`' install --print --daemon --listen 127.0.0.1:0
exits 2 'give HOST:PORT' install --print variable.yml --listen 7447
exits 2 'do not go together' install --print variable.yml --listen :7447 --nats nats
exits 2 'need --nats' install --print variable.yml --nats-ca ca.pem
exits 0 "variable.yml --serve --serve-cert=$PWD/ca.pem --serve-host=a --serve-host=b --serve-key=$PWD/ca.pem\$" \
	install --print variable.yml --serve --serve-cert ca.pem --serve-key ca.pem --serve-host a --serve-host b
exits 0 'variable.yml --serve=0.0.0.0:8080$' install --print variable.yml --serve 0.0.0.0:8080
exits 2 'needs --serve' install --print variable.yml --serve-host a
exits 2 'flag of `run`' install --print --daemon --serve
exits 2 'either FILE' install --allow-deploy variable.yml
exits 2 'has not joined' install --daemon
exits 2 --join install --join nonsense

echo 'nodes: [{id: led, kind: led, config: {line: GPIO17}, deploy: {machine: pi}}]' >hub.yml
exits 2 'places nodes on machine "pi"; add --listen' install hub.yml
exits 0 'hub.yml --listen=:7447$' install --print hub.yml --listen :7447
agentkit run --sim --listen 127.0.0.1:0 hub.yml >hub.log 2>&1 &
await 'hub listens' cat hub.log
agentkit invite pi >token
mkdir -p image/opt/programs
install --join - --sim --programs image/opt/programs --allow-deploy <token
agentkit stop || true # the machine is out of reach
wait $! || true
verify
exits 0 'daemon --sim --allow-deploy --programs=/opt/programs$' cat $unit
exits 0 '^ExecStopPost=.* safe --sim$' cat $unit
! grep -rF "$(cat token)" image || fail 'the token was stored'
exits 0 installed install --daemon

exits 0 removed agentkit service uninstall --root image
exits 0 '^$' find image/etc/systemd -name '*agentkit*'
exits 0 'no service is installed' agentkit service uninstall --root image

# A hub that systemd stops leaves its boards running, and uninstalling says so.
mkdir -p hubimage/etc
exits 0 installed agentkit service install --root hubimage --sim --listen 127.0.0.1:0 hub.yml
export AGENTKIT_HOME="$PWD/hubimage/var/lib/agentkit"
agentkit run --sim --listen 127.0.0.1:0 hub.yml >hub2.log 2>&1 &
hub=$!
await 'hub listens' cat hub2.log
agentkit invite pi >token
AGENTKIT_HOME=$PWD/board agentkit daemon --sim --join - <token >board.log 2>&1 &
await 'led .* running' agentkit status
kill $hub
wait $hub
exits 0 'may still run on machine "pi"' agentkit service uninstall --root hubimage
kill $!
wait $!
