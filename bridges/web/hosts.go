package web

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Host is one entry of a list of allowed hosts.
type Host struct {
	// name is a whole name or address or, under wildcard, how a name ends.
	name     string
	wildcard bool
	// port is "" for any.
	port string
}

// ParseHost reads "host", "host:port" or "*.example.com". Without a port, every port is allowed.
func ParseHost(text string) (Host, error) {
	name, port, err := net.SplitHostPort(text)
	if err != nil {
		name = strings.TrimSuffix(strings.TrimPrefix(text, "["), "]")
	}
	number, portErr := strconv.ParseUint(port, 10, 16)
	h := Host{name: canonical(name)}
	if err == nil {
		h.port = strconv.FormatUint(number, 10)
	}
	if rest, ok := strings.CutPrefix(h.name, "*."); ok {
		h.name, h.wildcard, name = "."+rest, true, rest
	}
	_, addressErr := netip.ParseAddr(name)
	if err == nil && portErr != nil || addressErr != nil && !isName(name) {
		return Host{}, fmt.Errorf("%q is not a host; write example.com, example.com:8080 or *.example.com, in ASCII and with no scheme or path", text)
	}
	return h, nil
}

// HostOf returns the entry that allows u's host, on any port.
func HostOf(u *url.URL) Host { return Host{name: canonical(u.Hostname())} }

// AnyPublic returns the entry that allows every host with a public address.
func AnyPublic() Host { return Host{wildcard: true} }

// Pattern returns the entry's name or address, or "*.example.com", and its port, or "" for any.
func (h Host) Pattern() (name, port string) {
	if h.wildcard {
		return "*" + h.name, h.port
	}
	return h.name, h.port
}

// Allows reports whether an http or https URL is on one of hosts, going by its name alone.
func Allows(hosts []Host, u *url.URL) bool {
	allowed, _ := match(hosts, u)
	return allowed
}

func isName(name string) bool {
	return !slices.Contains(strings.Split(strings.TrimSuffix(name, "."), "."), "") &&
		strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789-_.") == ""
}

func canonical(name string) string {
	if address, err := netip.ParseAddr(name); err == nil {
		return address.String()
	}
	return strings.ToLower(strings.TrimSuffix(name, "."))
}

func portOf(u *url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}

// match reports whether hosts allow u, and whether they do so by its very name.
func match(hosts []Host, u *url.URL) (allowed, named bool) {
	name := canonical(u.Hostname())
	for _, h := range hosts {
		switch {
		case h.port != "" && h.port != portOf(u):
		case h.wildcard:
			allowed = allowed || strings.HasSuffix(name, h.name)
		case h.name == name:
			return true, true
		}
	}
	return allowed, false
}

// isPublic reports whether an address lies outside this machine and its networks.
func isPublic(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	if netip.MustParsePrefix("64:ff9b::/96").Contains(address) { // NAT64 carries an IPv4 address
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	for _, reserved := range []string{"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "240.0.0.0/4", "64:ff9b:1::/48", "fec0::/10"} {
		if netip.MustParsePrefix(reserved).Contains(address) {
			return false
		}
	}
	return address.IsGlobalUnicast() && !address.IsPrivate()
}
