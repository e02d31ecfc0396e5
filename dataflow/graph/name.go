package graph

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxName is the longest name of a flow, a node or a port, in characters.
const maxName = 64

// checkName checks a node's id or a port's name. Both become parts of bus
// subjects, and ids name files.
func checkName(name string) error {
	if err := checkLength(name); err != nil {
		return err
	}
	usable := strings.TrimLeftFunc(strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mn, unicode.Mc) || r == '_' {
			return r
		}
		return '-'
	}, name), func(r rune) bool { return r == '-' || unicode.IsMark(r) })
	if usable == name {
		return nil
	}
	hint := ""
	if usable != "" {
		hint = fmt.Sprintf(" (call it %q)", usable)
	}
	return fmt.Errorf(`a name holds only letters, digits, "_" and "-", and does not start with "-"%s`, hint)
}

func checkLength(name string) error {
	switch length := utf8.RuneCountInString(name); {
	case length == 0:
		return errors.New("the name is empty")
	case length > maxName:
		return fmt.Errorf("the name has %d characters, and the limit is %d", length, maxName)
	}
	return nil
}

func checkFlowName(name string) error {
	if strings.TrimSpace(name) == "" || strings.ContainsFunc(name, unprintable) {
		return errors.New("must be printable text on one line")
	}
	return checkLength(name)
}

// unprintable lets joiners pass, since emoji and several scripts are spelt with them.
func unprintable(r rune) bool { return !unicode.In(r, unicode.Join_Control) && !unicode.IsGraphic(r) }

// defaultName names a flow after its file, or after the folder of a dataflow.yml.
func defaultName(file string) string {
	name := filepath.Base(file)
	folder := filepath.Dir(file)
	if (name == "dataflow.yml" || name == "dataflow.yaml") && filepath.Dir(folder) != folder {
		name = filepath.Base(folder)
	} else if stem := strings.TrimSuffix(name, filepath.Ext(name)); stem != "" {
		name = stem
	}
	return fmt.Sprintf("%.*s", maxName, strings.Map(func(r rune) rune {
		if unprintable(r) {
			return '_'
		}
		return r
	}, name))
}

// foldID maps ids that some file systems cannot tell apart to the same text.
func foldID(id string) string { return norm.NFC.String(strings.ToLower(strings.ToUpper(id))) }

// CheckID says why a node cannot have an id.
func CheckID(id string) error {
	if key := foldID(id); key == "timer" || key == "dora" || key == Core {
		return errors.New("timer, dora and core are reserved for built-in sources: choose another id")
	}
	return checkName(id)
}

// indexIDs checks the ids. A node whose id is refused is still indexed, so that
// the sources which name it add no errors of their own.
func (l *loader) indexIDs() {
	folded := map[string]*draft{}
	for _, d := range l.drafts {
		at, key := d.at("id"), foldID(d.ID)
		first := folded[key]
		switch err := CheckID(d.ID); {
		case d.ID == "":
			if l.anonymous = true; !l.unusable(d, "id") {
				l.errorf(at, "%v", err)
			}
			continue
		case err != nil:
			l.errorf(at, "%v", err)
		case first != nil && first.ID == d.ID:
			l.errorf(at, "already used by the node on line %d", first.Line)
		case first != nil:
			l.errorf(at, "differs only in case or accent encoding from %q on line %d, and ids name files", first.ID, first.Line)
		}
		if first == nil {
			folded[key] = d
		}
		if same := l.byID[d.ID]; same != nil {
			same.shared = true
		} else {
			l.byID[d.ID] = d
		}
	}
}
