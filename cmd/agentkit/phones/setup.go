package phones

import (
	"context"
	"fmt"
	"io"

	"agentkit/bridges/android"
	"agentkit/bridges/android/portal"
)

const (
	// PortalReleases is where the Portal's makers publish it.
	PortalReleases = "https://github.com/droidrun/mobilerun-portal/releases"

	maxAPK = 512 << 20
)

// SetUp installs a Portal and enables it, and returns its package.
func (p Phone) SetUp(ctx context.Context, apk string) (string, error) {
	file, size, err := openPlain(apk, maxAPK)
	if err != nil {
		return "", unfit("%v; download the Portal from %s", err, PortalReleases)
	}
	defer file.Close()
	app, err := android.PackageIn(file, size)
	if err != nil {
		return "", unfit("%s: %v; download the Portal from %s", apk, err, PortalReleases)
	}
	// This catches a file given by mistake, and says nothing about who made it.
	if app != "com.mobilerun.portal" && app != "com.droidrun.portal" {
		return "", unfit("%s is another app, %s, and was not installed; download the Portal from %s", apk, app, PortalReleases)
	}
	if err := android.New(p.Link).Install(ctx, io.NewSectionReader(file, 0, size)); err != nil {
		return "", fmt.Errorf("install %s: %w", apk, err)
	}
	if app, err = portal.Enable(ctx, p.Link); err != nil {
		return "", fmt.Errorf("%s is installed, but: %w", apk, err)
	}
	return app, nil
}
