package simphone

import (
	"net/url"
	"strings"
	"time"
)

// PortalBuild is a version of the Droidrun Portal.
type PortalBuild int

// The old build is com.droidrun.portal 0.4, which says "data" and sends each tree as a string. It types
// only through its own keyboard. The new one is com.mobilerun.portal 0.7, which can also set a field's text.
const (
	NoPortal PortalBuild = iota
	OldPortal
	NewPortal
)

const portalToken = "5f0c6c1e-51b7-4a0e-9d53-51b0a7ed70ce"

func (b PortalBuild) pkg() string {
	return pick(b == OldPortal, "com.droidrun.portal", "com.mobilerun.portal")
}

func (b PortalBuild) service() string {
	return b.pkg() + "/" + b.pkg() + pick(b == OldPortal, ".DroidrunAccessibilityService", ".service.MobilerunAccessibilityService")
}

func (b PortalBuild) keyboard() string {
	return b.pkg() + pick(b == OldPortal, "/.DroidrunKeyboardIME", "/.input.MobilerunKeyboardIME")
}

func buildOf(pkg string) PortalBuild {
	return pick(pkg == OldPortal.pkg(), OldPortal, pick(pkg == NewPortal.pkg(), NewPortal, NoPortal))
}

func version(pkg string) string { return [...]string{"1.0", "0.4.7", "0.7.0"}[buildOf(pkg)] }

func (b PortalBuild) success(result any) string {
	return encode(object{"status", "success", pick(b == OldPortal, "data", "result"), result})
}

func failure(message string) string { return encode(object{"status", "error", "error", message}) }

// portalState is what the new build remembers, for when Android does not answer it.
type portalState struct {
	wedged bool
	last   map[string]reading // by endpoint
}

type reading struct {
	value object
	time  time.Time
}

// WedgePortal makes the Portal's reads of the screen time out, or work again.
// The new build then answers with its last reading, marked as degraded.
func (p *Phone) WedgePortal(on bool) { p.Do(func() { p.portal.wedged = on }) }

func (p *Phone) serves(b PortalBuild) bool {
	return p.app(b.pkg()) != nil && p.lists(enabledServices, b.service()) && !p.automating
}

func (p *Phone) portalRead(b PortalBuild, address *url.URL) string {
	endpoint := strings.TrimPrefix(address.Path, "/")
	switch {
	case endpoint == "version":
		return b.success(version(b.pkg()))
	case endpoint == "auth_token" && b == NewPortal:
		return b.success(portalToken)
	case endpoint == "packages" && b == OldPortal:
		apps := p.launchable()
		return encode(object{"status", "success", "count", len(apps), "packages", apps})
	case endpoint == "ping" && (b == OldPortal || p.serves(b)): // the old build answers with its service off
		return b.success("pong")
	case !p.serves(b):
		return failure("Accessibility service not available")
	case endpoint == "packages":
		return b.success(p.launchable())
	case endpoint != "state_full" && endpoint != "a11y_tree_full" && endpoint != "phone_state":
		return failure("Unknown endpoint: " + address.Path)
	}
	value, problem := p.portalLook(b, endpoint, address.Query().Get("filter") != "false")
	switch {
	case problem != "":
		return failure(problem)
	case b == NewPortal && endpoint == "state_full":
		return b.success(value)
	}
	return b.success(encode(value))
}

func (p *Phone) portalLook(b PortalBuild, endpoint string, filter bool) (value object, problem string) {
	key := endpoint + pick(filter, "", "/all")
	last, cached := p.portal.last[key]
	switch {
	case p.portal.wedged && b == NewPortal && cached:
		return append(object{"degraded", true, "degradedReason", "a11y_timeout", "snapshotAgeMs", time.Since(last.time).Milliseconds()}, last.value...), ""
	case p.portal.wedged && b == NewPortal:
		return nil, "accessibility read unavailable and no cached snapshot exists (degraded; reason=a11y_timeout)"
	case p.portal.wedged, p.asleep && endpoint != "phone_state":
		return nil, pick(b == OldPortal, "No active window available", "No active window or root filtered out")
	}
	w := p.focused()
	root := w.Nodes()
	switch endpoint {
	case "phone_state":
		value = p.phoneState(root)
	case "a11y_tree_full":
		value = nodeJSON(root, w.id, 0, filter)
	default:
		value = object{"a11y_tree", nodeJSON(root, w.id, 0, filter), "phone_state", p.phoneState(root), "device_context", p.deviceContext()}
	}
	if p.portal.last == nil {
		p.portal.last = map[string]reading{}
	}
	p.portal.last[key] = reading{value, time.Now()}
	return value, ""
}

// portalWrite types. Unless told otherwise it first clears the field.
func (p *Phone) portalWrite(b PortalBuild, path string, values map[string]string) string {
	text, all := "", true
	switch encoded, given := values["base64_text"]; path {
	case "/keyboard/clear":
	case "/keyboard/input":
		var ok bool
		if text, ok = decodeBase64(encoded); !ok || !given {
			return failure("input failed")
		}
		all = values["clear"] == "" || strings.EqualFold(values["clear"], "true")
	default:
		return failure("Unknown method: " + path)
	}
	switch w := p.focused(); {
	case b == NewPortal && !p.serves(b):
		return failure("Accessibility service not available")
	case p.settings[currentKeyboard] == b.keyboard() && w.Commit(text, all):
		return b.success("input done via IME (clear=" + pick(all, "true", "false") + ")")
	case b == OldPortal:
		return failure("IME not active")
	case w.SetText(text, all):
		return b.success("input done via Accessibility (clear=" + pick(all, "true", "false") + ")")
	}
	return failure("input failed (IME not active and Accessibility fallback failed)")
}
