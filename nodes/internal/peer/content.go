package peer

import (
	"cmp"
	"context"
	"encoding/json"
	"mime"
	"net/http"
	"strings"
	"unicode"

	"agentkit/dataflow/node"
	pb "agentkit/proto/agentkit/v1"
)

// MaxFiles is the most files that go either way in one call.
const MaxFiles = 16

// The text and the data fit a result even if every byte needs an escape.
const (
	maxText   = 256 << 10
	maxData   = 1 << 20
	maxLinks  = 64
	maxLabel  = 2 << 10
	maxQuoted = 4 << 10
)

// Content is what another agent gave back, within bounds. Embed it in a result.
type Content struct {
	Text      string       `json:"text" doc:"The other side's own words"`
	Files     []File       `json:"files"`
	Image     *pb.Artifact `json:"image,omitempty" doc:"The first of the files that is an image"`
	Links     []Link       `json:"links" doc:"Addresses that it named, which are never fetched"`
	Truncated bool         `json:"truncated" doc:"Something was left out"`

	text     strings.Builder
	dataSize int
}

// NewContent returns content whose lists are empty and not null, so that a skill can count them.
func NewContent() Content { return Content{Files: []File{}, Links: []Link{}} }

// File is a file that came whole.
type File struct {
	Name string       `json:"name"`
	File *pb.Artifact `json:"file"`
}

// Link is a file that was only named.
type Link struct {
	Name string `json:"name"`
	URL  string `json:"url"`
}

// AddText adds a paragraph, or as much of it as fits.
func (c *Content) AddText(text string) {
	if text == "" || c.text.Len() > maxText {
		return
	}
	if c.text.Len() > 0 {
		c.text.WriteByte('\n')
	}
	c.text.WriteString(text)
	c.Text, c.Truncated = clip(c.text.String(), maxText), c.Truncated || c.text.Len() > maxText
}

// AddFile stores a file with the run. One that cannot be stored does not fail a call that was carried out.
func (c *Content) AddFile(ctx context.Context, name, claimedType string, content []byte) {
	if len(c.Files) >= MaxFiles {
		c.Truncated = true
		return
	}
	mediaType, _, _ := mime.ParseMediaType(c.label(claimedType))
	artifact, err := node.Store(ctx, cmp.Or(mediaType, http.DetectContentType(content)), content)
	if err != nil {
		node.Log(ctx).Warn("a file was left out of a result", "error", err)
		c.Truncated = true
		return
	}
	if c.Files = append(c.Files, File{c.label(name), artifact}); c.Image == nil && strings.HasPrefix(artifact.GetMime(), "image/") {
		c.Image = artifact
	}
}

// AddLink adds an address.
func (c *Content) AddLink(name, url string) {
	if len(c.Links) >= maxLinks || len(url) > maxLabel {
		c.Truncated = true
	} else {
		c.Links = append(c.Links, Link{c.label(name), url})
	}
}

// Fit returns a value as JSON, or nil if there is no room left for all of it.
func (c *Content) Fit(v any) json.RawMessage {
	text, err := json.Marshal(v)
	if err != nil || c.dataSize+len(text) >= maxData {
		c.Truncated = true
		return nil
	}
	c.dataSize += len(text) + len(",")
	return text
}

func (c *Content) label(text string) string {
	c.Truncated = c.Truncated || len(text) > maxLabel
	return clip(text, maxLabel)
}

// Quote returns the other side's words for an error.
func Quote(text string) string {
	if text = strings.TrimSpace(text); len(text) > maxQuoted {
		return clip(text, maxQuoted) + " [cut]"
	}
	return cmp.Or(text, "(no reason given)")
}

// clip cuts at the end of a line, or failing that of a word or a value: a part of a secret would escape the mask.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	text = strings.ToValidUTF8(text[:limit], "")
	end := strings.LastIndexByte(text, '\n')
	if end < limit/2 {
		end = strings.LastIndexFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '"' || r == '。' })
	}
	return text[:max(end, 0)]
}
