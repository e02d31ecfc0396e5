// Command dora compares AgentKit with dora-rs and with a bare Unix socket, and prints the
// Markdown tables of docs/dora.md. It needs Linux, and runs from anywhere in the module.
//
//	go run ./bench/dora [-write]
//	go run ./bench/dora -quick -language go -measure latency -size 64,4M -profile DIR
//
// It exits 1 if it could not measure. A missed goal is only marked in the table.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// plan says what is measured, and for how long.
type plan struct {
	languages []language
	systems   []system
	measures  []measure
	sends     []send
	// sizes are timed, and floods measure throughput.
	sizes  []int
	floods []flood
	// Each side has so many turns of that length, and its three-node flow so many starts.
	rounds, starts int
	turn           time.Duration
	// No turn counts until a flow has run for warmUp: in its first second, a sender still looks for listeners.
	warmUp time.Duration
	// pool is how many messages dora's shared memory holds at least.
	pool     uint
	profiles string
	write    bool
}

type flood struct{ size, queue int }

func fullPlan() plan {
	return plan{
		languages: []language{compiled, python}, systems: []system{dora, usual, direct, bare},
		measures: []measure{latency, throughput, startup}, sends: []send{copied, borrowed},
		sizes:  []int{8, small, 4 << 10, 40 << 10, 400 << 10, large, 40 << 20},
		floods: []flood{{small, usualQueue}, {small, deepQueue}, {large, usualQueue}},
		rounds: 9, starts: 7, turn: 140 * time.Millisecond, warmUp: 1100 * time.Millisecond,
		pool: usualQueue + 6,
	}
}

func main() {
	p, err := parse(os.Args[1:], os.Stderr)
	if errors.Is(err, flag.ErrHelp) {
		return
	} else if err != nil {
		os.Exit(2)
	}
	if err := run(p); err != nil {
		fmt.Fprintln(os.Stderr, "bench/dora:", err)
		os.Exit(1)
	}
}

// parse explains any error on complaints.
func parse(args []string, complaints io.Writer) (plan, error) {
	p := fullPlan()
	flags := flag.NewFlagSet("bench/dora", flag.ContinueOnError)
	flags.SetOutput(complaints)
	pick(flags, "language", &p.languages)
	pick(flags, "system", &p.systems)
	pick(flags, "measure", &p.measures)
	pick(flags, "send", &p.sends)
	flags.Func("size", "only these `sizes`, from 8 to 64M, such as 64,40K,4M", func(list string) error {
		p.sizes, p.floods = nil, nil
		for word := range strings.SplitSeq(list, ",") {
			size, err := parseSize(word)
			if err != nil {
				return err
			}
			if p.sizes, p.floods = append(p.sizes, size), append(p.floods, flood{size, usualQueue}); size <= small {
				p.floods = append(p.floods, flood{size, deepQueue})
			}
		}
		return nil
	})
	quick := flags.Bool("quick", false, "measure for 3 rounds, for rough figures")
	flags.UintVar(&p.pool, "pool", p.pool, "give dora shared memory for so many `messages`, where its default holds fewer")
	flags.StringVar(&p.profiles, "profile", "", "write CPU profiles of the Go nodes to this `folder`")
	flags.BoolVar(&p.write, "write", false, "put the figures into "+pageFile+" and "+chartFile)
	if err := flags.Parse(args); err != nil {
		return p, err
	}
	if *quick {
		p.rounds, p.starts = 3, 3
	}
	var err error
	switch {
	case flags.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q; -help lists the flags", flags.Arg(0))
	case p.write && flags.NFlag() > 1:
		err = errors.New("-write takes no other flag, since the page shows the whole comparison")
	case p.profiles != "":
		p.profiles, err = filepath.Abs(p.profiles)
	}
	if err != nil {
		_, _ = fmt.Fprintln(complaints, "bench/dora:", err) // there is nowhere else to say it
	}
	return p, err
}

// pick adds a flag that narrows a list.
func pick[T ~string](flags *flag.FlagSet, name string, list *[]T) {
	known := *list
	flags.Func(name, fmt.Sprintf("only some `of` %v, with commas between", known), func(text string) error {
		words := strings.Split(text, ",")
		for _, word := range words {
			if !slices.Contains(known, T(word)) {
				return fmt.Errorf("%q is none of %v", word, known)
			}
		}
		*list = slices.DeleteFunc(slices.Clone(known), func(item T) bool { return !slices.Contains(words, string(item)) })
		return nil
	})
}

// labVar names the scratch folder to this program when it is started again, cut off from the network.
const labVar = "AGENTKIT_BENCH_LAB"

func run(p plan) error {
	if runtime.GOOS != "linux" {
		return errors.New("it needs Linux, for /proc, namespaces and a clock that processes share")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	l, err := newLab(ctx, p, os.Getenv(labVar))
	if err != nil {
		return err
	}
	if l.dir == "" {
		if l.dir, err = os.MkdirTemp("", "agentkit-bench-"); err != nil {
			return err
		}
		defer os.RemoveAll(l.dir)
		if err := l.install(ctx); err != nil {
			return err
		}
		return l.isolate(ctx)
	}
	if err := furnish(); err != nil {
		return fmt.Errorf("set up the namespaces: %w", err)
	}
	r, err := l.compare(ctx, os.Stderr)
	if err != nil {
		return err
	}
	fmt.Print(r.markdown())
	if p.write {
		return r.publish(l.module)
	}
	return nil
}
