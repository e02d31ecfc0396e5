package process

import (
	"bufio"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// startTree runs a script, and returns its id and that of the descendant which prints its own.
func startTree(t *testing.T, family *Family, name, script string) (leader, descendant int) {
	t.Helper()
	read, write, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer read.Close()
	spec := Spec{Args: Shell(strings.ReplaceAll(script, "SLEEPER", `/bin/sh -c 'echo $$; exec sleep 600'`))}
	cmd, err := family.Start(name, spec, nil, write, nil)
	_ = write.Close()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		family.Kill(map[string]int{name: cmd.Process.Pid})
		_ = cmd.Wait()
	})
	line, _ := bufio.NewReader(read).ReadString('\n')
	if descendant, err = strconv.Atoi(strings.TrimSpace(line)); err != nil {
		t.Fatal(err)
	}
	return cmd.Process.Pid, descendant
}

// running, unlike Alive, is false for a process that has ended and is not yet reaped.
func running(pid int) bool {
	_, _, live := readStat(strconv.Itoa(pid))
	return live
}

func TestKillFindsEveryDescendant(t *testing.T) {
	for name, script := range map[string]string{
		"an orphan":                      `SLEEPER &`,
		"an orphan in its own session":   `setsid SLEEPER &`,
		"an orphan with no environment":  `env -i SLEEPER &`,
		"a child with neither":           `env -i setsid SLEEPER & wait`,
		"a child that ignores SIGTERM":   `trap '' TERM; SLEEPER & wait`,
		"a child of a parent that forks": `SLEEPER & while :; do setsid sleep 600 & sleep 0.01; done`,
	} {
		t.Run(name, func(t *testing.T) {
			family := NewFamily()
			leader, descendant := startTree(t, family, "a", script)
			family.Kill(map[string]int{"a": leader})
			if left := members(family.Marker, map[string]int{"a": leader}); running(descendant) || len(left) > 0 {
				t.Errorf("descendant running: %v; others: %v", running(descendant), left)
			}
		})
	}
}

func TestKillTakesOnlyTheNamedTree(t *testing.T) {
	family := NewFamily()
	_, frozen := startTree(t, family, "a", `SLEEPER`)
	_, sibling := startTree(t, family, "ab", `SLEEPER`)
	_, stranger := startTree(t, NewFamily(), "a", `SLEEPER`)
	if err := syscall.Kill(frozen, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	family.Kill(map[string]int{"a": 0})
	if running(frozen) || !running(sibling) || !running(stranger) {
		t.Errorf("running: the tree %v, its sibling %v, another family's %v", running(frozen), running(sibling), running(stranger))
	}
}
