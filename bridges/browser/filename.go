package browser

import (
	"path"
	"strings"
	"unicode"
)

const (
	// These leave room for a number within the 255 bytes of a file's name.
	maxStem      = 180
	maxExtension = 20
)

// safeName turns a name that a page or caller chose into that of a plain, visible file on any system.
func safeName(name string) string {
	name = strings.Map(func(r rune) rune {
		// What is not graphic includes the marks that make "exe.txt" read backwards.
		if !unicode.IsGraphic(r) || strings.ContainsRune(`/\:*?"<>|`, r) {
			return '_'
		}
		return r
	}, name)
	name = strings.TrimRight(strings.TrimLeft(name, ".- "), ". ")
	extension := path.Ext(name)
	if len(extension) > maxExtension {
		extension = ""
	}
	stem := strings.TrimSuffix(name, extension)
	if len(stem) > maxStem {
		stem = strings.TrimRight(strings.ToValidUTF8(stem[:maxStem], ""), ". ")
	}
	if stem == "" {
		stem = "download"
	}
	device, _, _ := strings.Cut(strings.ToUpper(stem), ".")
	switch strings.TrimRight(device, " 0123456789¹²³") {
	case "CON", "PRN", "AUX", "NUL", "COM", "LPT", "CONIN$", "CONOUT$": // Windows takes these for devices.
		stem = "_" + stem
	}
	return stem + extension
}
