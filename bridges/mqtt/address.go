package mqtt

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
)

// maxPEM is several times a system's whole bundle of authorities.
const maxPEM = 4 << 20

// Address says where a broker listens.
type Address struct {
	host, port string
	secure     bool
}

// ParseAddress reads mqtt://HOST[:PORT] or, for TLS, mqtts://HOST[:PORT].
func ParseAddress(text string) (Address, error) {
	if strings.Contains(text, "@") { // not quoted, as it may hold a password
		return Address{}, errors.New("the address holds a login; give that as username and password")
	}
	wrong := fmt.Errorf("%q is not a broker's address; write mqtt://HOST:PORT, or mqtts://HOST:PORT for TLS", text)
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return Address{}, wrong
	}
	usual := map[string]string{"mqtt": "1883", "mqtts": "8883"}[u.Scheme]
	port, err := strconv.ParseUint(cmp.Or(u.Port(), usual), 10, 16)
	if usual == "" || err != nil || port == 0 {
		return Address{}, wrong
	}
	return Address{host: strings.ToLower(u.Hostname()), port: strconv.FormatUint(port, 10), secure: u.Scheme == "mqtts"}, nil
}

// Secure reports whether the broker is reached over TLS.
func (a Address) Secure() bool { return a.secure }

// String returns HOST:PORT.
func (a Address) String() string { return net.JoinHostPort(a.host, a.port) }

// Certificates names PEM files. Without a CA, the system's authorities are trusted.
type Certificates struct {
	CA, Cert, Key string
}

// load is called for each connection, which so picks up a renewed certificate.
func (c Certificates) load(host string) (*tls.Config, error) {
	config := &tls.Config{ServerName: host, MinVersion: tls.VersionTLS12}
	if c.CA != "" {
		pem, err := readPEM(c.CA)
		if err != nil {
			return nil, fmt.Errorf("ca_file: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("ca_file: %s holds no certificate in PEM form", c.CA)
		}
	}
	if c.Cert != "" {
		cert, certErr := readPEM(c.Cert)
		key, keyErr := readPEM(c.Key)
		pair, err := tls.X509KeyPair(cert, key)
		if err = cmp.Or(certErr, keyErr, err); err != nil {
			return nil, fmt.Errorf("cert_file and key_file: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func readPEM(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxPEM))
}
