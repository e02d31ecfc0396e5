// Package feed reads RSS and Atom as they are really published.
package feed

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mmcdole/gofeed"

	"agentkit/bridges/charset"
)

// Bounds on an entry's fields, in characters.
const (
	maxID      = 500
	maxLink    = 2000
	maxTitle   = 300
	maxSummary = 1000
)

// Entry is one item of a feed.
type Entry struct {
	// ID is the feed's own for the entry or, where it gives none, made from its link and title.
	ID string
	// Title and Summary are plain text on one line.
	Title, Summary string
	// Link is an absolute http or https address, or "".
	Link string
	// Published is zero if the feed gives no date that can be read.
	Published time.Time
}

// Parse returns a feed's entries, oldest first and each once. The label is the
// charset that the server named, if any, and base is the feed's address.
func Parse(data []byte, label string, base *url.URL) ([]Entry, error) {
	parsed, err := gofeed.NewParser().ParseString(decode(data, label))
	if errors.Is(err, gofeed.ErrFeedTypeNotDetected) || err == nil && parsed.FeedType == "json" && !strings.Contains(parsed.FeedVersion, "jsonfeed") {
		return nil, errors.New("it is not an RSS or Atom feed")
	} else if err != nil {
		return nil, fmt.Errorf("the feed is malformed: %w", err)
	}
	var entries []Entry
	seen := map[string]bool{}
	for _, item := range parsed.Items {
		if e := entryOf(item, base); !seen[e.ID] {
			seen[e.ID] = true
			entries = append(entries, e)
		}
	}
	slices.Reverse(entries) // without dates, the newest is taken to stand first
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.Published.Compare(b.Published) })
	return entries, nil
}

func entryOf(item *gofeed.Item, base *url.URL) Entry {
	e := Entry{
		ID: strings.TrimSpace(item.GUID), Title: plain(item.Title, maxTitle),
		Summary: cmp.Or(plain(item.Description, maxSummary), plain(item.Content, maxSummary)),
	}
	link := strings.TrimSpace(item.Link)
	if link == "" && strings.HasPrefix(e.ID, "http") {
		link = e.ID
	}
	if u, err := base.Parse(link); err == nil && link != "" && len(link) <= maxLink && (u.Scheme == "http" || u.Scheme == "https") {
		e.Link = u.String()
	}
	if date := cmp.Or(item.PublishedParsed, item.UpdatedParsed); date != nil {
		e.Published = date.UTC()
	}
	if e.ID == "" || len(e.ID) > maxID {
		sum := sha256.Sum256([]byte(cmp.Or(e.ID, link+"\n"+cmp.Or(e.Title, e.Summary))))
		e.ID = fmt.Sprintf("sha256:%x", sum[:12])
	}
	return e
}

// decode returns the document as UTF-8, without a declaration that could say
// otherwise. Labels are often wrong, and text that is valid UTF-8 seldom is by chance.
func decode(data []byte, label string) string {
	if declared := declaredEncoding(string(data[:min(len(data), 200)])); declared != "" && !strings.EqualFold(declared, "utf-8") {
		label = declared
	}
	if utf8.Valid(data) && !strings.EqualFold(label, "iso-2022-jp") {
		label = ""
	}
	text := strings.TrimSpace(strings.Map(printable, charset.Decode(data, label)))
	if _, rest, ok := strings.Cut(text, "?>"); ok && strings.HasPrefix(text, "<?xml") {
		return rest
	}
	return text
}

func declaredEncoding(start string) string {
	declaration, _, closed := strings.Cut(start, "?>")
	_, rest, _ := strings.Cut(declaration, "encoding")
	if words := strings.FieldsFunc(rest, func(r rune) bool { return strings.ContainsRune(`="' `, r) }); closed && len(words) > 0 {
		return words[0]
	}
	return ""
}
