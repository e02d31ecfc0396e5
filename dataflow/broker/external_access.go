package broker

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"google.golang.org/protobuf/proto"

	pb "agentkit/proto/agentkit/v1"
)

// Check says what is wrong with the flags, without connecting.
func (e External) Check() error {
	_, err := e.guests("check", func(password string) (string, error) { return password, nil })
	return err
}

// guests never puts an address into an error, since any part of a faulty one may be a password.
func (e External) guests(run string, fill func(string) (string, error)) (g Guests, err error) {
	prefix := cmp.Or(e.Prefix, string(Subjects))
	if ok, _ := regexp.MatchString(`^[\w-]+(\.[\w-]+)*$`, prefix); !ok { // the pattern is valid
		return g, fmt.Errorf("--nats-prefix %q: use letters, digits, _ and -, with dots between the parts", prefix)
	}
	urls, login, err := parseURLs(e.URLs, e.CA != "" || e.Cert != "")
	switch {
	case err != nil:
		return g, fmt.Errorf("--nats: %w", err)
	case (e.Cert == "") != (e.Key == ""):
		return g, errors.New("--nats-cert and --nats-key go together")
	case login != "" && e.Creds != "":
		return g, errors.New("give a user in --nats or --nats-creds, and not both")
	case e.NodeUser != "" && e.NodeCreds != "":
		return g, errors.New("give --nats-node-user or --nats-node-creds, and not both")
	}
	// Nodes start in folders of their own.
	for flag, file := range map[string]*string{"creds": &e.Creds, "ca": &e.CA, "cert": &e.Cert, "key": &e.Key, "node-creds": &e.NodeCreds} {
		if *file, err = findFile(*file); err != nil {
			return g, fmt.Errorf("--nats-%s: %w", flag, err)
		}
	}
	g.Core = &pb.BusAccess{
		External: true, Url: urls[0], MoreUrls: urls[1:], Prefix: prefix + "." + run,
		CredsFile: e.Creds, CaFile: e.CA, CertFile: e.Cert, KeyFile: e.Key,
	}
	if g.Core.User, g.Core.Password, err = parseLogin(login, fill); err != nil {
		return g, fmt.Errorf("--nats: %w", err)
	}
	if g.Nodes = g.Core; e.NodeUser != "" || e.NodeCreds != "" {
		g.Nodes = proto.CloneOf(g.Core)
		g.Nodes.CredsFile = e.NodeCreds
		if g.Nodes.User, g.Nodes.Password, err = parseLogin(e.NodeUser, fill); err != nil {
			return g, fmt.Errorf("--nats-node-user: %w", err)
		}
	}
	return g, nil
}

func findFile(name string) (string, error) {
	if name == "" {
		return "", nil
	}
	if _, err := os.ReadFile(name); err != nil {
		return "", err
	}
	return filepath.Abs(name)
}

// parseURLs returns the addresses without their login. If one is to have TLS, all are.
func parseURLs(list string, secure bool) (urls []string, login string, err error) {
	for item := range strings.SplitSeq(list, ",") {
		scheme, rest, _ := strings.Cut(strings.TrimSpace(item), "://")
		at := strings.LastIndexByte(rest, '@')
		host := strings.TrimSuffix(rest[at+1:], "/")
		address, err := url.Parse("nats://" + host)
		if scheme != "nats" && scheme != "tls" || err != nil || address.Hostname() == "" || address.Host != host {
			return nil, "", fmt.Errorf("address %d is not of the form nats://HOST:PORT or tls://USER:PASSWORD@HOST:PORT; write a comma in a password as %%2C", len(urls)+1)
		}
		if at >= 0 {
			if login != "" && login != rest[:at] {
				return nil, "", errors.New("the addresses have different users or passwords; give them once, in the first")
			}
			login = rest[:at]
		}
		secure = secure || scheme == "tls"
		urls = append(urls, net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "4222")))
	}
	for i, address := range urls {
		if urls[i] = "nats://" + address; secure {
			urls[i] = "tls://" + address
		}
	}
	return urls, login, nil
}

func parseLogin(login string, fill func(string) (string, error)) (user, password string, err error) {
	if login == "" {
		return "", "", nil
	}
	user, password, _ = strings.Cut(login, ":")
	user, userErr := url.PathUnescape(user)
	password, passwordErr := url.PathUnescape(password)
	switch {
	case userErr != nil || passwordErr != nil:
		return "", "", errors.New("write a % in a user or password as %25")
	case user == "" || password == "":
		return "", "", errors.New("give both parts of USER:PASSWORD; a token alone is not supported")
	}
	password, err = fill(password)
	return user, password, err
}
