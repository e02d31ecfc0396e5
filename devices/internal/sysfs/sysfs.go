// Package sysfs finds and reads the files in which the Linux kernel shows its devices.
package sysfs

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
)

// Optional reads a file that a driver need not provide.
func Optional(path string) string {
	text, _ := Read(path)
	return text
}

// Entries lists the names in dir that match pattern, with temp2 before temp10.
// A folder that cannot be read has none.
func Entries(dir, pattern string) []string {
	all, _ := os.ReadDir(dir)
	var names []string
	for _, entry := range all {
		if ok, _ := filepath.Match(pattern, entry.Name()); ok {
			names = append(names, entry.Name())
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	return names
}
