package link

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"unicode"
)

const (
	tokenFamily  = "agentkit"
	tokenVersion = "1"
	secretSize   = 16
	checksumSize = 4
	maxToken     = 4096
	maxAddresses = 8
	maxName      = 255
)

var (
	errNotToken     = errors.New("that is not a token; `agentkit invite MACHINE` on the hub prints one")
	errDamagedToken = errors.New("the token is damaged or cut short; copy all of it again")
)

// token is all that a machine needs to find its hub, to know it, and to be let in once.
type token struct {
	hub       digest
	secret    []byte
	machine   string
	addresses []string
}

func (t token) String() string {
	words := strings.Join(append([]string{t.machine}, t.addresses...), "\n")
	body := bytes.Join([][]byte{t.hub, t.secret, []byte(words)}, nil)
	return tokenFamily + tokenVersion + "." + base64.RawURLEncoding.EncodeToString(append(body, digestOf(body)[:checksumSize]...))
}

// CheckToken says what is wrong with the form of a token. Its errors never quote it.
func CheckToken(text string) error {
	_, err := parseToken(text)
	return err
}

func parseToken(text string) (token, error) {
	head, encoded, found := strings.Cut(strings.TrimSpace(text), ".")
	version, ours := strings.CutPrefix(head, tokenFamily)
	number, err := strconv.ParseUint(version, 10, 16)
	if !found || !ours || err != nil || len(text) > maxToken {
		return token{}, errNotToken
	}
	if version != tokenVersion {
		return token{}, fmt.Errorf("the token has format %d and this agentkit reads format %s; upgrade the older of the hub and this machine", number, tokenVersion)
	}
	raw, err := base64.RawURLEncoding.Strict().DecodeString(encoded)
	if err != nil || len(raw) < sha256.Size+secretSize+checksumSize {
		return token{}, errDamagedToken
	}
	body, checksum := raw[:len(raw)-checksumSize], raw[len(raw)-checksumSize:]
	words := strings.Split(string(body[sha256.Size+secretSize:]), "\n")
	t := token{hub: body[:sha256.Size], secret: body[sha256.Size:][:secretSize], machine: words[0], addresses: words[1:]}
	if !bytes.Equal(checksum, digestOf(body)[:checksumSize]) || checkName(t.machine) != nil || checkAddresses(t.addresses) != nil {
		return token{}, errDamagedToken
	}
	return t, nil
}

func checkName(machine string) error {
	if machine == "" || len(machine) > maxName || machine != Printable(machine) {
		return fmt.Errorf("%.40q cannot be the name of a machine", machine)
	}
	return nil
}

func checkAddresses(addresses []string) error {
	if len(addresses) == 0 || len(addresses) > maxAddresses {
		return fmt.Errorf("a token holds 1 to %d addresses, not %d", maxAddresses, len(addresses))
	}
	for _, address := range addresses {
		host, port, err := net.SplitHostPort(address)
		number, _ := strconv.ParseUint(port, 10, 32)
		if err != nil || host == "" || net.ParseIP(host).IsUnspecified() || number == 0 || number > 65535 ||
			len(address) > maxName || address != Printable(address) || strings.ContainsAny(address, " /") {
			return fmt.Errorf("%.60q is not an address that a machine can dial; write HOST:PORT", address)
		}
	}
	return nil
}

// Printable makes what another machine said harmless to a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return '?'
	}, text)
}
