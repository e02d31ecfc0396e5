package report

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// The files of a report in a folder.
const (
	jsonName  = "report.json"
	junitName = "junit.xml"
)

// maxFile is more than the limits of a report add up to.
const maxFile = 256 << 20

// Files are where a report goes. One that ends in .xml gets JUnit, and the others JSON.
type Files []string

// FilesAt checks paths, each of a .json file, an .xml file or a folder for both. It writes nothing.
func FilesAt(paths []string) (files Files, err error) {
	for _, path := range paths {
		info, statErr := os.Stat(path)
		switch ext, isDir := strings.ToLower(filepath.Ext(path)), statErr == nil && info.IsDir(); {
		case !isDir && (ext == ".json" || ext == ".xml"):
			files = append(files, path)
		case !isDir && (statErr == nil || ext != "" || path == "" || path == "-"):
			return nil, fmt.Errorf("%q is not a folder, and does not end in .json or .xml; end a new folder's name with a slash if it has a dot", path)
		default:
			files = append(files, filepath.Join(path, jsonName), filepath.Join(path, junitName))
		}
	}
	for _, file := range files {
		if err := checkReplaceable(file); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// checkReplaceable keeps a slip of the hand from costing a file that is no report.
func checkReplaceable(path string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a plain file; name another", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 4<<10))
	isJSON := bytes.HasPrefix(start, []byte("{\n  \"format\": ")) && bytes.Contains(start, []byte("\n  \"skill\": "))
	if err == nil && len(start) > 0 && !isJSON && !bytes.Contains(start, []byte("<testsuite")) {
		err = fmt.Errorf("%s exists and is not a report; remove it, or name another file", path)
	}
	return err
}

// Write replaces each file with the whole report, or leaves it as it was.
func (files Files) Write(r *Report) error {
	var failures []error
	for _, path := range files {
		encode := r.JSON
		if strings.EqualFold(filepath.Ext(path), ".xml") {
			encode = r.JUnit
		}
		data, err := encode()
		if err == nil {
			err = replace(path, data)
		}
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err // its path is that of a draft
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s cannot be written: %w", path, err))
		}
	}
	return errors.Join(failures...)
}

// JSON returns the report as its file has it.
func (r *Report) JSON() ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(r)
	return bytes.ToValidUTF8(text.Bytes(), []byte("\uFFFD")), err // a raw value is not checked
}

// replace leaves the file's mode to the umask, since a CI system may read it as another user.
func replace(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	draft, err := os.OpenFile(filepath.Join(dir, ".report-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		_ = os.Remove(draft.Name()) // err is what matters
	}
	return err
}

// RunIn returns the run that a JSON report, or a folder with one, is about. Anything else is taken for a run's id.
func RunIn(argument string) (string, error) {
	path := argument
	if _, err := os.Stat(filepath.Join(path, jsonName)); err == nil && path != "" {
		path = filepath.Join(path, jsonName)
	} else if !strings.ContainsAny(path, `./\`) {
		return argument, nil
	}
	if info, err := os.Stat(path); err != nil {
		return "", err
	} else if !info.Mode().IsRegular() || info.Size() > maxFile {
		return "", fmt.Errorf("%s is not a report, or a folder with a %s", path, jsonName)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	var r struct {
		Format      int
		Run, Reason string
	}
	switch err := json.Unmarshal(data, &r); {
	case err != nil || r.Format == 0:
		return "", fmt.Errorf("%s is not the JSON that `skill run --report` writes", path)
	case r.Run == "":
		return "", fmt.Errorf("%s is the report of no run: %.200q", path, r.Reason)
	}
	return r.Run, nil
}
