package portal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentkit/bridges/android/link"
)

const (
	servicesKey = "enabled_accessibility_services"
	// startLimit is how long Android is given to start the service.
	startLimit = 15 * time.Second
	startPoll  = 250 * time.Millisecond
	byHand     = "switch the Portal on in the phone's Settings, under Accessibility"
)

// Enable switches on the accessibility service of an installed Portal, beside those
// that are on already, and waits until it answers. It returns the Portal's package.
func Enable(ctx context.Context, l link.Link) (pkg string, err error) {
	if pkg, err = installed(ctx, l); err != nil {
		return "", err
	}
	service, err := serviceOf(ctx, l, pkg)
	if err != nil {
		return "", err
	}
	services, err := enabledServices(ctx, l)
	if err != nil {
		return "", err
	}
	// An entry of the same package is the service's name in an earlier build.
	services = slices.DeleteFunc(services, func(other string) bool { return strings.HasPrefix(other, pkg+"/") })
	for _, setting := range [...][2]string{{servicesKey, strings.Join(append(services, service), ":")}, {"accessibility_enabled", "1"}} {
		out, err := link.Capture(ctx, l, "settings", "put", "secure", setting[0], setting[1])
		if err != nil {
			return "", err
		} else if out.Status != 0 || strings.Contains(out.Text(), "Exception") {
			return "", fmt.Errorf("the phone does not let adb change its settings (%.200q); %s", out.Text(), byHand)
		}
	}
	return pkg, (&Client{link: l, pkg: pkg}).awaitService(ctx)
}

func (c *Client) awaitService(ctx context.Context) error {
	for limit := time.After(startLimit); ; {
		_, err := c.query(ctx, "phone_state") // "ping" is answered without the service
		if failure, ok := errors.AsType[*Failure](err); !ok {
			return err
		} else if failure.Transient() {
			return nil
		}
		select {
		case <-time.After(startPoll):
			continue
		case <-limit:
		case <-ctx.Done():
		}
		return fmt.Errorf("%s is installed, but its service does not start: %w; %s", c.pkg, err, byHand)
	}
}

// installed prefers the new package where both are there. It asks by name, since
// a list of packages can fail on a phone with a work profile.
func installed(ctx context.Context, l link.Link) (string, error) {
	for _, pkg := range [...]string{newPackage, oldPackage} {
		out, err := link.Capture(ctx, l, "pm", "path", pkg)
		if err != nil {
			return "", err
		} else if strings.Contains(out.Text(), "package:/") {
			return pkg, nil
		}
	}
	return "", fmt.Errorf("neither %s nor %s is installed; give the APK of the Droidrun Portal", newPackage, oldPackage)
}

// serviceOf asks the phone for the service's class, which has moved between builds.
func serviceOf(ctx context.Context, l link.Link, pkg string) (string, error) {
	out, err := link.Capture(ctx, l, "dumpsys", "package", pkg)
	if err != nil {
		return "", err
	}
	_, table, _ := strings.Cut(out.Text(), "android.accessibilityservice.AccessibilityService:")
	if words := strings.Fields(table); len(words) > 1 { // HASH PACKAGE/CLASS
		if class, ok := strings.CutPrefix(words[1], pkg+"/"); ok && isComponent(words[1]) {
			if strings.HasPrefix(class, ".") {
				class = pkg + class
			}
			return pkg + "/" + class, nil
		}
	}
	if pkg == oldPackage {
		return pkg + "/" + pkg + ".service.DroidrunAccessibilityService", nil
	}
	return pkg + "/" + pkg + ".service.MobilerunAccessibilityService", nil
}

// enabledServices fails on anything but a list, which must never be written back as one.
func enabledServices(ctx context.Context, l link.Link) ([]string, error) {
	out, err := link.Capture(ctx, l, "settings", "get", "secure", servicesKey)
	if err != nil {
		return nil, err
	}
	value := strings.TrimSpace(string(out.Stdout))
	services := strings.FieldsFunc(value, func(r rune) bool { return r == ':' })
	services = slices.DeleteFunc(services, func(service string) bool { return service == "null" })
	if out.Status != 0 || slices.ContainsFunc(services, func(service string) bool { return !isComponent(service) }) {
		return nil, fmt.Errorf("the phone's list of accessibility services cannot be read: %.200q", out.Text())
	}
	return services, nil
}

func isComponent(name string) bool {
	return strings.Count(name, "/") == 1 && !strings.HasPrefix(name, "-") && !strings.ContainsAny(name, ": \t\r\n")
}
