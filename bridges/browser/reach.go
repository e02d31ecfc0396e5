package browser

import (
	"errors"
	"net"
	"net/url"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"agentkit/bridges/browser/cdp"
	"agentkit/bridges/folder"
	"agentkit/bridges/uitree"
	"agentkit/bridges/web"
)

// maxAddress bounds an address that a caller gives.
const maxAddress = 32 << 10

// Reach is where a browser may go.
type Reach struct {
	// Hosts is empty for any host.
	Hosts []web.Host
	// Files allows file: addresses, other than those at or below the absolute paths in Protected.
	Files     bool
	Protected []string
}

// Check returns an address that may be opened, in the form to give to the browser.
// Its error is a [uitree.Refusal].
func (r Reach) Check(address string) (string, error) {
	if len(address) > maxAddress {
		return "", uitree.Refuse(uitree.Malformed, "the address is over the limit of %d KiB", maxAddress>>10)
	}
	if address = strings.TrimSpace(address); address == blankPage {
		return address, nil
	}
	switch scheme, _, _ := strings.Cut(strings.ToLower(address), ":"); scheme {
	case "http", "https", "file":
	case "javascript", "data", "blob", "about", "chrome", "chrome-extension", "devtools", "edge", "filesystem", "view-source":
		return "", uitree.Refuse(uitree.Forbidden, "%s: addresses are never opened; give an http or https one", scheme)
	default:
		return "", uitree.Refuse(uitree.Malformed, "%q is not a web address; write it whole, as in https://example.com/", clip(address, 100))
	}
	u, err := parseAddress(address)
	if err != nil || u.Opaque != "" || u.Scheme != "file" && u.Hostname() == "" {
		return "", uitree.Refuse(uitree.Malformed, "%q is not a well-formed address", clip(address, 100))
	}
	return address, r.admit(u)
}

// parseAddress reads the scheme and host of an address and, for a file, its path.
// A web address's path may hold what Go will not parse, such as a bare percent sign.
func parseAddress(address string) (*url.URL, error) {
	scheme, rest, _ := strings.Cut(address, "://")
	ends := `/\?#`
	if strings.EqualFold(scheme, "file") {
		ends = "?#"
	}
	if end := strings.IndexAny(rest, ends); end >= 0 {
		address = address[:len(scheme)+len("://")+end]
	}
	return url.Parse(address)
}

// admit judges an http, https or file address.
func (r Reach) admit(u *url.URL) error {
	switch {
	case u.Scheme != "file":
		if len(r.Hosts) > 0 && !web.Allows(r.Hosts, u) {
			return uitree.Refuse(uitree.Forbidden, "%s is not an allowed host; add it to the node's allow list", clip(u.Host, 300))
		}
	case !r.Files:
		return uitree.Refuse(uitree.Forbidden, "file: addresses are off; set allow_file: true on the node")
	case r.shields(u):
		return uitree.Refuse(uitree.Forbidden, "%s is protected or not on this machine, and is never opened", clip(u.Host+u.Path, 300))
	}
	return nil
}

func (r Reach) shields(u *url.URL) bool {
	path := filepath.Clean(u.Path)
	if runtime.GOOS == "windows" {
		path = strings.TrimPrefix(path, `\`)
	}
	root := filepath.VolumeName(path) + string(filepath.Separator)
	name, err := filepath.Rel(root, path)
	// /proc holds the node's secrets, and its links lead elsewhere for the browser than they do here.
	top, _, _ := strings.Cut(name, "/")
	if err != nil || u.Host != "" && u.Host != "localhost" || strings.HasPrefix(root, `\\`) || top == "proc" || top == "dev" {
		return true
	}
	_, err = folder.Folder{Path: root, Protected: append(slices.Clip(r.Protected), "/proc")}.Locate(name)
	return err != nil
}

// mayShow judges the page that a tab is on. Somebody else may have taken it there.
func (r Reach) mayShow(address string) error {
	scheme, _, _ := strings.Cut(address, ":")
	var err error
	switch scheme {
	case "chrome", "edge", "devtools", "chrome-extension", "view-source":
		err = errors.New("it is one of the browser's own")
	case "http", "https", "file":
		if scheme != "file" && len(r.Hosts) == 0 {
			return nil
		}
		err = r.admitText(address)
	}
	if err != nil {
		return uitree.Refuse(uitree.Unavailable, "the tab's page is not shown, so navigate elsewhere: %v", err)
	}
	return nil
}

func (r Reach) admitText(address string) error {
	u, err := parseAddress(address)
	if err != nil {
		return uitree.Refuse(uitree.Forbidden, "%q is not a well-formed address", clip(address, 100))
	}
	return r.admit(u)
}

// fence returns the parameters of Fetch.enable, or nil if no request need be vetted.
// Without Files, no page from which a file could be reached is ever open.
func (r Reach) fence() cdp.Params {
	switch {
	case len(r.Hosts) > 0:
		return cdp.Params{"patterns": []cdp.Params{{"urlPattern": "*"}}}
	case r.Files:
		return cdp.Params{"patterns": []cdp.Params{{"urlPattern": "file:*"}}}
	}
	return nil
}

// flags stops what the fence does not see: WebSockets, WebRTC and connections made ahead of need.
// The resolver's rules also apply to bare addresses. A proxy would go round them.
func (r Reach) flags() []string {
	if len(r.Hosts) == 0 {
		return nil
	}
	var rules []string
	for _, host := range r.Hosts {
		if name, port := host.Pattern(); port == "" || strings.HasPrefix(name, "*") {
			rules = append(rules, "EXCLUDE "+name)
		} else {
			rules = append(rules, "MAP "+net.JoinHostPort(name, port)+" "+net.JoinHostPort(name, port))
		}
	}
	return []string{
		"--host-resolver-rules=" + strings.Join(append(rules, "MAP * ~NOTFOUND"), ","),
		"--no-proxy-server", "--webrtc-ip-handling-policy=disable_non_proxied_udp",
	}
}
