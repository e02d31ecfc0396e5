// Command bench measures AgentKit against its performance goals, and prints the
// Markdown table of docs/performance.md. It needs Linux, and runs from anywhere in the module.
//
//	go run ./bench [-quick] [-profile DIR] [-part latency,throughput,memory,idle,scale,step,listing]
//	go run ./bench [-quick] [-alone] -part browser
//	go run ./bench [-quick] [-dumps DIR] -part android
//	go run ./bench [-quick] -part desktop
//	go run ./bench [-quick] [-machines 10,25,50] [-messages N] -part machines,daemon
//
// It exits 1 if it could not measure. A missed goal is only marked in the table.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// effort says how long each part measures.
type effort struct {
	// rounds is how many times each pair has its turn, and turn is how long that lasts.
	rounds int
	turn   time.Duration
	// load and idle are how long memory and idle CPU are watched.
	load, idle time.Duration
	// sizes are the node counts of the scaling test, each started so many times.
	sizes  []int
	starts int
	// steps is how many make one turn of the step test, and stored how many the large journal holds.
	steps, stored int
	browsing      browsing
	// taps is how many make one turn of the tap test, and dumps is a folder of saved Android screens.
	taps  int
	dumps string
	// snapshots is how many warm ones a reader of the desktop takes in one turn.
	snapshots int
	// machines are the counts of daemons on one hub, which is halted and started again so many times.
	machines        []int
	halts, restarts int
	// messages is how many pass through the daemon whose memory is watched.
	messages uint64
}

var (
	full = effort{
		rounds: 15, turn: 400 * time.Millisecond, load: 20 * time.Second, idle: 20 * time.Second,
		sizes: []int{20, 50, 100, 200}, starts: 5, steps: 500, stored: 1_000_000, taps: 20, snapshots: 10,
		browsing: browsing{rounds: 9, repeats: 5, rows: 200, elements: 5000},
		machines: []int{10, 25, machinesGoal}, halts: 9, restarts: 3, messages: leakMessages,
	}
	quick = effort{
		rounds: 5, turn: 200 * time.Millisecond, load: 4 * time.Second, idle: 4 * time.Second,
		sizes: full.sizes, starts: 1, steps: 200, stored: full.stored, taps: 10, snapshots: 5,
		browsing: browsing{rounds: 2, repeats: 3, rows: full.browsing.rows, elements: full.browsing.elements},
		machines: []int{4, 10, 20}, halts: 3, restarts: 1, messages: 1_000_000,
	}
)

// part is one measurement, which yields some rows of the table.
type part struct {
	name    string
	measure func(context.Context, *lab) ([]row, error)
}

var parts = []part{
	{"latency", measureLatency},
	{"throughput", measureThroughput},
	{"memory", measureMemory},
	{"idle", measureIdle},
	{"scale", measureScale},
	{"step", measureStep},
	{"listing", measureListing},
}

// machineParts run only when they are named, since they take long and 4 GiB of memory.
var machineParts = []part{{"machines", measureMachines}, {"daemon", measureDaemon}}

// extraParts run only when they are named, since they need other programs.
var extraParts = []part{{"browser", measureBrowser}, {"android", measureAndroid}, {"desktop", measureDesktop}}

func main() {
	playRole()
	only := flag.String("part", "", "the `parts` to run, of latency, throughput, memory, idle, scale, step, listing, machines, daemon, browser, android and desktop (default all but the last five)")
	short := flag.Bool("quick", false, "measure briefly, for rough figures")
	alone := flag.Bool("alone", false, "measure AgentKit's browser without installing or running its peers")
	dumps := flag.String("dumps", "", "a `folder` of uiautomator dumps, for the android part (default "+sharedDumps+" from the module's root, if that exists)")
	profiles := flag.String("profile", "", "write CPU profiles of the senders and receivers to this `folder`")
	var machines []int
	flag.Func("machines", "three or more rising `counts` of daemons, for the machines part (default 10,25,50)", func(list string) (err error) {
		machines, err = parseCounts(list)
		return err
	})
	messages := flag.Uint64("messages", 0, "how many messages pass in the daemon part (default ten million)")
	flag.Parse()
	chosen, err := choose(*only)
	if err == nil && flag.NArg() > 0 {
		err = fmt.Errorf("unexpected argument %q; name parts with -part", flag.Arg(0))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	amount := full
	if *short {
		amount = quick
	}
	amount.browsing.alone, amount.dumps = *alone, *dumps
	if amount.messages = cmp.Or(*messages, amount.messages); machines != nil {
		amount.machines = machines
	}
	if err := run(chosen, amount, *profiles); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func choose(list string) ([]part, error) {
	if list == "" {
		return parts, nil
	}
	var chosen []part
	known := slices.Concat(parts, machineParts, extraParts)
	for name := range strings.SplitSeq(list, ",") {
		i := slices.IndexFunc(known, func(p part) bool { return p.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no part %q; -help lists them", name)
		}
		chosen = append(chosen, known[i])
	}
	return chosen, nil
}

func parseCounts(list string) (counts []int, err error) {
	last := 1 // a ring needs two
	for word := range strings.SplitSeq(list, ",") {
		count, err := strconv.Atoi(word)
		if err != nil || count <= last {
			return nil, fmt.Errorf("%q is not a number above %d", word, last)
		}
		counts, last = append(counts, count), count
	}
	if len(counts) < 3 {
		return nil, errors.New("it takes three counts to tell a line from a curve")
	}
	return counts, nil
}

func run(chosen []part, amount effort, profiles string) error {
	if runtime.GOOS != "linux" {
		return errors.New("it needs Linux, for /proc and a clock that processes share")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "agentkit-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	l, err := newLab(ctx, dir, amount)
	if err != nil {
		return err
	}
	l.profiles = profiles
	var rows []row
	for _, p := range chosen {
		fmt.Fprintln(os.Stderr, "measuring", p.name)
		measured, err := p.measure(ctx, l)
		if err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		rows = append(rows, measured...)
	}
	_, err = fmt.Print(markdown(rows))
	return err
}
