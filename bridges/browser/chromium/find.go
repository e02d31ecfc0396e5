package chromium

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// Find returns the path of executable or, if that is empty, of the first Chromium,
// Chrome or Edge on PATH or in the system's usual places.
func Find(executable string) (string, error) {
	if executable != "" {
		path, err := exec.LookPath(executable)
		if err != nil {
			return "", fmt.Errorf("executable: %w; name a Chromium, Chrome or Edge program, or leave it out to have one found", err)
		}
		return path, nil
	}
	for _, name := range candidates(runtime.GOOS) {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("found no Chromium, Chrome or Edge; install one (%s), or set executable to its path", InstallCommand(runtime.GOOS))
}

// InstallCommand returns the command that installs a browser on a system named as by runtime.GOOS.
func InstallCommand(system string) string {
	switch system {
	case "darwin":
		return "brew install --cask google-chrome"
	case "windows":
		return "winget install Google.Chrome"
	}
	return "sudo apt install chromium"
}

func candidates(system string) []string {
	names := []string{"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge", "msedge"}
	switch system {
	case "darwin":
		for _, app := range []string{"Chromium", "Google Chrome", "Microsoft Edge"} {
			for _, root := range []string{"/", os.Getenv("HOME")} {
				names = append(names, filepath.Join(root, "Applications", app+".app", "Contents", "MacOS", app))
			}
		}
	case "windows":
		for _, program := range []string{`Chromium\Application\chrome.exe`, `Google\Chrome\Application\chrome.exe`, `Microsoft\Edge\Application\msedge.exe`} {
			for _, variable := range []string{"LOCALAPPDATA", "ProgramFiles", "ProgramFiles(x86)"} {
				if root := os.Getenv(variable); root != "" {
					names = append(names, filepath.Join(root, program))
				}
			}
		}
	}
	return names
}
