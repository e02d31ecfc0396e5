package kernel

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"agentkit/e2e/kernel/machine"
)

var withSystemd = flag.Bool("systemd", false, "boot Debian's systemd in the guest; run debian.sh first")

const (
	// unpackDebian gives the GPIO chips to a group, as a Pi's udev rules do. pi is its first user.
	unpackDebian = `
		mkdir /debian
		mount -t tmpfs -o mode=755,size=600m none /debian
		tar -xf /debian.tar -C /debian
		rm /debian.tar
		cd /debian
		mv /agentkit.deb .
		mkdir -p dev var/lib/dpkg opt home/pi
		echo 0123456789abcdef0123456789abcdef >etc/machine-id
		ln -s /dev/null etc/systemd/system/getty.target
		echo pi:x:1000:1000::/home/pi:/bin/sh >>etc/passwd
		printf 'pi:x:1000:\ngpio:x:997:\n' >>etc/group
		chown 1000:1000 home/pi
		chgrp 997 /dev/gpiochip*
		chmod 660 /dev/gpiochip*`
	// startSystemd makes systemd the first process of namespaces of its own, so that the guest's agent outlives a "reboot".
	startSystemd = `
		unshare -p -m -f sh -ec 'read pid _ </proc/self/stat; echo $pid >/systemd.pid
			cd /debian; mount --rbind /dev dev; mount --move . /
			exec env -i container=rig chroot . /lib/systemd/systemd' >/dev/null 2>&1 &`
	systemdPID = `$(cat /systemd.pid)`
	asPi       = "HOME=/home/pi setpriv --reuid pi --regid pi --init-groups "
)

// debian is a guest in which systemd runs, and the package is installed.
type debian struct{ guest }

func bootDebian(t *testing.T) debian {
	t.Helper()
	if !*withSystemd {
		t.Skip("run by make test-systemd")
	}
	dist := t.TempDir()
	build := exec.Command("go", "run", "./cmd/dist", "-trimpath=false", "-only", "linux-arm64", "-o", dist)
	build.Dir = "../.."
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	packages, _ := filepath.Glob(filepath.Join(dist, "*.deb"))
	files := machine.Files{}
	for name, path := range map[string]string{"agentkit.deb": packages[0], "debian.tar": string(rig) + "/../debian.tar"} {
		var err error
		if files[name], err = os.ReadFile(path); err != nil {
			t.Fatal(err)
		}
	}
	d := debian{bootHolding(t, files, []string{"-m", "1536"}, withDS18B20, unpackDebian)}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(d.try(inDebian("journalctl --no-pager --unit agentkit -n 80")))
		}
	})
	d.powerOn()
	d.do("dpkg --install /agentkit.deb")
	return d
}

func inDebian(script string) string {
	return "nsenter -t " + systemdPID + " -m -p /usr/bin/env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root sh -ec '" + strings.ReplaceAll(script, "'", `'\''`) + "'"
}

func (d debian) do(script string) string {
	d.Helper()
	return d.sh(inDebian(script))
}

// await repeats a script until it prints a phrase.
func (d debian) await(script, phrase string) {
	d.Helper()
	d.eventually(phrase+" from "+script, func() (any, bool) {
		result := d.try(inDebian(script))
		return result, strings.Contains(result.Stdout, phrase)
	})
}

func (d debian) powerOn() {
	d.Helper()
	d.sh(startSystemd)
	d.await("systemctl is-active multi-user.target && echo booted", "booted")
}

// cutPower kills systemd, and with it every process of its namespace at once.
func (d debian) cutPower() {
	d.Helper()
	d.sh("pid=" + systemdPID + "; kill -KILL $pid; while [ -e /proc/$pid ]; do sleep 0.1; done")
}

func (d debian) property(name string) string {
	d.Helper()
	return d.do("systemctl show agentkit --value --property " + name)
}

// restartsAfter runs a script, and waits until the service is ready in a new process.
func (d debian) restartsAfter(script string) {
	d.Helper()
	before := d.property("MainPID")
	d.do(script)
	d.await("test $(systemctl show agentkit --value --property MainPID) != "+before+" && systemctl show agentkit --property SubState", "=running")
}

// killForGood kills every process of the service and keeps it from restarting, so that only `safe` can lower a line.
func (d debian) killForGood() {
	d.Helper()
	d.do(`mkdir -p /run/systemd/system/agentkit.service.d; cd /run/systemd/system/agentkit.service.d
		printf '[Service]\nRestart=no\n' >once.conf; systemctl daemon-reload
		systemctl kill --signal STOP agentkit; systemctl kill --signal KILL agentkit`)
}

