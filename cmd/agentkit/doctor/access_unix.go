//go:build unix

package doctor

import (
	"os"
	"os/user"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// accessTo asks the kernel without opening the file, which would reset an Arduino.
func accessTo(path string) access {
	var file unix.Stat_t
	if unix.Stat(path, &file) != nil {
		return access{} // unplugged since it was listed
	}
	// A PWM chip's export can only be written.
	mode := uint32(file.Mode) //nolint:unconvert // it has 16 bits on macOS
	wanted := mode>>6&unix.R_OK | unix.W_OK
	if unix.Access(path, wanted) == nil {
		return access{}
	}
	id := strconv.Itoa(int(file.Gid))
	group, err := user.LookupGroupId(id)
	if err != nil || file.Gid == 0 || mode>>3&wanted != wanted {
		return access{denied: true}
	}
	var joined []string
	if me, err := user.LookupId(strconv.Itoa(os.Getuid())); err == nil {
		joined, _ = me.GroupIds() // without them, the advice is to join
	}
	return access{denied: true, group: group.Name, joined: slices.Contains(joined, id)}
}
