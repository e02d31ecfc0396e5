package browser

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"agentkit/bridges/browser/cdp"
	"agentkit/bridges/folder"
	"agentkit/bridges/uitree"
)

// MaxUploads bounds the files of one upload. A page reads a file only when it sends it,
// so that many of the latest staged ones are kept.
const MaxUploads = 32

// Lend returns the path, for [Browser.Upload], of a file in the folder.
func (b *Browser) Lend(name string) (string, error) {
	path, err := b.o.Folder.Lend(name)
	switch {
	case err == nil:
		return path, nil
	case errors.Is(err, folder.ErrOutside), errors.Is(err, folder.ErrProtected):
		return "", uitree.Refuse(uitree.Forbidden, "%s: %v", clip(name, 300), err)
	case errors.Is(err, fs.ErrNotExist):
		return "", uitree.Refuse(uitree.Declined, "%s: there is no such file in %s", clip(name, 300), b.o.Folder.Path)
	case errors.Is(err, folder.ErrTooLarge):
		return "", uitree.Refuse(uitree.Declined, "%s: %v", clip(name, 300), err)
	}
	return "", uitree.Refuse(uitree.Malformed, "%s: %v", clip(name, 300), err)
}

// Stage returns the path, for [Browser.Upload], of a new file with some content.
func (b *Browser) Stage(name string, content []byte) (string, error) {
	dir, err := b.stage()
	path := filepath.Join(dir, safeName(name))
	if err == nil {
		if b.uploads = append(b.uploads, dir); len(b.uploads) > MaxUploads {
			os.RemoveAll(b.uploads[0])
			b.uploads = b.uploads[1:]
		}
		err = os.WriteFile(path, content, 0o600)
	}
	if err != nil {
		return "", uitree.Refuse(uitree.Unavailable, "%v", err)
	}
	return path, nil
}

// Upload gives files to a file input, or to the chooser that a click on an element opens.
func (b *Browser) Upload(ctx context.Context, at uitree.Spot, paths []string) error {
	return b.act(ctx, func(t *tab) error {
		if t.link.attached() {
			if err := b.sharesFiles(ctx, t); err != nil {
				return uitree.Refuse(uitree.Declined, "uploads need a browser that can read this machine's files: %v", err)
			}
		}
		return t.page.Upload(ctx, at, paths)
	})
}

// sharesFiles has an attached browser measure a new file. One that runs elsewhere, as behind
// a forwarded port, would upload whatever it has at the same path.
func (b *Browser) sharesFiles(ctx context.Context, t *tab) error {
	dir, err := b.stage()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "probe")
	if err := os.WriteFile(path, []byte{0}, 0o600); err != nil {
		return err
	}
	const group = "agentkit-upload"
	defer t.session.Start("Runtime.releaseObjectGroup", cdp.Params{"objectGroup": group})
	var input struct{ Result struct{ ObjectID string } }
	var size struct{ Result struct{ Value any } }
	err = t.session.Call(ctx, "Runtime.evaluate", cdp.Params{
		"expression": `Object.assign(document.createElement("input"), {type: "file"})`, "objectGroup": group,
	}, &input)
	if err == nil {
		err = t.session.Call(ctx, "DOM.setFileInputFiles", cdp.Params{"objectId": input.Result.ObjectID, "files": []string{path}}, nil)
	}
	if err == nil {
		err = t.session.Call(ctx, "Runtime.callFunctionOn", cdp.Params{
			"objectId": input.Result.ObjectID, "functionDeclaration": "function() { return this.files[0]?.size }", "returnByValue": true,
		}, &size)
	}
	if err == nil && size.Result.Value != 1.0 {
		err = errors.New("this one cannot")
	}
	return err
}
