package serve

import (
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
)

// site knows by which names the server may be called, and from which web pages. A page
// whose own name is made to point here (DNS rebinding) still sends that name as its Host.
type site struct {
	names, origins []string
	loopback       bool
	// certificate may be nil.
	certificate *certificate
}

func newSite(config Config, loopback bool, certificate *certificate) site {
	names := append([]string{"localhost", hostOf(config.Address)}, config.Hosts...)
	if own, err := os.Hostname(); err == nil && !loopback {
		short, _, _ := strings.Cut(hostOf(own), ".")
		names = append(names, hostOf(own), short, short+".local")
	}
	return site{names: names, origins: config.Origins, loopback: loopback, certificate: certificate}
}

// hostOf drops the port, which a tunnel or a proxy changes.
func hostOf(authority string) string {
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: authority}).Hostname()), ".")
}

// HostName checks a further name of the server, and returns it as it is compared.
func HostName(text string) (string, error) {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.String(), nil
	}
	parsed, err := url.Parse("//" + text)
	if err != nil || parsed.Host != text || !plainHost(hostOf(text)) {
		return "", errors.New("write one host name in ASCII, such as pi.example.org, with no scheme, path or wildcard")
	}
	return hostOf(text), nil
}

func plainHost(host string) bool {
	if _, err := netip.ParseAddr(host); err == nil {
		return true
	}
	return !slices.Contains(strings.Split(host, "."), "") && strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789-_.") == ""
}

// Origin checks the origin of a web page, and returns it as a browser sends it.
func Origin(text string) (string, error) {
	text = strings.ToLower(strings.TrimSuffix(text, "/"))
	parsed, err := url.Parse(text)
	if err != nil || text != parsed.Scheme+"://"+parsed.Host || strings.HasSuffix(text, ":") || !plainHost(hostOf(parsed.Host)) {
		return "", errors.New("write one origin in ASCII, such as https://app.example.org or http://localhost:5173, with no path or wildcard")
	}
	if usual, ok := map[string]int{"http": 80, "https": 443}[parsed.Scheme]; ok {
		text = strings.TrimSuffix(text, ":"+strconv.Itoa(usual))
	}
	return text, nil
}

func (s site) isCalled(host string) bool {
	// An address cannot be rebound, and one that is not this machine's may be a router's that forwards here.
	if address, err := netip.ParseAddr(host); err == nil && (!s.loopback || address.IsLoopback()) {
		return true
	}
	return host != "" && (slices.Contains(s.names, host) || s.certificate != nil && s.certificate.covers(host))
}

// admit reports whether a request may go on. If not, it has been answered.
func (s site) admit(w http.ResponseWriter, r *http.Request) bool {
	if host := hostOf(r.Host); !s.isCalled(host) {
		refuse(w, http.StatusForbidden, "this server is not called %.100q; its owner can allow that name with --serve-host", host)
		return false
	}
	origin, header := r.Header.Get("Origin"), w.Header()
	if origin == "" || strings.EqualFold(origin, "http://"+r.Host) && r.TLS == nil || strings.EqualFold(origin, "https://"+r.Host) {
		return true
	} else if !slices.Contains(s.origins, origin) {
		refuse(w, http.StatusForbidden, "pages from %.100q may not call this server; its owner can allow them with --serve-origin", origin)
		return false
	}
	header.Set("Access-Control-Allow-Origin", origin)
	header.Set("Access-Control-Expose-Headers", "*")
	header.Add("Vary", "Origin")
	if r.Method != http.MethodOptions {
		return true
	}
	// A browser asks first, and with no token.
	header.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	header.Set("Access-Control-Allow-Headers", "Authorization, *")
	header.Set("Access-Control-Max-Age", "600")
	w.WriteHeader(http.StatusNoContent)
	return false
}
