package graph

import (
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
