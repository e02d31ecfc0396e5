package record

import (
	"fmt"
	"math"
	"strings"
	"time"

	pb "agentkit/proto/agentkit/v1"
)

// forever is later than any entry.
const forever = time.Duration(math.MaxInt64)

// Entry is one thing in a recording. One of its pointers is set, or none where
// it only says that Source is recorded from here on.
type Entry struct {
	// At counts from the start of the recording, on a monotonic clock. It never falls.
	At time.Duration
	// Source is a "node/output", or "" for what concerns the whole file.
	Source string

	Start   *Start
	Message *pb.Envelope
	Gap     *Gap
	Drops   *Drops
	End     *End
}

// Start opens a recording.
type Start struct {
	Flow string `json:"flow"`
	// Began is the recorder's wall clock, for people.
	Began     time.Time `json:"began"`
	Simulated bool      `json:"simulated"`
	Release   string    `json:"release"`
	// Feeds holds the nodes that each node fed.
	Feeds map[string][]string `json:"feeds,omitempty"`
}

// Drops says that an input of the recorded flow did not take messages that were sent to it.
type Drops struct {
	Node  string `json:"node"`
	Input string `json:"input"`
	// Count is of those since the input's last Drops.
	Count uint64 `json:"count"`
}

// End closes a recording.
type End struct {
	// FlowEnded is false if the flow went on.
	FlowEnded bool `json:"flow_ended"`
	// Failed names the nodes that had failed for good.
	Failed []string `json:"failed,omitempty"`
}

// Reason says why a recording lacks messages.
type Reason string

// The reasons for a gap. The last two are never written, but found by a reader.
const (
	Late        Reason = "late"
	Lost        Reason = "lost"
	Overflow    Reason = "overflow"
	Restart     Reason = "restart"
	Unconfirmed Reason = "unconfirmed"
	Damaged     Reason = "damaged"
	Cut         Reason = "cut"
)

// Gap stands where messages are missing, or may be.
type Gap struct {
	Reason Reason `json:"reason"`
	// Missing is 0 if their number is not known.
	Missing uint64 `json:"missing,omitempty"`
	// Offset and Size place a cut or damage in the file, in bytes.
	Offset int64 `json:"offset,omitempty"`
	Size   int64 `json:"size,omitempty"`
}

func (g Gap) String() string {
	messages := count(g.Missing, "message")
	if g.Missing == 0 {
		messages = "an unknown number of messages"
	}
	switch g.Reason {
	case Late:
		return "the recording began late, after " + messages
	case Lost:
		return messages + " did not reach the recorder"
	case Overflow:
		return "the disk was too slow for " + messages
	case Restart:
		return "the sender restarted, and its last messages may be missing"
	case Unconfirmed:
		return "the sender did not confirm its last message, so more may be missing"
	case Damaged:
		return fmt.Sprintf("the file is damaged in the %s from byte %d", count(uint64(g.Size), "byte"), g.Offset)
	case Cut:
		return fmt.Sprintf("the file is cut short, and reads up to byte %d", g.Offset)
	}
	return fmt.Sprintf("%s missing (%.40q)", messages, g.Reason)
}

func count(n uint64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func nodeOf(source string) string {
	node, _, _ := strings.Cut(source, "/")
	return node
}
