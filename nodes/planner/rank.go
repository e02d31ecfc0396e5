package planner

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
)

// rank orders tools by how well they fit a query, and gives their scores, which are 0
// with no word in common. A word counts for more in a name or keyword, and the fewer tools have it.
func rank(tools []*tool, query string) ([]*tool, map[*tool]float64) {
	wanted := terms(query)
	weights := make([]map[string]float64, len(tools))
	holders := map[string]int{}
	for i, t := range tools {
		weights[i] = map[string]float64{}
		for _, term := range terms(strings.TrimPrefix(t.Description, skillPreface)) {
			weights[i][term] = 1
		}
		for _, term := range terms(t.Name + " " + strings.Join(t.keywords, " ")) {
			weights[i][term] = 3
		}
		for term := range weights[i] {
			holders[term]++
		}
	}
	scores := map[*tool]float64{}
	for i, t := range tools {
		for _, term := range wanted {
			if weight := weights[i][term]; weight > 0 {
				scores[t] += weight * math.Log(1+float64(len(tools))/float64(holders[term]))
			}
		}
		// A keyword of one character, such as 热, is in no pair.
		for _, keyword := range t.keywords {
			if strings.ContainsFunc(keyword, unspaced) && strings.Contains(query, keyword) {
				scores[t] += 3
			}
		}
	}
	ranked := slices.Clone(tools)
	slices.SortStableFunc(ranked, func(a, b *tool) int { return cmp.Compare(scores[b], scores[a]) })
	return ranked, scores
}

// terms returns the distinct words of a text, and for a script without spaces each pair of neighbours.
func terms(text string) (found []string) {
	text = strings.ToLower(text)
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return unspaced(r) || !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if !isFiller(word) {
			found = append(found, stem(word))
		}
	}
	for _, run := range strings.FieldsFunc(text, func(r rune) bool { return !unspaced(r) }) {
		letters := []rune(run)
		for i := range max(1, len(letters)-1) {
			found = append(found, string(letters[i:min(i+2, len(letters))]))
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func unspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

// stem makes "file", "files", "filed" and "filing" one word.
func stem(word string) string {
	for _, ending := range [...]string{"ing", "ed", "es", "s", "e"} {
		if rest, ok := strings.CutSuffix(word, ending); ok && len(rest) >= 3 {
			return rest
		}
	}
	return word
}

func isFiller(word string) bool {
	switch word {
	case "a", "an", "and", "are", "as", "at", "be", "by", "for", "from", "if", "in", "is", "it", "its", "me", "my",
		"of", "on", "or", "that", "the", "then", "this", "to", "what", "when", "with":
		return true
	}
	return false
}
