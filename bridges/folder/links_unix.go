//go:build unix

package folder

import (
	"io/fs"
	"syscall"
)

// mayHaveOtherNames reports whether writing in place could change a file elsewhere.
func mayHaveOtherNames(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return !ok || stat.Nlink > 1
}
