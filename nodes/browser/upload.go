package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"mime"

	"agentkit/bridges/browser"
	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
	"agentkit/internal/schema"
	"agentkit/nodes/internal/screen"
	pb "agentkit/proto/agentkit/v1"
)

type uploadParams struct {
	Target screen.Target `json:"target" required:"true" doc:"A file field, or what opens a file chooser"`
	Files  sources       `json:"files" required:"true" doc:"Paths below the node's folder, or artifacts, which may have a name"`
	screen.Patience
}

// sources is written as a list, or as one path.
type sources []source

// source is written as a path, or as an artifact.
type source struct {
	path string
	artifact
}

type artifact struct {
	SHA256 string `json:"sha256"`
	MIME   string `json:"mime"`
	Size   int64  `json:"size"`
	Name   string `json:"name"`
}

func (sources) JSONSchema() *schema.Schema {
	item := &schema.Schema{Types: []string{"string", "object"}}
	return &schema.Schema{Types: []string{"string", "array"}, Items: item, MinItems: new(1), MaxItems: new(browser.MaxUploads)}
}

func (s *sources) UnmarshalJSON(text []byte) error {
	if text[0] == '[' {
		return json.Unmarshal(text, (*[]source)(s))
	}
	*s = make(sources, 1)
	return json.Unmarshal(text, &(*s)[0])
}

func (s *source) UnmarshalJSON(text []byte) error {
	if text[0] == '{' {
		return json.Unmarshal(text, &s.artifact)
	}
	return json.Unmarshal(text, &s.path)
}

func (a *actions) upload(ctx context.Context, p uploadParams) (screen.Result, error) {
	if len(p.Files) == 0 || len(p.Files) > browser.MaxUploads {
		return screen.Result{}, node.Errorf(node.Invalid, "files: give from 1 to %d", browser.MaxUploads)
	}
	paths := make([]string, len(p.Files))
	for i, file := range p.Files {
		var err error
		if paths[i], err = a.pathOf(ctx, file); err != nil {
			return screen.Result{}, screen.Classify(err)
		}
	}
	return a.actor.ActOn(ctx, p.Target, screen.Options{Timeout: p.Timeout}, func(ctx context.Context, at uitree.Spot) error {
		return a.browser.Upload(ctx, at, paths)
	})
}

func (a *actions) pathOf(ctx context.Context, s source) (string, error) {
	switch {
	case s.path != "":
		return a.browser.Lend(s.path)
	case s.SHA256 == "":
		return "", node.Errorf(node.Invalid, "files: each is a path below the node's folder, or an artifact with its sha256")
	}
	content, err := node.Load(ctx, &pb.Artifact{Sha256: s.SHA256, Mime: s.MIME, Size: s.Size})
	if err != nil {
		return "", node.Errorf(cmp.Or(node.ClassOf(err), node.Transient), "files: %w", err)
	}
	return a.browser.Stage(cmp.Or(s.Name, "file"+extension(s.MIME)), content)
}

// extension gives an artifact's file a type, since a browser goes by the name.
func extension(mediaType string) string {
	// The system's table lists rare spellings of these first.
	switch mediaType, _, _ = mime.ParseMediaType(mediaType); mediaType {
	case "image/jpeg":
		return ".jpg"
	case "text/plain":
		return ".txt"
	case "text/html":
		return ".html"
	}
	if known, _ := mime.ExtensionsByType(mediaType); len(known) > 0 {
		return known[0]
	}
	return ""
}
