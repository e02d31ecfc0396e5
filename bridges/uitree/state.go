package uitree

import "slices"

// These are in the order of the flags.
var (
	stateNames = [...]string{
		"disabled", "readonly", "required", "invalid", "busy", "modal", "multiselectable", "checked", "unchecked",
		"mixed", "expanded", "collapsed", "selected", "filled", "offscreen", "covered", "inline", "ordered", "unread", "partial",
	}
	actionNames = [...]string{"click", "focus", "setValue"}
)

// Names returns the word for each flag that is set.
func (s State) Names() []string { return namesOf(s, stateNames[:]) }

func namesOf[Flags State | Actions](flags Flags, names []string) []string {
	var set []string
	for i := 0; flags>>i != 0 && i < len(names); i++ {
		if flags>>i&1 != 0 {
			set = append(set, names[i])
		}
	}
	return set
}

// flagsOf passes over words that it does not know, which a newer sender may use.
func flagsOf[Flags State | Actions](set, names []string) (flags Flags) {
	for _, name := range set {
		if i := slices.Index(names, name); i >= 0 {
			flags |= 1 << i
		}
	}
	return flags
}
