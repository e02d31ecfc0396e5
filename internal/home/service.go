package home

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
)

const (
	// Service is the state folder of the installed service.
	Service Home = "/var/lib/agentkit"
	// ServiceGroup is the group whose members may work the service.
	ServiceGroup = "agentkit"
	// SharedMode is the mode of the service's folders. Anyone can see it on [Service]
	// itself, where it marks the service as installed.
	SharedMode = fs.ModeSetgid | 0o770
)

// service is [Service], but for this package's tests.
var service = Service

// ServiceInstalled reports whether this machine has the service, running or not.
func ServiceInstalled() bool { return runtime.GOOS == "linux" && isShared(string(service)) }

func isShared(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.IsDir() && info.Mode()&SharedMode == SharedMode
}

// Chosen reports whether $AGENTKIT_HOME names the state folder. Commands then look
// nowhere else, so that a test or a script cannot reach the service by accident.
func Chosen() bool { return os.Getenv("AGENTKIT_HOME") != "" }

// All returns the state folders that this user's commands are about: the user's own,
// and then the installed service's. It does not check that they may be entered.
func All() ([]Home, error) {
	own, err := Find()
	if Chosen() || !ServiceInstalled() {
		return []Home{own}, err
	}
	// Beside a service, a user who has never run a flow needs no folder, and may be unable to make one.
	if _, missing := os.Stat(string(own)); err != nil || missing != nil || own == service {
		return []Home{service}, nil
	}
	return []Home{own, service}, nil
}

// Target returns the state folder that a command about the flow with this name, or
// any flow for "", talks to: the user's own if it runs there, or else the service's.
// A named flow that only the user's own folder knows is looked for there.
func Target(name string) (Home, error) {
	homes, err := All()
	if err != nil {
		return "", err
	}
	own, last := homes[0], homes[len(homes)-1]
	if own != last {
		_, err := own.Pick(name)
		runs := (err == nil || errors.Is(err, ErrSeveral)) && (name != "" || !own.yieldsTo(last))
		if runs || name != "" && own.Flow(name).known() && !last.Flow(name).known() {
			return own, nil
		}
	}
	return last, last.check()
}

// yieldsTo reports whether only private flows run here, while the other folder runs one.
func (h Home) yieldsTo(other Home) bool {
	here, _ := h.Running() // a folder that cannot be read runs none
	there, _ := other.Running()
	return len(there) > 0 && len(slices.DeleteFunc(here, Flow.Private)) == 0
}

// check says what to do if this user may not look into the folder, where all
// would otherwise seem to have ended. One that does not exist is no error.
func (h Home) check() error {
	dir, err := os.Open(string(h))
	if err == nil {
		_ = dir.Close()
	}
	if !errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return h.explain(err)
}

func (h Home) explain(err error) error {
	if h == service && errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("you may not work the AgentKit service in %s; use sudo, or join its group with `sudo usermod -aG %s $USER` and log in again",
			h, ServiceGroup)
	}
	return fmt.Errorf("%w; run as the user who owns that folder, or set AGENTKIT_HOME", err)
}

func (h Home) notRunning() error {
	if h.DaemonLock().Held() {
		return fmt.Errorf("the daemon in %s runs no flow, and its output says why; on the hub, %w", h, ErrNotRunning)
	}
	if h == service && ServiceInstalled() {
		return fmt.Errorf("the AgentKit service runs no flow (see `systemctl status agentkit`); %w", ErrNotRunning)
	}
	return fmt.Errorf("no flow is running in %s; %w", h, ErrNotRunning)
}