func TestSystemdRunsAFlow(t *testing.T) {
	d := bootDebian(t)
	led := d.pl061Pin(1)
	const file = `'/opt/a b%n $HOME "c"/dataflow.yml'`
	write := func(yaml string) {
		d.do(`mkdir -p "$(dirname ` + file + `)"; cat >` + file + " <<'END'\n" + yaml + "\nEND")
	}

	write(lamp("line: no-such-line"))
	d.wantFailure(d.try(inDebian("agentkit service install "+file)), "did not start", "no-such-line")

	write(d.thermostat("GPIO17", `"${LINE}"`))
	d.setTemperature(32.5)
	d.do("echo LINE=gpiochip0:1 >/etc/default/agentkit; SUDO_USER=pi agentkit service install " + file)
	led.becomes(machine.High)
	if ids := d.do("grep -E '^(Uid|CapEff)' /proc/" + d.property("MainPID") + "/status"); strings.Contains(ids, "\t0\t") || !strings.HasSuffix(ids, "\t0000000000000000") {
		t.Errorf("the service runs with %s", ids)
	}
	d.do(asPi + "agentkit halt")
	led.is(machine.Low)
	d.do(asPi + "agentkit resume")
	led.becomes(machine.High)

	d.killForGood()
	led.becomes(machine.Low)
	d.await("systemctl is-active agentkit", "failed")
	d.do("rm -r /run/systemd/system/agentkit.service.d; systemctl daemon-reload; systemctl start agentkit")
	led.becomes(machine.High)

	d.restartsAfter("systemctl kill --kill-who main --signal KILL agentkit")
	d.restartsAfter("systemctl kill --kill-who main --signal STOP agentkit")
	d.await("journalctl --unit agentkit", "Watchdog timeout")
	d.restartsAfter("dpkg --install /agentkit.deb")

	// A healthy flow outlasts the watchdog, and a reload.
	pid := d.property("MainPID")
	led.becomes(machine.High)
	led.stays(machine.High, "sleep 35")
	d.do("systemctl reload agentkit")
	if now := d.property("MainPID"); now != pid {
		t.Errorf("the process was %s, and is %s", pid, now)
	}

	d.do(asPi + "agentkit stop")
	d.await("systemctl show agentkit --property SubState", "=dead")
	led.stays(machine.Low, "sleep 5")
	d.cutPower()
	d.powerOn()
	led.becomes(machine.High)

	d.do("dpkg --remove agentkit; test ! -e /etc/systemd/system/agentkit.service")
	led.stays(machine.Low, "sleep 5")
}

func TestSystemdRunsADaemon(t *testing.T) {
	d := bootDebian(t)
	led := d.pl061Pin(1)
	d.setTemperature(32.5)
	hub := d.write(d.thermostat("GPIO17", pl061Line, "    config:", "    deploy: {machine: pi}\n    config:"))
	hub.job = d.machine.Start(hub.script("echo $$ >pid; exec agentkit run --listen 127.0.0.1:7000 >output 2>&1"))
	hub.awaitLog("the hub listens", 1)
	d.do("SUDO_USER=pi agentkit service install --allow-deploy --join " + hub.agentkit("invite pi"))
	led.becomes(machine.High)

	// systemd's process stays through a deploy, and through a trial that outlasts the watchdog.
	pid := d.property("MainPID")
	d.sh("cp /bin/agentkit /new; echo >>/new")
	frozen := d.machine.Start(`until trial=$(ps -o pid,args | awk '$2 ~ "^/var/lib/agentkit/" && $3 == "daemon" {print $1}') && [ -n "$trial" ]; do sleep 0.5; done; kill -STOP $trial`)
	d.wantOutput(hub.tryAgentkit("deploy pi /new --timeout 35s"), 1, "did not come up")
	d.wait(frozen)
	led.becomes(machine.High)
	d.wantOutput(hub.tryAgentkit("deploy pi /new"), 0, "now runs")
	led.becomes(machine.High)
	led.stays(machine.High, "sleep 35")
	if now, state := d.property("MainPID"), d.property("SubState"); now != pid || state != "running" {
		t.Errorf("the process was %s; it is %s, and %s", pid, now, state)
	}

	// It boots into the deployed binary with no hub, and a login halts it alone.
	d.sh(hub.script("kill $(cat pid)"))
	hub.exit()
	d.cutPower()
	d.setTemperature(27)
	d.powerOn()
	led.becomes(machine.Low)
	d.setTemperature(32.5)
	led.becomes(machine.High)
	d.await("readlink /proc/$(systemctl show agentkit --value --property MainPID)/exe", "/var/lib/agentkit/")
	d.do(asPi + "agentkit halt")
	led.is(machine.Low)
	d.do(asPi + "agentkit resume")
	led.becomes(machine.High)

	d.killForGood()
	led.becomes(machine.Low)
}
