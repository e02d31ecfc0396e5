package fleet

import (
	"encoding/json"
	"strings"
	"time"
	"unicode"

	"agentkit/dataflow/supervisor"
)

// partService carries a board's part, which may be too large for the control connection.
const partService = "part"

// maxText bounds, in bytes, a text from another machine.
const maxText = 4 << 10

// Orders is all that the hub wants of one board.
type Orders struct {
	// Refusal is why the hub will have nothing to do with the board. Nothing else is then set.
	Refusal string `json:"refusal,omitempty"`
	// Run tells this start of the hub from any other.
	Run string `json:"run,omitempty"`
	// Digest is that of the board's part.
	Digest   string `json:"digest,omitempty"`
	Stopping bool   `json:"stopping,omitempty"`
	Halted   bool   `json:"halted,omitempty"`
	// Halts counts the hub's halts over all its runs, so that a board can tell that it missed one.
	Halts uint64 `json:"halts,omitempty"`
	// MakeSafe names the actuators that must drop their commands, once for each token.
	MakeSafe map[string]string `json:"make_safe,omitempty"`
}

// News is all that a board has to say of itself.
type News struct {
	Simulated bool `json:"simulated,omitempty"`
	// Run and Digest are those of the orders that its nodes run under.
	Run    string `json:"run,omitempty"`
	Digest string `json:"digest,omitempty"`
	// Refused is the digest of a part that it does not run, for the reason in Problem.
	Refused string `json:"refused,omitempty"`
	Problem string `json:"problem,omitempty"`
	// Stranded names what the change to Digest could not make safe.
	Stranded string `json:"stranded,omitempty"`
	// Linked says that it takes commands and streams from the hub.
	Linked bool `json:"linked,omitempty"`

	// Halted and Halts are the hub's, as the board holds them.
	Halted bool   `json:"halted,omitempty"`
	Halts  uint64 `json:"halts,omitempty"`
	// Confirmed says that this halt has been carried out, with the outcome in HaltError.
	Confirmed bool   `json:"confirmed,omitempty"`
	HaltError string `json:"halt_error,omitempty"`
	// OwnHalt is a token for the latest halt that was given on the board, while that stands.
	OwnHalt string `json:"own_halt,omitempty"`

	// Stopped is the run whose stop has been carried out, with the outcome in StopError.
	Stopped   string `json:"stopped,omitempty"`
	StopError string `json:"stop_error,omitempty"`
	// MadeSafe echoes what has been done of [Orders.MakeSafe].
	MadeSafe map[string]string `json:"made_safe,omitempty"`
}

// inert returns the news with each text that is shown made fit for that.
func (n News) inert() News {
	n.Problem, n.Stranded, n.HaltError, n.StopError = inert(n.Problem), inert(n.Stranded), inert(n.HaltError), inert(n.StopError)
	return n
}

// runs reports whether the board's nodes are those that the orders want.
func (n News) runs(o Orders) bool { return o.Run != "" && n.Run == o.Run && n.Digest == o.Digest }

func (n News) refuses(digest string) bool { return n.Refused != "" && n.Refused == digest }

// frame is one message on the control connection. It holds a state, a question or an answer.
type frame struct {
	// Clock is the sender's time on this connection, and Echo the latest that it has heard.
	Clock time.Duration `json:"clock"`
	Echo  time.Duration `json:"echo"`
	state
	Question *question `json:"question,omitempty"`
	Answer   *answer   `json:"answer,omitempty"`
}

// state is the part of a frame that is sent again and again.
type state struct {
	Orders *Orders `json:"orders,omitempty"`
	News   *News   `json:"news,omitempty"`
	// Facts are of the run and digest in the same frame.
	Facts *supervisor.Facts `json:"facts,omitempty"`
	// Mark is the latest that has come over the bus: see [courier].
	Mark string `json:"mark,omitempty"`
	// Events are sent once, each in protobuf.
	Events [][]byte `json:"events,omitempty"`
}

type question struct {
	ID     uint64          `json:"id"`
	Method string          `json:"method"`
	Body   json.RawMessage `json:"body,omitempty"`
}

type answer struct {
	ID    uint64          `json:"id"`
	Body  json.RawMessage `json:"body,omitempty"`
	Error string          `json:"error,omitempty"`
}

// inert makes another machine's text fit for a terminal and a log.
func inert(text string) string {
	if len(text) > maxText {
		text = text[:maxText] + "…"
	}
	return strings.Map(func(r rune) rune {
		if r == '\n' || unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, text)
}
