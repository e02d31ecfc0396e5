// Package suggest finds what a user probably meant by a name that is not known.
package suggest

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

const (
	maxListed = 12
	// maxWord bounds the quadratic cost of an edit distance.
	maxWord = 256
)

// Hint returns text to append to an error about word: the nearest known name,
// or else the first few known names. It is empty when known is.
func Hint(word string, known []string) string {
	if len(known) == 0 {
		return ""
	}
	if name, ok := Nearest(word, known); ok {
		return fmt.Sprintf(" (did you mean %q?)", name)
	}
	list := strings.Join(known[:min(len(known), maxListed)], ", ")
	if more := len(known) - maxListed; more > 0 {
		list += fmt.Sprintf(" and %d more", more)
	}
	return " (choose from " + list + ")"
}

// Nearest returns the known name that word is a slip of the keyboard away from,
// or else the only one that it abbreviates. Ties go to the earlier name.
func Nearest(word string, known []string) (string, bool) {
	if word == "" || len(word) > maxWord {
		return "", false
	}
	word = fold(word)
	length := utf8.RuneCountInString(word)
	best, bestDistance := "", min((length+1)/3, 3)+1
	var longer []string
	for _, name := range known {
		folded := fold(name)
		if length >= 3 && strings.HasPrefix(folded, word) {
			longer = append(longer, name)
		}
		if gap := utf8.RuneCountInString(folded) - length; max(gap, -gap) >= bestDistance {
			continue
		}
		if d := distance(word, folded); d < bestDistance {
			best, bestDistance = name, d
		}
	}
	if best == "" && len(longer) == 1 {
		best = longer[0]
	}
	return best, best != ""
}

func fold(name string) string {
	return strings.ReplaceAll(strings.ToLower(name), "-", "_")
}

// distance is the edit distance, except that one swap of neighbours counts once.
func distance(a, b string) int {
	d := levenshtein.ComputeDistance(a, b)
	if d != 2 || len(a) != len(b) {
		return d
	}
	i := 0
	for a[i] == b[i] {
		i++
	}
	if i+1 < len(a) && a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:] {
		return 1
	}
	return d
}
