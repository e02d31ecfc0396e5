package service

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"agentkit/internal/home"
)

const (
	// UnitFile is where the unit is installed.
	UnitFile = "/etc/systemd/system/" + Name
	// enabledLink is what `systemctl enable` makes of the unit's WantedBy.
	enabledLink = "/etc/systemd/system/multi-user.target.wants/" + Name
)

// Account is who the service runs as.
type Account struct {
	UID, GID int
	Groups   []int
}

// Home returns the service's state folder.
func (s System) Home() home.Home { return home.Home(s.Path(string(home.Service))) }

// CheckUser refuses a user that the service cannot run as.
func (s System) CheckUser(name string) error {
	switch uid, exists := s.id("/etc/passwd", name); {
	case !exists && name != DefaultUser || !plainName(name):
		return fmt.Errorf("there is no user %q in %s", name, s.Path("/etc/passwd"))
	case exists && uid == 0:
		return errors.New("the service does not run as root; `agentkit doctor` prints the rules that give devices to a group")
	}
	return nil
}

func plainName(name string) bool { return regexp.MustCompile(`^\w[\w.-]*$`).MatchString(name) }

// installed reports whether the unit is there, and refuses one that is not ours to replace.
func (s System) installed() (bool, error) {
	text, err := os.ReadFile(s.Path(UnitFile))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err == nil && !strings.HasPrefix(string(text), header+"\n"):
		err = fmt.Errorf("%s is masked, or was written by hand or by a later release; remove it first if it is to go", s.Path(UnitFile))
	}
	return true, err
}

// AddAccount makes the service's group and, for the [DefaultUser], its user. It lets members work the service.
func (s System) AddAccount(ctx context.Context, unit Unit, members ...string) (account Account, err error) {
	if _, err := s.installed(); err != nil {
		return Account{}, err
	}
	wanted := "g " + home.ServiceGroup + " -\n"
	if unit.User == DefaultUser {
		wanted += fmt.Sprintf("u %s - AgentKit %s\n", DefaultUser, home.Service)
	}
	for _, member := range members {
		wanted += fmt.Sprintf("m %s %s\n", member, home.ServiceGroup)
	}
	if err := os.MkdirAll(s.Path("/etc"), 0o755); err != nil {
		return Account{}, err
	}
	args := []string{"-"}
	if s != Live {
		args = []string{"--root", string(s), "-"}
	}
	if err := run(ctx, wanted, "systemd-sysusers", args...); err != nil {
		return Account{}, err
	}
	var isUser, isGroup bool
	account.UID, isUser = s.id("/etc/passwd", unit.User)
	if account.GID, isGroup = s.id("/etc/group", home.ServiceGroup); !isUser || !isGroup {
		return Account{}, fmt.Errorf("the user %s and the group %s must be local, in %s", unit.User, home.ServiceGroup, s.Path("/etc"))
	}
	account.Groups = s.gids(unit.Groups)
	return account, nil
}

func (s System) gids(groups []string) (gids []int) {
	for _, name := range groups {
		if gid, exists := s.id("/etc/group", name); exists {
			gids = append(gids, gid)
		}
	}
	return gids
}

// Prepare makes the state folder, and calls fill, which may write in it. If that
// fails, a machine that had no service is not left looking as if it had one.
func (s System) Prepare(account Account, fill func() error) error {
	dir := string(s.Home())
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	// One that exists keeps its owner: systemd hands over all in it only if it finds the folder another's.
	err := os.Mkdir(dir, 0o700)
	if errors.Is(err, fs.ErrExist) {
		err = nil
	} else if err == nil && os.Geteuid() == 0 {
		err = os.Chown(dir, account.UID, account.GID)
	}
	if err == nil {
		err = os.Chmod(dir, home.SharedMode)
	}
	if err == nil {
		err = fill()
	}
	if installed, _ := s.installed(); err != nil && !installed {
		err = errors.Join(err, s.closeHome())
	}
	return err
}

// closeHome takes away the mode that marks the service as installed.
func (s System) closeHome() error {
	if err := os.Chmod(string(s.Home()), 0o700); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Install writes the unit and enables it. On a booted system it starts the service, and returns once that is ready.
func (s System) Install(ctx context.Context, text string) error {
	// The old unit stops first, so that it is the old flow's actuators that are made safe.
	if _, err := s.stop(ctx); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(s.Path(enabledLink)), 0o755); err != nil {
		return err
	}
	if err := home.WriteFile(s.Path(UnitFile), []byte(text)); err != nil {
		return err
	}
	if err := errors.Join(os.Chmod(s.Path(UnitFile), 0o644), home.Remove(s.Path(enabledLink))); err != nil {
		return err
	}
	if err := os.Symlink(UnitFile, s.Path(enabledLink)); err != nil {
		return err
	}
	if err := s.systemctl(ctx, "daemon-reload"); err != nil {
		return err
	}
	if s.systemctl(ctx, "start", Name) != nil {
		said, _ := exec.CommandContext(ctx, "journalctl", "--unit", Name, "--lines", "15", "--output", "cat", "--no-pager").Output()
		return fmt.Errorf("the service is installed, but did not start; systemd keeps trying until `agentkit service uninstall`. The end of `journalctl -u agentkit`:\n%s",
			strings.TrimSpace(string(said)))
	}
	return nil
}

// Uninstall stops the service and removes its unit. The state and the account stay.
func (s System) Uninstall(ctx context.Context) (wasInstalled bool, err error) {
	if wasInstalled, err = s.stop(ctx); err != nil {
		return false, err
	}
	if err := errors.Join(home.Remove(s.Path(enabledLink)), home.Remove(s.Path(UnitFile)), s.closeHome()); err != nil {
		return false, err
	}
	return wasInstalled, s.systemctl(ctx, "daemon-reload")
}

func (s System) stop(ctx context.Context) (installed bool, err error) {
	if installed, err = s.installed(); installed && err == nil {
		err = s.systemctl(ctx, "stop", Name)
	}
	return installed, err
}

// systemctl does nothing where systemd is not running.
func (s System) systemctl(ctx context.Context, args ...string) error {
	if !s.Booted() {
		return nil
	}
	return run(ctx, "", "systemctl", args...)
}
