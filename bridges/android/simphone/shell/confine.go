package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"sync/atomic"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

// confine replaces each of the interpreter's ways to the host.
func (s *Shell) confine(parent Call) []interp.RunnerOption {
	var commands atomic.Int64
	return []interp.RunnerOption{
		func(r *interp.Runner) error { r.Dir = parent.dir; return nil },
		interp.Env(expand.ListEnviron("PATH=/system/bin", "HOME=/", "USER=shell", "SHELL=/bin/sh",
			"TMPDIR=/data/local/tmp", "EXTERNAL_STORAGE=/sdcard", pidVariable+"="+strconv.Itoa(parent.shellPID))),
		interp.Params(append([]string{"--"}, parent.Argv...)...),
		interp.CallHandler(func(ctx context.Context, argv []string) ([]string, error) {
			size := 0
			for _, v := range interp.HandlerCtx(ctx).Env.Each {
				size += len(v.Str)
			}
			if size > maxVariables || commands.Add(1) > maxCommands {
				return nil, fmt.Errorf("a simulated shell stops at %d commands, or %d MiB of variables", maxCommands, maxVariables>>20)
			}
			return redirectBuiltins(argv)
		}),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc {
			return func(ctx context.Context, argv []string) error {
				h, c := interp.HandlerCtx(ctx), parent
				c.Argv, c.Stdin, c.Stdout, c.Stderr, c.dir = argv, h.Stdin, h.Stdout, h.Stderr, h.Dir
				if status := s.Exec(ctx, c); status != 0 {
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

// redirectBuiltins turns the builtins that would look at the host's files or processes into programs.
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
	case "type", "hash", "source", ".":
		return append([]string{"/system/bin/" + argv[0]}, argv[1:]...), nil
	case "eval":
		var line strings.Builder
		if script, err := parse(strings.Join(argv[1:], " ")); err == nil && syntax.NewPrinter().Print(&line, script) == nil {
			return []string{"eval", line.String()}, nil
		}
	case "pwd":
		return argv[:1], nil
	}
	return argv, nil
}

// parse reads a line, and rewrites the two expansions that the interpreter would take from the host:
// $$ becomes the simulated shell's process id, and ~NAME stays as it is.
func parse(line string) (*syntax.File, error) {
	script, err := syntax.NewParser(syntax.Variant(syntax.LangMirBSDKorn)).Parse(strings.NewReader(line), "")
	if err != nil {
		return nil, fmt.Errorf("syntax error: %w", err)
	}
	syntax.Walk(script, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.ParamExp:
			if n.Param != nil && n.Param.Value == "$" {
				n.Short, n.Param.Value = false, pidVariable
			}
		case *syntax.Word:
			if len(n.Parts) == 0 {
				break
			}
			if lit, ok := n.Parts[0].(*syntax.Lit); ok && len(lit.Value) > 1 && lit.Value[0] == '~' && lit.Value[1] != '/' {
				lit.Value = lit.Value[1:]
				n.Parts = append([]syntax.WordPart{&syntax.SglQuoted{Value: "~"}}, n.Parts...)
			}
		}
		return true
	})
	return script, nil
}
