package desktop

import (
	"os"
	"strconv"
	"strings"

	"agentkit/bridges/uitree"
)

func (w *window) gtk3() bool { return w.view != nil && w.view.Toolkit == "gtk" }

func (w *window) qt() bool { return w.view != nil && strings.EqualFold(w.view.Toolkit, "Qt") }

// Executable returns the path of the file that an element's program runs, or "" if that is not known.
// It is the kernel's word for the process on the accessibility bus. Names, titles and X11's process ids are the program's own.
func (s *Screen) Executable(id uitree.ID) string {
	e, err := s.element(id)
	if err != nil || e.object == nil || e.window.view.PID == 0 {
		return ""
	}
	link := "/proc/" + strconv.Itoa(e.window.view.PID) + "/exe"
	path, err := os.Readlink(link)
	if err != nil {
		return ""
	}
	// A sandbox has files of its own, at any path that it likes.
	running, err := os.Stat(link)
	named, namedErr := os.Stat(path)
	if err != nil || namedErr != nil || !os.SameFile(running, named) {
		return ""
	}
	return path
}
