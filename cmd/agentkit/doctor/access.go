package doctor

import (
	"fmt"
	"path/filepath"
	"strings"
)

// access is whether this process may use a file as its owner does.
type access struct {
	denied bool
	// group would give that right, or is "" if only the owner or root's group has it.
	group string
	// joined means that the user is in that group, but this login is older.
	joined bool
}

// A grant is the udev rule that gives some devices to a group.
type grant struct{ name, group, rule string }

// deviceGrant is the grant for the device nodes that match selects.
func deviceGrant(name, group, match string) grant {
	return grant{name, group, fmt.Sprintf(`%s, GROUP="%s", MODE="0660"`, match, group)}
}

func (g grant) command() string {
	return fmt.Sprintf("echo '%s' | sudo tee /etc/udev/rules.d/99-agentkit-%s.rules && sudo groupadd -f -r %[3]s && sudo usermod -aG %[3]s $USER && sudo reboot",
		g.rule, g.name, g.group)
}

// checkAccess reports the paths that this user cannot use, once for each cause, and
// says whether there were none.
func (m machine) checkAccess(a *Area, g grant, paths ...string) bool {
	var causes []access
	denied := map[access][]string{}
	for _, path := range paths {
		if cause := m.access(filepath.Join(m.root, path)); cause.denied {
			if denied[cause] == nil {
				causes = append(causes, cause)
			}
			denied[cause] = append(denied[cause], path)
		}
	}
	for _, cause := range causes {
		message := "you may not use " + strings.Join(denied[cause], ", ")
		switch {
		case cause.joined:
			a.Fail(message+": you joined the group "+cause.group+" after this login began", "exec su -l $USER")
		case cause.group != "":
			a.Fail(message+": join the group "+cause.group+", then log in again", "sudo usermod -aG "+quote(cause.group)+" $USER")
		default:
			a.Fail(message+": no udev rule gives a group access", g.command())
		}
	}
	return len(causes) == 0
}

// quote makes text one word of a shell command.
func quote(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-"
	if strings.Trim(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
