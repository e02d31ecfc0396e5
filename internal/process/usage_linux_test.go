package process

import (
	"bufio"
	"os"
	"os/exec"
	"testing"
	"time"
)

func TestUsageCoversDescendantsLivingAndEnded(t *testing.T) {
	// One child burns a second of CPU and ends. Another holds 16 MiB, and waits.
	shell := exec.Command("sh", "-c", `(ulimit -t 1; while :; do :; done)
		(held=$(head -c 16777216 /dev/zero | tr '\0' x); echo ready; read -r _); exit 0`)
	keys, _ := shell.StdinPipe()
	printed, _ := shell.StdoutPipe()
	if err := shell.Start(); err != nil {
		t.Fatal(err)
	}
	pid := shell.Process.Pid
	_, err := bufio.NewReader(printed).ReadString('\n')
	found := Measure(pid, os.Getpid())
	_ = keys.Close()
	if waitErr := shell.Wait(); err != nil || waitErr != nil {
		t.Fatal(err, waitErr)
	}
	if its := found[pid]; its.CPU < 900*time.Millisecond || its.CPU > 10*time.Second || its.Memory < 16<<20 || its.Memory > 256<<20 {
		t.Errorf("the shell used %+v", its)
	}
	if own := found[os.Getpid()]; own.Memory <= found[pid].Memory || own.CPU < found[pid].CPU {
		t.Errorf("this process with the shell used %+v, and the shell %+v", own, found[pid])
	}
	if left := Measure(pid, 0); len(left) > 0 {
		t.Errorf("processes that do not exist used %v", left)
	}
}
