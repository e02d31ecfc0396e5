package lab

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
)

// roleVar tells this program, started again, what it is.
const (
	roleVar    = "AGENTKIT_LAB"
	roleInside = "inside"
	roleClock  = "clock"
)

// A host takes a thread for good, and that must not be the one that /proc/self shows.
func init() { runtime.LockOSThread() }

// Inside reports whether [Enter] started this process. Call it first: in a
// process that a [Host] started for its own use, it does not return.
func Inside() bool {
	if os.Getenv(roleVar) == roleClock {
		fmt.Fprintln(os.Stderr, "lab: a host's clock failed:", serveClock(os.NewFile(3, "execs"), os.Args[1]))
		os.Exit(1)
	}
	return os.Getenv(roleVar) == roleInside
}

// isolated runs args in new namespaces. The shell is their first process, which
// reaps orphans, and whose end kills whatever is left.
func isolated(args ...string) *exec.Cmd {
	cmd := exec.Command("unshare", slices.Concat([]string{
		"--user", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc",
		"sh", "-c", `"$@"; exit $?`, "sh",
	}, args)...)
	cmd.Env = append(os.Environ(), "PATH="+os.Getenv("PATH")+":/usr/sbin:/sbin", roleVar+"="+roleInside)
	return cmd
}

// Check says what is missing, if this machine cannot hold a lab.
func Check() error {
	const probe = `ip link add name near type veth peer name far && ip link add name cable type bridge &&
		tc qdisc add dev near root tbf rate 1mbit burst 1600 limit 1600`
	if output, err := isolated("sh", "-c", probe).CombinedOutput(); err != nil {
		return fmt.Errorf("hosts need unshare, ip and tc (`make test-tools` installs them), user namespaces, and the kernel's veth, bridge and tbf: %w\n%s", err, output)
	}
	return nil
}

// Enter runs this program again inside a lab, with more environment, and returns its exit code.
func Enter(env ...string) (int, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	cmd := isolated(append([]string{self}, os.Args[1:]...)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, env...), os.Stdout, os.Stderr
	err = cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		err = nil
	}
	return cmd.ProcessState.ExitCode(), err
}
