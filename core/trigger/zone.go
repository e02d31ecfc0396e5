package trigger

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"
	_ "time/tzdata" // Small boards often have no zoneinfo folder.

	"agentkit/internal/suggest"
)

// loadZone returns the named zone, or the machine's if there is no name.
func loadZone(name string) (*time.Location, error) {
	if name == "" {
		return time.Local, nil
	}
	if zone, err := time.LoadLocation(name); err == nil {
		return zone, nil
	}
	if near, ok := nearestZone(name); ok {
		return nil, fmt.Errorf("unknown time zone %q (did you mean %q?)", name, near)
	}
	return nil, fmt.Errorf("unknown time zone %q: write an IANA name, such as Europe/Berlin, Asia/Shanghai or UTC", name)
}

// nearestZone tries the name as a city in each area, and then as a misspelling of a
// zone that the machine has. The embedded zones cannot be listed.
func nearestZone(name string) (string, bool) {
	words := strings.Fields(strings.ToLower(strings.ReplaceAll(path.Base(name), "_", " ")))
	for i, word := range words {
		words[i] = strings.ToUpper(word[:1]) + word[1:]
	}
	guesses := []string{strings.ToUpper(name)}
	var known []string
	for _, area := range []string{"Africa", "America", "Asia", "Atlantic", "Australia", "Europe", "Indian", "Pacific"} {
		guesses = append(guesses, area+"/"+strings.Join(words, "_"))
		names, _ := fs.Glob(os.DirFS("/usr/share/zoneinfo"), area+"/*") // Only a bad pattern fails.
		known = append(known, names...)
	}
	for _, guess := range guesses {
		if _, err := time.LoadLocation(guess); err == nil {
			return guess, true
		}
	}
	return suggest.Nearest(name, known)
}
