package version

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
)

// Identity says exactly which build a process runs.
type Identity struct {
	Version string `json:"version"`
	// Commit is empty for a build that was not made in a git checkout.
	Commit string `json:"commit"`
	// Dirty is set if the checkout had changes.
	Dirty bool   `json:"dirty"`
	OS    string `json:"os"`
	Arch  string `json:"arch"`
	// SHA256 is empty if the image cannot be read.
	SHA256 string `json:"sha256"`
}

// Identify returns this process's identity. The first call reads the whole image.
var Identify = sync.OnceValue(func() Identity {
	id := Identity{Version: Release, OS: runtime.GOOS, Arch: runtime.GOARCH}
	id.Commit, id.Dirty = commit()
	id.SHA256, _ = Digest(Image())
	return id
})

func commit() (revision string, dirty bool) {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			switch setting.Key {
			case "vcs.revision":
				revision = setting.Value
			case "vcs.modified":
				dirty = setting.Value == "true"
			}
		}
	}
	return revision, dirty
}

// Image returns a path of the running program. On Linux, that holds even
// after the program's file has been replaced or deleted.
func Image() string {
	const self = "/proc/self/exe"
	if _, err := os.Stat(self); err == nil {
		return self
	}
	path, _ := os.Executable()
	return path
}

// Digest returns the SHA-256 of a file, in hexadecimal.
func Digest(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}
