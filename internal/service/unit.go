// Package service runs AgentKit under systemd: it writes and installs the unit, and
// tells systemd when the process is ready and that it still answers.
package service

import (
	_ "embed"
	"fmt"
	"path"
	"strconv"
	"strings"
	"text/template"
	"unicode"
	"unicode/utf8"

	"agentkit/internal/home"
)

const (
	// Name is the unit's name.
	Name = "agentkit.service"
	// DefaultUser is the account that is made for the service.
	DefaultUser = "agentkit"
	// EnvironmentFile holds the service's variables, if its owner writes it.
	EnvironmentFile = "/etc/default/agentkit"

	// header starts every unit of this format. A unit without it is someone else's.
	header = "# Written by `agentkit service install`, format 1."
)

//go:embed agentkit.service.tmpl
var unitText string

// Unit says what the service runs. Its paths are absolute, and those of the machine that will run it.
type Unit struct {
	Program string
	// File is the dataflow file, or "" for a daemon.
	File string
	// Flags are given to `run` or `daemon`, apart from --sim.
	Flags []string
	Sim   bool
	User  string
	// Groups give the user its devices. systemd refuses one that does not exist.
	Groups []string
}

// Text returns the unit file.
func (u Unit) Text() (string, error) {
	for _, word := range append([]string{u.Program, u.File}, u.Flags...) {
		if !utf8.ValidString(word) || strings.ContainsFunc(word, unfit) {
			return "", fmt.Errorf("a unit cannot hold %q, which is not plain text; rename it", word)
		}
	}
	if strings.ContainsAny(u.Program, `\"'`) {
		return "", fmt.Errorf("systemd runs no program with a quote or a backslash in its path; move %s to /usr/local/bin", u.Program)
	}
	var where []string
	if u.Sim {
		where = append(where, "--sim")
	}
	verb, dir := "daemon", ""
	if u.File != "" {
		verb, dir, where = "run", path.Dir(u.File), append(where, u.File)
	}
	fields := map[string]string{
		"Header": header, "User": u.User, "Group": home.ServiceGroup, "Groups": strings.Join(u.Groups, " "),
		"Home": string(home.Service), "State": path.Base(string(home.Service)), "Environment": EnvironmentFile,
		"Start": u.command(verb, append(where, u.Flags...)), "Safe": u.command("safe", where), "Reload": u.command("reload", nil), "Dir": "",
		"Stopped": strconv.Itoa(ExitStopped),
	}
	if dir != "" {
		fields["Dir"] = quote(dir)
	}
	var text strings.Builder
	// It is parsed here, and not at start, which every node would pay for.
	err := template.Must(template.New(Name).Parse(unitText)).Execute(&text, fields)
	return text.String(), err
}

// unfit reports the characters that would end a line, or that systemd takes for bad UTF-8.
func unfit(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Noncharacter_Code_Point, r)
}

// command writes a command line. systemd expands $ in arguments, but not in the program's path.
func (u Unit) command(verb string, args []string) string {
	line := quote(u.Program) + " " + verb
	for _, arg := range args {
		line += " " + quote(strings.ReplaceAll(arg, "$", "$$"))
	}
	return line
}

// quote makes text one word of a unit's setting, with no specifier in it.
func quote(text string) string {
	text = strings.NewReplacer("%", "%%", `\`, `\\`, `"`, `\"`).Replace(text)
	if strings.ContainsAny(text, ` \';`) {
		return `"` + text + `"`
	}
	return text
}
