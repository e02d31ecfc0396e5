// Command models gives small tasks to `agentkit do` with a real model, and prints how
// many it truly carried out, as the Markdown table of docs/models.md.
//
//	go run ./bench/models [-model PROVIDER/NAME | -threads N] [-task led,hot] [-limit 15m]
//
// By default it sets up Ollama and a small model in .cache/models, and serves it on loopback.
// It exits 1 if it could not measure. A failed task is only marked in the table.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

type options struct {
	model   string
	threads int
	limit   time.Duration
}

func main() {
	var o options
	flag.StringVar(&o.model, "model", "", "measure `PROVIDER/NAME`, reached by the provider's usual variables, and start no server")
	flag.IntVar(&o.threads, "threads", 0, "the local server's threads; on a busy machine 1 is fastest (default one for each core)")
	flag.DurationVar(&o.limit, "limit", 15*time.Minute, "the longest that one task may take")
	only := flag.String("task", "", "the `tasks` to run, with commas between them (default all)")
	flag.Parse()
	tasks, err := choose(*only)
	switch {
	case flag.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q; name tasks with -task", flag.Arg(0))
	case o.threads < 0 || o.threads > 0 && o.model != "":
		err = errors.New("-threads takes a number above 0, and does not go with -model")
	case o.limit <= 0:
		err = errors.New("-limit must be above 0")
	}
	if err != nil {
		say("%v", err)
		os.Exit(2)
	}
	if err := run(tasks, o); err != nil {
		say("%v", err)
		os.Exit(1)
	}
}

func say(format string, args ...any) { fmt.Fprintf(os.Stderr, "models: "+format+"\n", args...) }

func choose(list string) ([]task, error) {
	all := allTasks()
	if list == "" {
		return all, nil
	}
	var names []string
	for _, t := range all {
		names = append(names, t.name)
	}
	var chosen []task
	for name := range strings.SplitSeq(list, ",") {
		i := slices.Index(names, name)
		if i < 0 {
			return nil, fmt.Errorf("there is no task %q; the tasks are %s", name, strings.Join(names, ", "))
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

func run(tasks []task, o options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	root, err := output(ctx, nil, "go", "list", "-m", "-f", "{{.Dir}}", "agentkit")
	if err != nil {
		return fmt.Errorf("run this inside AgentKit's source tree: %w", err)
	}
	cache := filepath.Join(root, ".cache", "models")
	l := lab{dir: filepath.Join(cache, "run-"+time.Now().Format("20060102-150405")), env: []string{"AGENTKIT_MODEL=" + o.model}, limit: o.limit}
	if err := l.build(ctx); err != nil {
		return err
	}
	defer os.RemoveAll(l.binary)
	title, serving := o.model, func() bool { return true }
	if o.model == "" {
		s, err := serve(ctx, cache, l.dir, o.threads)
		if err != nil {
			return err
		}
		defer s.stop()
		title, serving, l.env = s.title, s.running, s.env
	}
	say("%s; the logs and journals are in %s", title, l.dir)
	var outcomes []outcome
	for _, t := range tasks {
		result, err := l.try(ctx, t)
		if err == nil && !serving() {
			err = errors.New("the model server ended; see server.log")
		}
		if err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
		say("%s", result.row())
		outcomes = append(outcomes, result)
	}
	_, err = fmt.Printf("%s\n\n%s", title, table(outcomes))
	return err
}
