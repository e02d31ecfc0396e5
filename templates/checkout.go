package templates

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

// FindCheckout returns the absolute path of AgentKit's source. Unless one is given, it looks
// around this program, then where it was compiled, then around the current folder.
func FindCheckout(given string) (string, error) {
	if given != "" {
		if !isCheckout(given) {
			return "", fmt.Errorf(`%q is not a checkout of AgentKit: name the folder whose go.mod starts with "module agentkit"`, given)
		}
		return filepath.Abs(given)
	}
	// What cannot be had is "", or under -trimpath not absolute, and is passed over.
	program, _ := os.Executable()
	program, _ = filepath.EvalSymlinks(program)
	_, source, _, _ := runtime.Caller(0)
	current, _ := os.Getwd()
	return checkoutAround(filepath.Dir(program), filepath.Dir(source), current)
}

func checkoutAround(dirs ...string) (string, error) {
	for _, dir := range dirs {
		for ; filepath.IsAbs(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if isCheckout(dir) {
				return dir, nil
			}
		}
	}
	return "", errors.New("cannot find a checkout of AgentKit, which holds the SDK: name it with --checkout DIR, or use --lang shell, which needs none")
}

func isCheckout(dir string) bool {
	mod, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	return err == nil && moduleLine().Match(mod)
}

func moduleLine() *regexp.Regexp { return regexp.MustCompile(`(?m)^module agentkit\r?\n`) }

func fileURL(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}
