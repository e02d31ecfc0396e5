package broker

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
)

// maxLeafLine is well above a line with the longest subject.
const maxLeafLine = 4 << 10

// guard passes on the little of the leaf protocol that a board needs, in its own words. The
// server holds a leaf's messages to its rights, but trusts the rest: it would hand every other
// board a wildcard that draws out its local edges, or a loop mark that makes it hang up.
type guard struct {
	// name is what the server knows the leaf by. Of two with one name, it would keep only the later.
	name string
	// hears is the leaf's right to subscribe.
	hears []string

	connected bool
	// line has yet to end.
	line []byte
	// payload counts the bytes of a message that are still to come, and passing says whether they go on.
	payload int
	passing bool
}

// pass appends to out what the server may be told of the next bytes from the leaf.
func (g *guard) pass(out, in []byte) (_ []byte, err error) {
	for len(in) > 0 {
		if n := min(g.payload, len(in)); n > 0 {
			if g.passing {
				out = append(out, in[:n]...)
			}
			g.payload, in = g.payload-n, in[n:]
			continue
		}
		part, rest, ended := bytes.Cut(in, []byte("\n"))
		if g.line, in = append(g.line, part...), rest; len(g.line) > maxLeafLine {
			return out, fmt.Errorf("a line of the leaf protocol is longer than %d bytes", maxLeafLine)
		}
		if ended {
			if out, err = g.passLine(out, strings.Fields(string(g.line))); err != nil {
				return out, err
			}
			g.line = g.line[:0]
		}
	}
	return out, nil
}

func (g *guard) passLine(out []byte, words []string) ([]byte, error) {
	if len(words) == 0 {
		return out, nil
	}
	switch verb := words[0]; {
	case verb == "LMSG":
		size, err := strconv.ParseUint(words[len(words)-1], 10, 32)
		if err != nil || size > server.MAX_PAYLOAD_SIZE {
			return out, fmt.Errorf("%.20q is not the size of a message", words[len(words)-1])
		}
		// Any more words would name a subject to reply to, which no right covers.
		if g.payload, g.passing = int(size)+len("\r\n"), len(words) == 3; !g.passing {
			return out, nil
		}
	case verb == "CONNECT" && !g.connected:
		g.connected = true
		return fmt.Appendf(out, "CONNECT {\"name\":%q}\r\n", g.name), nil
	case (verb == "LS+" || verb == "LS-") && len(words) == 2 && g.mayHear(words[1]):
	case (verb == "PING" || verb == "PONG") && len(words) == 1:
	default:
		return out, nil
	}
	for _, word := range words {
		out = append(append(out, word...), ' ')
	}
	return append(out[:len(out)-1], "\r\n"...), nil
}

// mayHear reports whether one right covers all that a subscription matches.
func (g *guard) mayHear(subject string) bool {
	if _, found := slices.BinarySearch(g.hears, subject); found {
		return true
	}
	return slices.ContainsFunc(g.hears, func(right string) bool {
		stem, _, _ := strings.Cut(strings.TrimSuffix(right, ">"), "*") // spares most of the matching
		return strings.HasPrefix(subject, stem) && server.SubjectMatchesFilter(subject, right)
	})
}
