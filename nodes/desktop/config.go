package desktop

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"agentkit/bridges/desktop/virtual"
	"agentkit/dataflow/node"
	"agentkit/internal/schema"
	"agentkit/nodes/internal/screen"
)

const (
	virtualDisplay = "virtual"
	maxApps        = 100

	// A claim is the first, or the second with a display's name.
	sessionClaim, namedClaim = "the session's display", "display "
)

type config struct {
	Display string             `json:"display" format:"display" doc:"virtual for a private one, or an X display such as :0 (default: the session's)"`
	Size    string             `json:"size" doc:"The size of a virtual display (default: 1280x800)"`
	Apps    map[string]command `json:"apps" doc:"What launch may start: a name, and its program and arguments as a list"`
	HaltKey string             `json:"halt_key" doc:"A key that halts the flow from any window, such as Control+Alt+Escape"`
	screen.Config
}

// command is a program and its arguments.
type command []string

// JSONSchema marks it as a program, which a tag on the map that holds it could not.
func (command) JSONSchema() *schema.Schema {
	s := schema.For(reflect.TypeFor[[]string]())
	s.Format = "program"
	return s
}

// declare checks the config, claims the display, and returns the options of a virtual one.
func (c config) declare(d *node.Decl) (o virtual.Options) {
	if err := checkApps(c.Apps); err != nil {
		d.Reject("apps", err)
	}
	if _, err := c.haltChord(); err != nil {
		d.Reject("halt_key", err)
	}
	if c.Display == virtualDisplay {
		var err error
		if o.Width, o.Height, err = parseSize(c.Size); err != nil {
			d.Reject("size", err)
		}
		return o
	}
	if c.Size != "" {
		d.Reject("size", errors.New("only a virtual display takes one: add display: virtual, or leave it out"))
	}
	switch name := localDisplay(c.Display); {
	case c.Display != "" && name == "":
		d.Reject("display", fmt.Errorf("%.100q is neither virtual nor an X display of this machine, such as \":0\"", c.Display))
	case c.ReadOnly: // it cannot get in another's way
	case c.Display == "":
		d.Claim(sessionClaim)
	default:
		d.Claim(namedClaim + name)
	}
	return o
}

// localDisplay returns the one name of a display such as :0 or :0.0, or "" for anything else.
func localDisplay(name string) string {
	parts := regexp.MustCompile(`^:0*(\d{1,5})(\.\d{1,2})?$`).FindStringSubmatch(name)
	if parts == nil {
		return ""
	}
	return ":" + parts[1]
}

// parseSize gives zeros for the default.
func parseSize(text string) (width, height int, err error) {
	if text == "" {
		return 0, 0, nil
	}
	across, down, _ := strings.Cut(text, "x")
	width, widthErr := strconv.Atoi(across)
	height, heightErr := strconv.Atoi(down)
	if widthErr != nil || heightErr != nil || min(width, height) < virtual.MinSide || max(width, height) > virtual.MaxSide {
		return 0, 0, fmt.Errorf("%.100q is not a size such as 1280x800, with each side from %d to %d", text, virtual.MinSide, virtual.MaxSide)
	}
	return width, height, nil
}

func checkApps(apps map[string]command) error {
	if len(apps) > maxApps {
		return fmt.Errorf("it lists %d apps, and the limit is %d", len(apps), maxApps)
	}
	plain := regexp.MustCompile(`^[\pL\pN][\pL\pM\pN ._+-]{0,63}$`)
	for _, name := range slices.Sorted(maps.Keys(apps)) {
		switch c := apps[name]; {
		case !plain.MatchString(name):
			return fmt.Errorf("%.100q is no name for an app: use up to 64 letters, digits, spaces and . _ + -", name)
		case len(c) == 0 || c[0] == "":
			return fmt.Errorf("%s names no program; write %[1]s: [PROGRAM, ARGUMENT, ...]", name)
		case strings.HasPrefix(c[0], "~"):
			return fmt.Errorf("%s: write ${HOME} in place of ~", name)
		case strings.Contains(c[0], " ") && !strings.HasPrefix(c[0], "/") && !strings.HasPrefix(c[0], "."):
			return fmt.Errorf("%s: put a comma between the program and each argument", name)
		case slices.ContainsFunc(c, regexp.MustCompile(`\{\{\s*secret\.`).MatchString):
			return fmt.Errorf("%s: a command takes no secret, since other users can see its arguments; type the secret into the program", name)
		}
	}
	return nil
}

// Overlap says why a claim on the session's display and one on a display by name may be for the
// same, and whether that is certain. session is the name of that display, if it is known.
func Overlap(claim, other, session string) (reason string, certain bool) {
	if other == sessionClaim {
		claim, other = other, claim
	}
	name, named := strings.CutPrefix(other, namedClaim)
	if claim != sessionClaim || !named || session != "" && localDisplay(session) != name {
		return "", false
	}
	return "two nodes would fight over one pointer and keyboard; make one read_only, or give it display: virtual", session != ""
}
