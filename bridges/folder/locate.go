package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const maxLinks = 40

// locate returns where the folder really is, and the path below it that name
// leads to, with no link left in either.
func (f Folder) locate(name string) (dir, below string, err error) {
	if name == "" || strings.ContainsRune(name, 0) || os.IsPathSeparator(name[len(name)-1]) {
		return "", "", ErrNotFile
	}
	if !filepath.IsLocal(name) {
		return "", "", ErrOutside
	}
	if dir, err = filepath.Abs(f.Path); err != nil {
		return "", "", err
	}
	if dir, err = resolve(dir, maxLinks); err != nil {
		return "", "", err
	}
	target, err := resolve(filepath.Join(dir, name), maxLinks)
	if err != nil {
		return "", "", err
	}
	if below, err = filepath.Rel(dir, target); err != nil || !filepath.IsLocal(below) {
		return "", "", ErrOutside
	}
	for _, protected := range withLinks(f.Protected) {
		if resolved, err := resolve(protected, maxLinks); err == nil && within(target, resolved) {
			return "", "", ErrProtected
		}
	}
	return dir, below, nil
}

// resolve is [filepath.EvalSymlinks] for a path whose end need not exist.
func resolve(path string, links int) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return resolved, err
	}
	parent, err := resolve(filepath.Dir(path), links)
	if err != nil {
		return "", err
	}
	path = filepath.Join(parent, filepath.Base(path))
	target, err := os.Readlink(path)
	switch {
	case err != nil:
		return path, nil
	case links == 0:
		return "", fmt.Errorf("%w: its links do not end", ErrNotFile)
	case !filepath.IsAbs(target):
		target = filepath.Join(parent, target)
	}
	return resolve(target, links-1)
}

// withLinks adds the links that lie in the folders among paths, since what a link
// leads to is read as a part of its folder.
func withLinks(paths []string) (all []string) {
	for _, path := range paths {
		all = append(all, path)
		entries, _ := os.ReadDir(path) // a file, or a folder yet to be made, holds none
		for _, entry := range entries {
			if entry.Type()&fs.ModeSymlink != 0 {
				all = append(all, filepath.Join(path, entry.Name()))
			}
		}
	}
	return all
}

func within(path, outer string) bool {
	for !same(path, outer) {
		if filepath.Dir(path) == path {
			return false
		}
		path = filepath.Dir(path)
	}
	return true
}

// same compares what exists by identity, which sees through mounts. It compares
// the rest by name, as loosely as any file system does.
func same(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil || errB == nil || filepath.Dir(a) == a {
		return errA == nil && errB == nil && os.SameFile(infoA, infoB)
	}
	name := func(path string) string { return strings.TrimRight(filepath.Base(path), ". ") }
	return strings.EqualFold(name(a), name(b)) && same(filepath.Dir(a), filepath.Dir(b))
}
