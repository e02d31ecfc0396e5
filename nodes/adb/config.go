package adb

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"agentkit/bridges/android/adb"
	"agentkit/bridges/folder"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/screen"
	"agentkit/nodes/internal/size"
)

const (
	// largestFile is what adb's file service can count to.
	largestFile = 4<<30 - 1
	maxSerial   = 255

	// A claim is one of these, perhaps followed by onServer and an address.
	anyPhone, namedPhone, onServer = "the only phone", "phone ", " of the adb server "
)

type config struct {
	Serial  string    `json:"serial" doc:"The phone's serial as 'agentkit devices' lists it, or HOST:PORT for one on Wi-Fi (default: the only phone)"`
	Server  string    `json:"server" doc:"HOST:PORT of the adb server (default: this machine's, which is started if need be)"`
	Local   *bool     `json:"local" format:"unconfined" doc:"Work the phone that the node runs on, through its own shell (default: on Android, unless serial or server is set)"`
	Tree    string    `json:"tree" default:"auto" enum:"auto,portal,uiautomator" doc:"What reads the screen; auto is the Droidrun Portal where it is installed"`
	Apps    allowList `json:"apps" doc:"The only packages that may be seen and worked, such as com.example.* (default: any)"`
	Folder  string    `json:"folder" format:"folder" doc:"Where APKs and pushed files come from, and pulled files and videos go (default: in the node's state folder)"`
	MaxSize string    `json:"max_size" default:"512MiB" doc:"The largest such file"`
	screen.Config
}

// declare checks the config, claims the phone, and returns the folder as far as the config settles it.
func (c config) declare(d *node.Decl) folder.Folder {
	if len(c.Serial) > maxSerial || strings.ContainsFunc(c.Serial, unicode.IsControl) {
		d.Reject("serial", errors.New("it is no serial; `agentkit devices` lists them"))
	}
	if c.Server != "" {
		if _, err := adb.NewServer(adb.Options{Address: c.Server}); err != nil {
			d.Reject("server", err)
		}
	}
	if c.Local != nil && *c.Local && (c.Serial != "" || c.Server != "") {
		d.Reject("local", errors.New("it uses no adb server, so leave out serial and server"))
	}
	if strings.HasPrefix(c.Folder, "~") {
		d.Reject("folder", errors.New("write ${HOME} in place of ~"))
	}
	if err := c.Apps.check(); err != nil {
		d.Reject("apps", err)
	}
	claim := anyPhone
	if c.Serial != "" {
		claim = namedPhone + c.Serial
	}
	if c.Server != "" {
		claim += onServer + c.Server
	}
	d.Claim(claim)
	return folder.Folder{Path: c.Folder, MaxSize: size.Limit(d, c.MaxSize, largestFile)}
}

// Overlap reports whether one claim is for a server's only phone, and the other for one of that server's by name.
func Overlap(claim, other string) bool {
	first, server, _ := strings.Cut(claim, onServer)
	second, otherServer, _ := strings.Cut(other, onServer)
	return server == otherServer &&
		(first == anyPhone && strings.HasPrefix(second, namedPhone) || second == anyPhone && strings.HasPrefix(first, namedPhone))
}

// allowList holds globs of packages. One that is nil allows all.
type allowList []string

func (l allowList) limits() bool { return l != nil }

func (l allowList) check() error {
	if l != nil && len(l) == 0 {
		return errors.New("an empty list allows no app; leave it out to allow all")
	}
	for _, glob := range l {
		if _, err := path.Match(glob, ""); err != nil || !strings.ContainsAny(glob, ".*") && glob != "android" || strings.ContainsAny(glob, "/ ") {
			return fmt.Errorf("%.100q is not a package, such as com.example.app, or a glob, such as com.example.*", glob)
		}
	}
	return nil
}

func (l allowList) has(pkg string) bool {
	return l == nil || pkg != "" && slices.ContainsFunc(l, func(glob string) bool {
		matches, _ := path.Match(glob, pkg) // check has seen to errors
		return matches
	})
}

// require returns the classed error for a package that is not on the list.
func (l allowList) require(pkg string) error {
	if l.has(pkg) {
		return nil
	}
	return node.Errorf(node.Denied, "%.255s is not among this node's apps, which are %s", pkg, strings.Join(l, ", "))
}
