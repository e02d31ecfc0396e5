package shell

import (
	"context"
	"io"
	"io/fs"
	"path"
	"strconv"
	"strings"
)

// eachFile makes a tool that does one thing to each of its operands.
func eachFile(known string, do func(c *Call, flags, name string) error) Program {
	return func(_ context.Context, c *Call) (status int) {
		flags, names, ok := options(c, known)
		switch {
		case !ok:
			return 1
		case len(names) > 0:
		case c.Name() == "ls":
			names = []string{"."}
		case c.Name() == "cat":
			_, _ = io.Copy(c.Stdout, c.Stdin)
		default:
			return c.Fail(1, "%s: Needs 1 argument", c.Name())
		}
		for _, name := range names {
			if err := do(c, flags, name); err != nil {
				status = c.Fail(1, "%s: %s: %v", c.Name(), name, err)
			}
		}
		return status
	}
}

func (s *Shell) cat(c *Call, _, name string) error {
	data, err := s.Files.Read(c.Path(name))
	if err == nil {
		_, err = c.Stdout.Write(data)
	}
	return err
}

func (s *Shell) ls(c *Call, flags, name string) error {
	switch info, err := s.Files.Stat(c.Path(name)); {
	case err != nil:
		return err
	case !info.IsDir() && strings.HasSuffix(name, "/"):
		return errNotDir
	case !info.IsDir(), strings.Contains(flags, "d"):
		c.Say("%s", name)
		return nil
	}
	entries, err := s.Files.list(c.Path(name))
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), ".") {
			c.Say("%s", e.Name())
		}
	}
	return err
}

func (s *Shell) rm(c *Call, flags, name string) error {
	name = c.Path(name)
	switch info, err := s.Files.Stat(name); {
	case err != nil && strings.Contains(flags, "f"):
		return nil
	case err != nil:
		return err
	case info.IsDir() && !strings.Contains(flags, "r"):
		return errIsDir
	}
	return s.Files.remove(name)
}

func (s *Shell) mkdir(c *Call, flags, name string) error {
	name = c.Path(name)
	if _, err := s.Files.Stat(name); err == nil && flags == "" {
		return errExists
	}
	if _, err := s.Files.Stat(path.Dir(name)); err != nil && flags == "" {
		return err
	}
	return s.Files.MakeDir(name)
}

// copy is cp and mv, of one file.
func (s *Shell) copy(_ context.Context, c *Call) int {
	_, names, ok := options(c, "f")
	if !ok || len(names) != 2 {
		return c.Fail(1, "%s: Needs 2 arguments", c.Name())
	}
	from, to := c.Path(names[0]), c.Path(names[1])
	if info, err := s.Files.Stat(to); err == nil && info.IsDir() {
		to = path.Join(to, path.Base(from))
	}
	info, err := s.Files.Stat(from)
	if err == nil && info.IsDir() {
		err = errIsDir
	}
	if err == nil {
		err = s.Files.Write(to, info.Mode(), info.(entry).data)
	}
	if err == nil && c.Name() == "mv" && from != to {
		err = s.Files.remove(from)
	}
	if err != nil {
		return c.Fail(1, "%s: %s: %v", c.Name(), names[0], err)
	}
	return 0
}

func (s *Shell) chmod(_ context.Context, c *Call) int {
	if len(c.Argv) != 3 {
		return c.Fail(1, "chmod: Needs 2 arguments")
	}
	mode, err := strconv.ParseUint(c.Argv[1], 8, 9)
	if err != nil {
		return c.Fail(1, "chmod: bad mode '%s'", c.Argv[1])
	}
	name := c.Path(c.Argv[2])
	if _, err = s.Files.Stat(name); err == nil {
		err = s.Files.change(name, func(e *entry) error { e.mode = e.mode.Type() | fs.FileMode(mode); return nil })
	}
	if err != nil {
		return c.Fail(1, "chmod: %s: %v", c.Argv[2], err)
	}
	return 0
}
