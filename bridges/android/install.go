package android

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"strings"

	"agentkit/bridges/android/link"
	"agentkit/bridges/uitree"
)

// InstallOption widens what [Phone.Install] does.
type InstallOption string

const (
	// GrantPermissions gives the app all that it would ask a person for. Android 5 does so in any case.
	GrantPermissions InstallOption = "-g"
	// AllowDowngrade lets an older version replace a newer one, where the app is debuggable.
	AllowDowngrade InstallOption = "-d"
)

// Install installs an APK, or replaces the app and keeps its data.
func (p *Phone) Install(ctx context.Context, apk io.Reader, options ...InstallOption) error {
	const apiPermissions = 23
	asks, err := p.since(ctx, apiPermissions)
	if err != nil {
		return err
	}
	words := []string{"pm", "install", "-r", "-t"}
	for _, option := range options {
		if asks || option != GrantPermissions {
			words = append(words, string(option))
		}
	}
	path := scratch + "agentkit-" + rand.Text() + ".apk"
	defer func() { _ = p.tidy(ctx, path) }() // The outcome of the install is what matters.
	if err := p.link.Push(ctx, path, 0o644, apk); err != nil {
		return harmless(err)
	}
	out, err := p.tell(ctx, append(words, path)...)
	if err != nil {
		return err
	}
	return succeeded("install the APK", out)
}

// Uninstall removes an app and its data.
func (p *Phone) Uninstall(ctx context.Context, pkg string) error {
	if err := p.installed(ctx, pkg); err != nil {
		return err
	}
	out, err := p.tell(ctx, "pm", "uninstall", pkg)
	if err != nil {
		return err
	}
	return succeeded("uninstall "+pkg, out)
}

// succeeded goes by pm's last word, since before Android 7 its status is always 0.
func succeeded(what string, out link.Output) error {
	for line := range strings.Lines(out.Text()) {
		if strings.TrimSpace(line) == "Success" {
			return nil
		}
	}
	if hint := hintAt(out.Text()); hint != "" {
		return uitree.Refuse(uitree.Declined, "the phone does not %s: %s; %s", what, complaint(out), hint)
	}
	if err := verdict(what, out); err != nil {
		return err
	}
	return fmt.Errorf("the phone was to %s, and reports neither success nor failure: %s", what, said(out))
}

func hintAt(failure string) string {
	for _, known := range [...][2]string{
		{"INSTALL_FAILED_UPDATE_INCOMPATIBLE", "the installed app has another signature, so uninstall it first"},
		{"INSTALL_FAILED_VERSION_DOWNGRADE", "a newer version is installed, so uninstall it first"},
		{"INSTALL_FAILED_USER_RESTRICTED", "confirm on the phone, or switch on \"Install via USB\" in its developer options"},
		{"INSTALL_FAILED_MISSING_SPLIT", "this is one part of a bundle, so get a universal APK"},
		{"INSTALL_FAILED_NO_MATCHING_ABIS", "it is built for another processor"},
		{"INSTALL_FAILED_OLDER_SDK", "it needs a newer Android"},
		{"DELETE_FAILED_INTERNAL_ERROR", "an app that came with the phone cannot be removed"},
	} {
		if strings.Contains(failure, known[0]) {
			return known[1]
		}
	}
	return ""
}
