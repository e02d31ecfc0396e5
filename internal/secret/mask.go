package secret

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"agentkit/internal/value"
)

// minFragment is the shortest piece of a secret that is masked by itself.
// Shorter ones would match ordinary text.
const minFragment = 8

// Mask replaces each secret in text, also in the usual encodings, with its name.
func (s *Store) Mask(text string) string {
	if masker := s.masker.Load(); masker != nil {
		return masker.Replace(text)
	}
	return text
}

// MaskJSON masks the strings, keys and numbers of a JSON value, which stays valid.
func (s *Store) MaskJSON(text json.RawMessage) json.RawMessage {
	if s.masker.Load() == nil || len(text) == 0 {
		return text
	}
	tree, err := value.FromJSON(text).View()
	if err != nil {
		tree = string(text)
	}
	changed := err != nil
	masked := mapLeaves(tree, func(leaf any) any {
		plain, isText := leaf.(string)
		if _, isWhole := leaf.(int); isWhole {
			plain = fmt.Sprint(leaf)
		}
		// A number is masked only where it is the whole secret, as a PIN may be.
		if hidden := s.Mask(plain); hidden != plain && (isText || s.isSecret(plain)) {
			changed = true
			return hidden
		}
		return leaf
	}, true)
	if !changed {
		return text
	}
	v, _ := value.Of(masked) // it came from JSON
	return v.Data
}

// MaskTree returns a copy of a JSON-like tree with its text masked.
func (s *Store) MaskTree(tree any) any {
	return mapLeaves(tree, func(leaf any) any {
		if text := fmt.Sprint(leaf); s.Mask(text) != text {
			return s.Mask(text)
		}
		return leaf
	}, true)
}

func (s *Store) isSecret(text string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.seen[text] != ""
}

// Show returns a copy of a JSON-like tree with each [Text] as the owner wrote it,
// and whether there was any.
func Show(tree any) (shown any, hasSecrets bool) {
	shown = mapLeaves(tree, func(leaf any) any {
		if text, ok := leaf.(Text); ok {
			hasSecrets = true
			return text.String()
		}
		return leaf
	}, false)
	return shown, hasSecrets
}

// Fill returns a copy of a JSON-like tree with each [Text] filled in.
func (s *Store) Fill(tree any) (filled any, err error) {
	filled = mapLeaves(tree, func(leaf any) any {
		text, ok := leaf.(Text)
		if !ok {
			return leaf
		}
		plain, fillErr := text.Fill(s.Lookup)
		err = cmp.Or(err, fillErr)
		return plain
	}, false)
	return filled, err
}

// Find returns a copy of a tree that the owner wrote, with a [Text] for each string that names a secret.
func Find(tree any) any {
	return mapLeaves(tree, func(leaf any) any {
		if text := Parse(fmt.Sprint(leaf)); text != nil {
			return text
		}
		return leaf
	}, false)
}

func mapLeaves(tree any, change func(any) any, keysToo bool) any {
	switch tree := tree.(type) {
	case []any:
		items := make([]any, len(tree))
		for i, item := range tree {
			items[i] = mapLeaves(item, change, keysToo)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(tree))
		for key, item := range tree {
			if keysToo {
				key = change(key).(string)
			}
			fields[key] = mapLeaves(item, change, keysToo)
		}
		return fields
	}
	return change(tree)
}

func newMasker(names map[string]string) *strings.Replacer {
	labels := map[string]string{}
	for secret, name := range names {
		for _, form := range forms(secret) {
			if form != "" {
				labels[form] = "[secret " + name + "]"
			}
		}
	}
	// The longest goes first, so that a secret which begins with another is masked whole.
	var pairs []string
	for _, form := range slices.SortedFunc(maps.Keys(labels), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }) {
		pairs = append(pairs, form, labels[form])
	}
	return strings.NewReplacer(pairs...)
}

// forms lists the ways in which a secret may come back in an answer, an error or a log.
func forms(secret string) []string {
	query := url.QueryEscape(secret)
	plain := []string{secret, strings.Join(strings.Fields(secret), " "), html.EscapeString(secret)}
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); len(line) >= minFragment {
			plain = append(plain, line)
		}
	}
	all := []string{query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(secret), (&url.URL{Path: secret}).EscapedPath()}
	// A browser's form, and a script's encodeURIComponent, each spare other characters.
	all = append(all, strings.NewReplacer("~", "%7E", "%2A", "*").Replace(query),
		strings.NewReplacer("+", "%20", "%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*").Replace(query))
	for _, text := range plain {
		for _, once := range quoted(text) {
			all = append(append(all, text, once), quoted(once)...)
		}
	}
	return append(all, base64Forms(secret)...)
}

// quoted gives text as it stands between the quotes of a string, in Go and in several writers' JSON.
func quoted(text string) []string {
	inside := func(s string) string { return s[1 : len(s)-1] }
	forHTML, _ := json.Marshal(text) // a string always marshals
	bare, _ := value.Of(text)
	var ascii strings.Builder
	for _, unit := range utf16.Encode([]rune(inside(string(bare.Data)))) {
		if unit < 0x80 {
			ascii.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&ascii, `\u%04x`, unit)
		}
	}
	return []string{
		inside(strconv.Quote(text)), inside(string(forHTML)), inside(string(bare.Data)),
		ascii.String(), strings.ReplaceAll(ascii.String(), "/", `\/`),
	}
}

// base64Forms covers a secret at any offset within encoded data, as in a Basic header.
func base64Forms(secret string) (all []string) {
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		for skip := range min(3, len(secret)) {
			rest := secret[skip:]
			if whole := encoding.EncodeToString([]byte(rest[:len(rest)/3*3])); len(whole) >= minFragment {
				all = append(all, whole)
			}
		}
	}
	if whole := base64.StdEncoding.EncodeToString([]byte(secret)); len(whole) >= minFragment {
		all = append(all, whole)
	}
	return all
}
