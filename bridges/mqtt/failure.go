package mqtt

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/eclipse/paho.golang/packets"
	"github.com/eclipse/paho.golang/paho"
)

// refusal is a failure that needs a change of settings, here or at the broker.
type refusal struct{ error }

func disconnectError(d *paho.Disconnect) error {
	if d.ReasonCode == packets.DisconnectSessionTakenOver {
		return errors.New("another client took over its id; two flows may share a client_id, a Home Assistant id or an actuator's topic")
	}
	return fmt.Errorf("it ended the connection: %s", reason(d.ReasonCode, d.Packet().Reason()))
}

// reason shortens paho's paragraph about a reason code to the code's name.
func reason(code byte, paragraph string) string {
	name, _, _ := strings.Cut(paragraph, " - ")
	return fmt.Sprintf("%s (0x%02X)", cmp.Or(strings.TrimSuffix(name, "."), "no known reason"), code)
}

func hungUp(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || ok && (op.Op == "read" || op.Op == "write")
}

// explain words a failure for the owner, and the same way each time: with no local port in it.
func explain(err error) error {
	op, isOp := errors.AsType[*net.OpError](err)
	invalid, isInvalid := errors.AsType[x509.CertificateInvalidError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, plain := errors.AsType[tls.RecordHeaderError](err)
	lookup, unnamed := errors.AsType[*net.DNSError](err)
	switch {
	case isInvalid && invalid.Reason == x509.Expired:
		// No refusal, since a board's clock is wrong until it has been set.
		return errors.New("its certificate has expired or is not valid yet; check that and this machine's clock")
	case untrusted:
		return refusal{fmt.Errorf("%w; check ca_file, and that the address is a name in the certificate", err)}
	case plain:
		return refusal{errors.New("its answer is not TLS; check the port, or write mqtt://")}
	case isOp && op.Op == "remote error":
		return refusal{fmt.Errorf("it refused the TLS connection (%w); check cert_file and key_file", op.Err)}
	case unnamed:
		return fmt.Errorf("its name was not found (%s)", lookup.Name)
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("it did not answer within %s", connectLimit)
	case hungUp(err):
		return errors.New("the connection was closed")
	case isOp:
		return op.Err
	}
	return err
}

var errOldBroker = refusal{errors.New("it does not speak MQTT 5, the only version supported; upgrade it (Mosquitto has it since 1.6)")}

func connectError(code byte) error {
	switch code {
	case packets.ConnackUnsupportedProtocolVersion:
		return errOldBroker
	case packets.ConnackBadUsernameOrPassword, packets.ConnackNotAuthorized:
		return refusal{errors.New("it refused the login; check username and password")}
	case packets.ConnackInvalidClientID:
		return refusal{errors.New("it refused the client's id; set client_id to one that it allows")}
	}
	return fmt.Errorf("it refused the connection: %s", reason(code, (&packets.Connack{ReasonCode: code}).Reason()))
}
