package adb

import (
	"context"
	"io"

	"agentkit/bridges/android"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/files"
	"agentkit/nodes/internal/screen"
)

type installParams struct {
	File      files.Source `json:"file" required:"true" doc:"The APK: a path below the node's folder, or an artifact"`
	Grant     bool         `json:"grant" doc:"Give it all the permissions that it would ask for"`
	Downgrade bool         `json:"downgrade" doc:"Let it replace a newer version, if that is a debug build"`
}

type installResult struct {
	App string `json:"app" doc:"The package, if the APK's manifest could be read"`
}

func (a *actions) install(ctx context.Context, p installParams) (r installResult, err error) {
	var options []android.InstallOption
	if p.Grant {
		options = append(options, android.GrantPermissions)
	}
	if p.Downgrade {
		options = append(options, android.AllowDowngrade)
	}
	err = a.with(ctx, p.File, func(apk *io.SectionReader) (err error) {
		// With no list to keep, the phone is the judge of the file.
		if r.App, err = android.PackageIn(apk, apk.Size()); err != nil && a.allowed.limits() {
			return node.Errorf(node.Denied, "file: cannot tell whether it is among this node's apps: %w", err)
		}
		if err := a.allowed.require(r.App); err != nil {
			return err
		}
		return a.phone.Install(ctx, apk, options...)
	})
	return r, err
}

type uninstallParams struct {
	App string `json:"app" required:"true" doc:"A package"`
}

// uninstall takes no name, so that what the owner approves is what goes.
func (a *actions) uninstall(ctx context.Context, p uninstallParams) (node.None, error) {
	if err := a.allowed.require(p.App); err != nil {
		return node.None{}, err
	}
	return node.None{}, screen.Classify(a.phone.Uninstall(ctx, p.App))
}
