package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

var errRunaway = fmt.Errorf("a simulated shell stops at %d commands, or %d MiB of variables", maxCommands, maxVariables>>20)

// confine replaces each of the interpreter's ways to the host, and calls stop at a limit.
func (s *Shell) confine(parent Call, stop context.CancelCauseFunc) []interp.RunnerOption {
	return []interp.RunnerOption{
		func(r *interp.Runner) error { r.Dir = parent.dir; return nil },
		interp.Env(expand.ListEnviron("PATH=/system/bin", "HOME=/", "USER=shell", "SHELL=/bin/sh",
			"TMPDIR=/data/local/tmp", "EXTERNAL_STORAGE=/sdcard", "UID=2000", "EUID=2000", "GID=2000",
			parentVariable+"=1", pidVariable+"="+strconv.Itoa(parent.shellPID))),
		interp.Params(append([]string{"--"}, parent.Argv...)...),
		interp.CallHandler(func(ctx context.Context, argv []string) ([]string, error) {
			if sizeOf(interp.HandlerCtx(ctx).Env, argv) > maxVariables || parent.commands.Add(1) > maxCommands {
				stop(errRunaway) // an error alone ends neither a trap nor the other jobs
				return nil, errRunaway
			}
			return redirectBuiltins(argv)
		}),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc {
			return func(ctx context.Context, argv []string) error {
				h, c := interp.HandlerCtx(ctx), parent
				c.Argv, c.Stdin, c.Stdout, c.Stderr, c.dir = argv, h.Stdin, h.Stdout, h.Stderr, h.Dir
				var status int
				if len(argv) == 2 && argv[0] == meter {
					status, _ = strconv.Atoi(argv[1])
				} else {
					status = s.Exec(ctx, c)
				}
				if status != 0 {
					return interp.ExitStatus(status)
				}
				return nil
			}
		}),
		interp.OpenHandler(func(ctx context.Context, name string, flag int, _ fs.FileMode) (io.ReadWriteCloser, error) {
			return s.Files.open(resolve(interp.HandlerCtx(ctx).Dir, name), flag)
		}),
		interp.StatHandler(func(_ context.Context, name string, _ bool) (fs.FileInfo, error) { return s.Files.Stat(name) }),
		interp.ReadDirHandler2(func(_ context.Context, name string) ([]fs.DirEntry, error) { return s.Files.list(name) }),
		interp.AccessHandler(func(_ context.Context, name string, mode interp.AccessMode) error {
			return s.Files.access(name, fs.FileMode(mode)<<6)
		}),
		interp.ProcSubstHandler(func(context.Context, syntax.ProcOperator) (*interp.ProcSubstFile, error) {
			return nil, errors.New("syntax error: unexpected '('")
		}),
	}
}

// sizeOf estimates the bytes that the variables and a command's words hold.
func sizeOf(variables expand.Environ, argv []string) (size int) {
	add := func(words ...string) {
		for _, word := range words {
			size += len(word) + 16
		}
	}
	add(argv...)
	for _, v := range variables.Each {
		add(v.Str)
		add(v.List...)
		for key, value := range v.Map {
			add(key, value)
		}
	}
	return size
}

// redirectBuiltins turns the builtins that would look at the host's files or processes into programs,
// and sends the code that a builtin is given through [parse].
func redirectBuiltins(argv []string) ([]string, error) {
	for len(argv) > 1 && (argv[0] == "builtin" || argv[0] == "command") {
		if argv[1] == "-v" {
			return append([]string{"which"}, argv[2:]...), nil
		}
		if strings.HasPrefix(argv[1], "-") {
			return nil, fmt.Errorf("%s: %s: unknown option", argv[0], argv[1])
		}
		argv = argv[1:]
	}
	switch argv[0] {
	case "kill":
		if last := argv[len(argv)-1]; strings.HasPrefix(last, "g") || strings.HasPrefix(last, "%") {
			break // one of the interpreter's own jobs
		}
		fallthrough
	case "type", "hash", "source", ".", "alias", "shopt", "enable", "times":
		return append([]string{"/system/bin/" + argv[0]}, argv[1:]...), nil
	case "eval":
		script, err := parse(strings.Join(argv[1:], " "))
		if err != nil {
			return nil, err
		}
		var line strings.Builder
		err = syntax.NewPrinter().Print(&line, script)
		return []string{"eval", line.String()}, err
	case "trap":
		if len(argv) > 1 && argv[1] == "--" {
			argv = argv[1:]
		}
		if len(argv) > 2 && argv[1] != "-" && argv[1] != "" {
			code, err := syntax.Quote(argv[1], syntax.LangBash)
			return append([]string{"trap", "eval " + code}, argv[2:]...), err
		}
		return append([]string{"trap"}, argv[1:]...), nil
	case "pwd":
		return argv[:1], nil
	}
	return argv, nil
}
