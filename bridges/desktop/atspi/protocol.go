package atspi

import "strings"

const (
	properties = "org.freedesktop.DBus.Properties"
	// prefix starts the name of each of AT-SPI's interfaces.
	prefix       = "org.a11y.atspi."
	registryName = prefix + "Registry"
	rootPath     = "/org/a11y/atspi/accessible/root"
	nullPath     = "/org/a11y/atspi/null"
	cachePath    = "/org/a11y/atspi/cache"

	// These are the kinds of coordinates.
	onScreen = uint32(0)
	inWindow = uint32(1)

	// byLine is a granularity of text.
	byLine = uint32(3)

	relationLabelledBy = 2
)

// Role is one of AT-SPI's roles. Toolkits agree on the numbers, and not on the names.
type Role uint32

// The roles that need more than a name.
const (
	RoleAlert        Role = 2
	RoleColumnHeader Role = 10
	RoleComboBox     Role = 11
	RoleDialog       Role = 16
	RoleFiller       Role = 20
	RoleFrame        Role = 23
	RoleLabel        Role = 29
	RoleList         Role = 31
	RoleListItem     Role = 32
	RoleMenu         Role = 33
	RoleMenuBar      Role = 34
	RoleMenuItem     Role = 35
	RolePageTab      Role = 37
	RolePageTabList  Role = 38
	RolePanel        Role = 39
	RolePassword     Role = 40
	RolePopupMenu    Role = 41
	RoleButton       Role = 43
	RoleScrollBar    Role = 48
	RoleScrollPane   Role = 49
	RoleSeparator    Role = 50
	RoleSpinButton   Role = 52
	RoleSplitPane    Role = 53
	RoleTable        Role = 55
	RoleTableCell    Role = 56
	RoleTerminal     Role = 60
	RoleText         Role = 61
	RoleToggleButton Role = 62
	RoleToolBar      Role = 63
	RoleTree         Role = 65
	RoleTreeTable    Role = 66
	RoleViewport     Role = 68
	RoleWindow       Role = 69
	RoleEntry        Role = 79
	RoleHeading      Role = 83
	RoleLink         Role = 88
	RoleTableRow     Role = 90
	RoleTreeItem     Role = 91
	RoleDocumentWeb  Role = 95
	RoleListBox      Role = 98
)

// States is a set of AT-SPI's states.
type States uint64

// The states that are used.
const (
	Active          States = 1 << 1
	Busy            States = 1 << 3
	Checked         States = 1 << 4
	Defunct         States = 1 << 6
	Editable        States = 1 << 7
	Enabled         States = 1 << 8
	Expandable      States = 1 << 9
	Expanded        States = 1 << 10
	Focusable       States = 1 << 11
	Focused         States = 1 << 12
	Horizontal      States = 1 << 14
	Iconified       States = 1 << 15
	Modal           States = 1 << 16
	MultiLine       States = 1 << 17
	Multiselectable States = 1 << 18
	Pressed         States = 1 << 20
	Selectable      States = 1 << 22
	Selected        States = 1 << 23
	Sensitive       States = 1 << 24
	Showing         States = 1 << 25
	Vertical        States = 1 << 29
	Visible         States = 1 << 30
	Indeterminate   States = 1 << 32
	Required        States = 1 << 33
	InvalidEntry    States = 1 << 36
	IsDefault       States = 1 << 39
	Checkable       States = 1 << 41
	HasPopup        States = 1 << 42
	ReadOnly        States = 1 << 43
)

// Has reports whether any of some states is set.
func (s States) Has(some States) bool { return s&some != 0 }

func statesOf(words []uint32) (s States) {
	for i, word := range words[:min(len(words), 2)] {
		s |= States(word) << (32 * i)
	}
	return s
}

// Interfaces is a set of the interfaces that an object has.
type Interfaces uint16

// The interfaces that are used.
const (
	HasAction Interfaces = 1 << iota
	HasComponent
	HasText
	HasEditableText
	HasValue
	HasSelection
	HasTable
	HasHyperlink
)

// Has reports whether any of some interfaces is there.
func (s Interfaces) Has(some Interfaces) bool { return s&some != 0 }

func interfacesOf(names []string) (s Interfaces) {
	for _, name := range names {
		for i, known := range [...]string{"Action", "Component", "Text", "EditableText", "Value", "Selection", "Table", "Hyperlink"} {
			if strings.TrimPrefix(name, prefix) == known {
				s |= 1 << i
			}
		}
	}
	return s
}
