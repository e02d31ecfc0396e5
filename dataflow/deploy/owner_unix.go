//go:build unix

package deploy

import (
	"io/fs"
	"os"
	"syscall"
)

// isOursAlone keeps root from running what a service's account could have written.
func isOursAlone(info fs.FileInfo) bool {
	return int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() && info.Mode()&0o022 == 0
}
