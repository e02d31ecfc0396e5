package shell

import (
	"bufio"
	"context"
	"regexp"
	"strings"
	"time"
)

// Program runs until it is done or ctx ends, and returns its exit status.
type Program func(ctx context.Context, c *Call) int

// Tool returns one of toybox's tools, or nil.
func (s *Shell) Tool(name string) Program {
	switch name {
	case "sh":
		return s.sh
	case "kill", "killall", "pkill":
		return s.kill
	case "sleep":
		return sleep
	case "grep":
		return grep
	case "id":
		return func(_ context.Context, c *Call) int {
			return c.Say("uid=2000(shell) gid=2000(shell) groups=2000(shell) context=u:r:shell:s0")
		}
	case "cat":
		return eachFile("", s.cat)
	case "ls":
		return eachFile("1d", s.ls)
	case "rm":
		return eachFile("rf", s.rm)
	case "mkdir":
		return eachFile("p", s.mkdir)
	case "touch":
		return eachFile("", func(c *Call, _, name string) error {
			return s.Files.change(c.Path(name), func(*entry) error { return nil })
		})
	case "mv", "cp":
		return s.copy
	case "chmod":
		return s.chmod
	}
	return nil
}

// NotFound fails as the shell does for a program that it cannot run.
func (s *Shell) NotFound(c *Call) int {
	if _, err := s.Files.Stat(c.Path(c.Argv[0])); err == nil && strings.Contains(c.Argv[0], "/") {
		return c.Fail(126, "%s: %s: not executable: the simulated phone runs no files", self, c.Argv[0])
	}
	return c.Fail(127, "%s: %s: inaccessible or not found", self, c.Argv[0])
}

func (s *Shell) sh(ctx context.Context, c *Call) int {
	if len(c.Argv) < 3 || c.Argv[1] != "-c" {
		return c.Fail(1, "sh: only -c is simulated")
	}
	child := *c
	child.Argv = c.Argv[min(4, len(c.Argv)):]
	return s.Run(ctx, c.Argv[2], child)
}

func sleep(ctx context.Context, c *Call) int {
	d, err := time.ParseDuration(strings.Join(c.Argv[1:], " ") + "s")
	if err != nil {
		return c.Fail(1, "sleep: Needs 1 argument, a number of seconds")
	}
	select {
	case <-time.After(d):
		return 0
	case <-ctx.Done():
		return killed(ctx)
	}
}

// options splits off the leading one-letter options, and reports those that are not known.
func options(c *Call, known string) (flags string, operands []string, ok bool) {
	for operands = c.Argv[1:]; len(operands) > 0 && len(operands[0]) > 1 && operands[0][0] == '-'; operands = operands[1:] {
		if operands[0] == "--" {
			return flags, operands[1:], true
		}
		if flags += operands[0][1:]; strings.Trim(flags, known) != "" {
			c.Fail(1, "%s: Unknown option '%s'", c.Name(), operands[0][1:])
			return "", nil, false
		}
	}
	return flags, operands, true
}

// grep filters its input. Without -E, a pattern is plain text but for . * ^ $ and brackets.
func grep(_ context.Context, c *Call) int {
	flags, operands, ok := options(c, "EFivq")
	if !ok || len(operands) != 1 {
		return c.Fail(2, "grep: only one pattern, over standard input, is simulated")
	}
	pattern := operands[0]
	if strings.Contains(flags, "F") {
		pattern = regexp.QuoteMeta(pattern)
	} else if !strings.Contains(flags, "E") {
		pattern = strings.NewReplacer(`\|`, `|`, `|`, `\|`, `(`, `\(`, `)`, `\)`, `{`, `\{`, `+`, `\+`, `?`, `\?`).Replace(pattern)
	}
	if strings.Contains(flags, "i") {
		pattern = "(?i)" + pattern
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return c.Fail(2, "grep: bad regex '%s'", operands[0])
	}
	status, lines := 1, bufio.NewScanner(c.Stdin)
	for lines.Buffer(nil, 4<<20); lines.Scan(); {
		if re.Match(lines.Bytes()) != strings.Contains(flags, "v") {
			if status = 0; !strings.Contains(flags, "q") {
				c.Say("%s", lines.Bytes())
			}
		}
	}
	return status
}
