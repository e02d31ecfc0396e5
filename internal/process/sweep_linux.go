package process

import (
	"bytes"
	"os"
	"strconv"
	"syscall"
	"time"
)

// sweepLimit bounds the wait for a process that is stuck in the kernel.
const sweepLimit = 2 * time.Second

// sweep kills, until none is left, every process that is in one of the trees'
// sessions, carries one of their markers, or descends from one that does.
func sweep(marker string, trees map[string]int) {
	deadline := time.Now().Add(sweepLimit)
	for pause := time.Millisecond; time.Now().Before(deadline); pause *= 2 {
		found := members(marker, trees)
		if len(found) == 0 {
			return
		}
		for pid := range found {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		time.Sleep(pause)
	}
}

func members(marker string, trees map[string]int) map[int]bool {
	sessions := map[int]bool{}
	for _, pid := range trees {
		sessions[pid] = pid > 0
	}
	entries, _ := os.ReadDir("/proc")
	found, children := map[int]bool{}, map[int][]int{}
	var unvisited []int
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || pid == os.Getpid() {
			continue
		}
		parent, session, live := readStat(entry.Name())
		if !live {
			continue
		}
		children[parent] = append(children[parent], pid)
		if _, named := trees[readMarker(entry.Name(), marker)]; named || sessions[session] {
			unvisited = append(unvisited, pid)
		}
	}
	for ; len(unvisited) > 0; unvisited = unvisited[1:] {
		if pid := unvisited[0]; !found[pid] {
			found[pid] = true
			unvisited = append(unvisited, children[pid]...)
		}
	}
	return found
}

// statFields returns what follows the name in brackets: state, parent, group, session, ..., threads.
func statFields(pid string) [][]byte {
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	return bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
}

func readStat(pid string) (parent, session int, live bool) {
	fields := statFields(pid)
	if len(fields) < 18 {
		return 0, 0, false
	}
	parent, _ = strconv.Atoi(string(fields[1]))
	session, _ = strconv.Atoi(string(fields[3]))
	// A zombie whose other threads are still ending holds its files, a GPIO line among them.
	dead := string(fields[0]) == "Z" && string(fields[17]) == "1"
	return parent, session, session != 0 && !dead
}

func readMarker(pid, marker string) string {
	environment, _ := os.ReadFile("/proc/" + pid + "/environ")
	for variable := range bytes.SplitSeq(environment, []byte{0}) {
		if name, ok := bytes.CutPrefix(variable, []byte(marker+"=")); ok {
			return string(name)
		}
	}
	return ""
}
