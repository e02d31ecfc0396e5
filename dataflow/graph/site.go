package graph

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Site is what the owner of a machine lets a hub's nodes use there. Its paths are absolute.
type Site struct {
	// Programs is the only folder that programs and libraries may come from. With "" none may run.
	Programs string
	// Dir is the nodes' working folder, and the only one in which they may keep files.
	// It may be inside State, and must hold nothing else.
	Dir string
	// State is the state folder.
	State   string
	Overlap Overlap
}

// Protected returns the paths that no action may read or write.
func (s Site) Protected() (paths []string) {
	if s.Programs != "" {
		paths = append(paths, s.Programs)
	}
	if s.State == "" {
		return paths
	}
	if !below(s.State, s.Dir) {
		return append(paths, s.State)
	}
	entries, _ := os.ReadDir(s.State) // a folder that cannot be listed is still out of the nodes' own
	for _, entry := range entries {
		if path := filepath.Join(s.State, entry.Name()); !below(path, s.Dir) {
			paths = append(paths, path)
		}
	}
	return paths
}

// below reports whether a path is a folder or lies in it, going by their text alone.
func below(folder, path string) bool {
	rel, err := filepath.Rel(folder, path)
	return folder != "" && err == nil && filepath.IsLocal(rel)
}

// program returns the whole path of a program, a library or a venv that a node names.
// The name must lie in the folder, and so must what it leads to.
func (s Site) program(name string) (string, error) {
	if s.Programs == "" {
		return "", fmt.Errorf("%.200q may not run: this machine's owner allows no programs, and can with `agentkit daemon --programs DIR`", name)
	}
	path, folder := resolve(s.Programs, name), followed(s.Programs)
	if !below(s.Programs, path) && !below(folder, path) {
		return "", fmt.Errorf("%.200q is outside %q, the only folder whose programs may run here: put it there, and name it from there", name, s.Programs)
	}
	target, err := filepath.EvalSymlinks(path)
	state := followed(s.State)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("there is no %.200q in %q, the only folder whose programs may run here: put it there", name, s.Programs)
	case err != nil:
		return "", fmt.Errorf("cannot reach %.200q: %w", name, err)
	case !below(folder, target):
		return "", fmt.Errorf("%.200q is a link that leads out of %q: put the program itself there, or a script that starts it", name, s.Programs)
	case below(followed(s.Dir), target), below(state, target) && below(folder, state):
		return "", fmt.Errorf("%.200q lies where nodes write, so it may not run: keep programs in a folder of their own", name)
	}
	return path, nil
}

// checkFolder says why nodes may not keep files in the folder at an absolute path. No node can
// make a link, so one that leads from Dir to another disk is the owner's, and is followed.
func (s Site) checkFolder(path string) error {
	target := followed(path)
	switch {
	case !below(s.Dir, path):
		return fmt.Errorf("%.200q is outside %q, the only folder where nodes may keep files here: give a path relative to it", path, s.Dir)
	case target == "":
		return fmt.Errorf("%.200q cannot be reached: check the links and permissions on the way to it", path)
	case below(followed(s.Programs), target):
		return fmt.Errorf("%.200q leads into the folder of programs, where no node may write", path)
	case below(followed(s.State), target) && !below(followed(s.Dir), target):
		return fmt.Errorf("%.200q leads into the state folder, where no node may write", path)
	}
	return nil
}

// profile returns the place of a folder whose content decides what a program does,
// as a browser's profile does. It is where no node's actions can write.
func (s Site) profile(name string) (string, error) {
	if s.State == "" || !filepath.IsLocal(name) || filepath.Clean(name) == "." {
		return "", fmt.Errorf("%.200q is not a plain name, such as work: this machine chooses where the folder is", name)
	}
	return filepath.Join(s.State, "profiles", name), nil
}

// followed resolves the links in a path whose end need not exist. It returns "" if it cannot.
func followed(path string) string {
	if path == "" {
		return ""
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return ""
	}
	if parent := followed(filepath.Dir(path)); parent != "" {
		return filepath.Join(parent, filepath.Base(path))
	}
	return ""
}
