package adb

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path"

	"agentkit/bridges/android"
	"agentkit/bridges/folder"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/files"
	"agentkit/nodes/internal/screen"
)

type pushParams struct {
	File files.Source `json:"file" required:"true" doc:"A path below the node's folder, or an artifact"`
	To   string       `json:"to" required:"true" doc:"The file's whole path on the phone, such as /sdcard/Download/a.txt"`
}

type pushResult struct {
	Size int64 `json:"size"`
}

func (a *actions) push(ctx context.Context, p pushParams) (r pushResult, err error) {
	if err := a.mayReach("to", p.To); err != nil {
		return r, err
	}
	err = a.with(ctx, p.File, func(content *io.SectionReader) error {
		r.Size = content.Size()
		return a.phone.Push(ctx, p.To, content)
	})
	return r, err
}

type pullParams struct {
	From string `json:"from" required:"true" doc:"The file's whole path on the phone"`
	Name string `json:"name" doc:"Its name in the node's folder (default: the same); one that is taken gets a number"`
}

type savedResult struct {
	files.Saved
	Notes []string `json:"notes"`
}

func (a *actions) pull(ctx context.Context, p pullParams) (savedResult, error) {
	if err := a.mayReach("from", p.From); err != nil {
		return savedResult{}, err
	}
	return a.save(ctx, cmp.Or(p.Name, path.Base(p.From)), func(content io.Writer) error { return a.phone.Pull(ctx, p.From, content) })
}

// mayReach checks a path on the phone. Where the node runs on that phone, its own files are among those.
func (a *actions) mayReach(key, file string) error {
	if err := android.CheckPath(file); err != nil {
		return node.Errorf(node.Invalid, "%s: %w", key, err)
	}
	if !a.local() {
		return nil
	}
	// /proc has the secrets and the open files of every node, and a node that restarts runs this program anew.
	own := append([]string{"/proc"}, a.protected...)
	if program, err := os.Executable(); err == nil {
		own = append(own, program)
	}
	switch _, err := (folder.Folder{Path: "/", Protected: own}).Locate(file[1:]); {
	case errors.Is(err, folder.ErrProtected):
		return node.Errorf(node.Denied, "%.300s: it belongs to AgentKit itself, as its program, its processes, the dataflow file, the skills and the state folder do", file)
	case err != nil:
		return files.Classify(a.folder, file, err)
	}
	return nil
}

// with lends the content of a source. Its errors, and the refusals of use, have their class.
func (a *actions) with(ctx context.Context, s files.Source, use func(*io.SectionReader) error) error {
	if s.Path == "" {
		content, err := s.Load(ctx, "file")
		if err != nil {
			return err
		}
		if int64(len(content)) > a.folder.MaxSize {
			return files.Classify(a.folder, "the artifact", folder.ErrTooLarge)
		}
		return screen.Classify(use(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))))
	}
	whole, err := a.folder.Lend(s.Path)
	if err != nil {
		return files.Classify(a.folder, s.Path, err)
	}
	file, err := os.Open(whole)
	if err != nil {
		return files.Classify(a.folder, s.Path, err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return files.Classify(a.folder, s.Path, err)
	}
	return screen.Classify(use(io.NewSectionReader(file, 0, info.Size())))
}

// save adds to the node's folder the file that fetch writes, whole or not at all. Its errors have their class.
func (a *actions) save(ctx context.Context, name string, fetch func(io.Writer) error) (r savedResult, err error) {
	if err := files.CheckName(a.folder, name); err != nil {
		return r, err
	}
	reader, writer := io.Pipe()
	fetched := make(chan error, 1)
	go func() {
		err := fetch(writer)
		writer.CloseWithError(err)
		fetched <- err
	}()
	whole, size, err := a.folder.Add(name, reader)
	_ = reader.Close() // which ends a fetch of more than was wanted
	switch failure := <-fetched; {
	case failure != nil && errors.Is(err, failure):
		return r, screen.Classify(failure)
	case err != nil:
		return r, files.Classify(a.folder, name, err)
	}
	r.Saved, r.Notes = files.Report(ctx, whole, size, []string{})
	return r, nil
}
