// Package files holds what kinds share for the files that their actions take and give.
package files

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"agentkit/bridges/folder"
	"agentkit/dataflow/node"
	"agentkit/internal/schema"
	pb "agentkit/proto/agentkit/v1"
)

// maxArtifact is the size from which [node.Store] refuses a file.
const maxArtifact = 8 << 20

// Place completes a config's folder. One with no path lies in the node's state folder,
// and any other is kept away from what is protected.
func Place(f folder.Folder, state string, protected []string) folder.Folder {
	if f.Path == "" {
		f.Path = filepath.Join(state, "files")
	} else {
		f.Protected = protected
	}
	return f
}

// CheckName tests the parameter name, under which a file is to be saved in a folder. Its errors have their class.
func CheckName(f folder.Folder, name string) error {
	if name != filepath.Base(name) || strings.HasPrefix(name, ".") {
		return node.Errorf(node.Invalid, "name: %.200q is not a plain name, with no folder and no dot in front", name)
	}
	if _, err := f.Locate(name); err != nil {
		return Classify(f, name, err)
	}
	return nil
}

// Classify gives its class to a folder's error about a file.
func Classify(f folder.Folder, name string, err error) error {
	switch {
	case errors.Is(err, folder.ErrOutside), errors.Is(err, folder.ErrProtected):
		return node.Errorf(node.Denied, "%.300s: %w", name, err)
	case errors.Is(err, folder.ErrNotFile):
		return node.Errorf(node.Invalid, "%.300s: %w", name, err)
	case errors.Is(err, folder.ErrTooLarge):
		return node.Errorf(node.Business, "%.300s: %w; raise max_size", name, err)
	case errors.Is(err, fs.ErrNotExist):
		return node.Errorf(node.Business, "%.300s: there is no such file in %s", name, f.Path)
	}
	return node.Errorf(node.Business, "%.300s: %w", name, err)
}

// Source is a parameter that is written as a path below the node's folder, or as an artifact.
type Source struct {
	Path string
	artifact
}

type artifact struct {
	SHA256 string `json:"sha256"`
	MIME   string `json:"mime"`
	Size   int64  `json:"size"`
	Name   string `json:"name"`
}

// JSONSchema allows both forms.
func (Source) JSONSchema() *schema.Schema { return &schema.Schema{Types: []string{"string", "object"}} }

// UnmarshalJSON reads either form.
func (s *Source) UnmarshalJSON(text []byte) error {
	if text[0] == '{' {
		return json.Unmarshal(text, &s.artifact)
	}
	return json.Unmarshal(text, &s.Path)
}

// Load returns the content of a source that has no path. Its errors have their class, and name the parameter key.
func (s Source) Load(ctx context.Context, key string) ([]byte, error) {
	if s.SHA256 == "" {
		return nil, node.Errorf(node.Invalid, "%s: a file is a path below the node's folder, or an artifact with its sha256", key)
	}
	content, err := node.Load(ctx, &pb.Artifact{Sha256: s.SHA256, Mime: s.MIME, Size: s.Size})
	if err != nil {
		return nil, node.Errorf(cmp.Or(node.ClassOf(err), node.Transient), "%s: %w", key, err)
	}
	return content, nil
}

// Saved is a file that an action has put in the node's folder. Embed it in a result.
type Saved struct {
	Name string       `json:"name" doc:"The file's name in the node's folder"`
	Path string       `json:"path" doc:"Its whole path on the node's machine"`
	Size int64        `json:"size"`
	File *pb.Artifact `json:"file,omitempty" doc:"Its content, if that is under 8 MiB"`
}

// Report describes a saved file, and stores it with the run if it is small. If that fails, it adds to notes.
func Report(ctx context.Context, path string, size int64, notes []string) (Saved, []string) {
	saved := Saved{Name: filepath.Base(path), Path: path, Size: size}
	if size >= maxArtifact {
		return saved, notes
	}
	content, err := os.ReadFile(path)
	if err == nil {
		saved.File, err = node.Store(ctx, cmp.Or(mime.TypeByExtension(filepath.Ext(path)), http.DetectContentType(content)), content)
	}
	if err != nil {
		notes = append(notes, "the file is saved, but not as an artifact: "+err.Error())
	}
	return saved, notes
}
