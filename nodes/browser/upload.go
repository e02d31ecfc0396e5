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
	"agentkit/nodes/internal/files"
	"agentkit/nodes/internal/screen"
)

type uploadParams struct {
	Target screen.Target `json:"target" required:"true" doc:"A file field, or what opens a file chooser"`
	Files  sources       `json:"files" required:"true" doc:"Paths below the node's folder, or artifacts, which may have a name"`
	screen.Patience
}

// sources is written as a list, or as one path.
type sources []files.Source

func (sources) JSONSchema() *schema.Schema {
	item := &schema.Schema{Types: []string{"string", "object"}}
	return &schema.Schema{Types: []string{"string", "array"}, Items: item, MinItems: new(1), MaxItems: new(browser.MaxUploads)}
}

func (s *sources) UnmarshalJSON(text []byte) error {
	if text[0] == '[' {
		return json.Unmarshal(text, (*[]files.Source)(s))
	}
	*s = make(sources, 1)
	return json.Unmarshal(text, &(*s)[0])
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

func (a *actions) pathOf(ctx context.Context, s files.Source) (string, error) {
	if s.Path != "" {
		return a.browser.Lend(s.Path)
	}
	content, err := s.Load(ctx, "files")
	if err != nil {
		return "", err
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
