package record

import (
	"cmp"
	"strings"
	"time"

	pb "agentkit/proto/agentkit/v1"
)

// maxListed is how many gaps a summary lists. It counts them all.
const maxListed = 100

// Summary is what a recording holds, as `agentkit record info --json` prints it.
type Summary struct {
	Version int `json:"version"`
	Start
	Seconds float64 `json:"seconds"`
	// Messages counts those in the file, which are all that were sent only if it is Complete.
	Messages uint64    `json:"messages"`
	Complete bool      `json:"complete"`
	Outputs  []*Output `json:"outputs"`
	// Gaps lists the first of GapCount, and a cut.
	Gaps     []PlacedGap `json:"gaps"`
	GapCount int         `json:"gap_count"`
	// Dropped counts, by "node/input", what the flow's own inputs did not take.
	Dropped map[string]uint64 `json:"dropped"`

	length  time.Duration
	outputs map[string]*Output
	end     *End
	// flaw is the first gap of the file as a whole.
	flaw *PlacedGap
	// firstDrop is when each node was first seen to drop.
	firstDrop map[string]time.Duration
	holed     bool
}

// Output is one output's part of a [Summary].
type Output struct {
	Source string `json:"source"`
	// Type is a protobuf message's name, json, bytes or arrow. It is "mixed" if it varies, and "" with no message.
	Type     string `json:"type"`
	Messages uint64 `json:"messages"`
	Bytes    uint64 `json:"bytes"`
	// Missing counts the messages that are known to be. Unless Exact is set, there may be more.
	Missing uint64 `json:"missing"`
	Exact   bool   `json:"exact"`

	largest int
	// last is when its latest message was sent, and nextToLast the one before.
	last, nextToLast time.Duration
	// silence is its longest time without a message.
	silence  time.Duration
	firstGap *PlacedGap
}

// PlacedGap is a gap in a [Summary].
type PlacedGap struct {
	Source  string  `json:"source,omitempty"`
	Seconds float64 `json:"seconds"`
	Gap

	// since is the last moment at which nothing was missing for certain.
	since time.Duration
}

func (g PlacedGap) String() string {
	return strings.TrimPrefix(g.Source+": "+g.Gap.String(), ": ")
}

func newSummary() *Summary {
	return &Summary{
		Version: Version, Outputs: []*Output{}, Gaps: []PlacedGap{}, Dropped: map[string]uint64{},
		outputs: map[string]*Output{}, firstDrop: map[string]time.Duration{},
	}
}

// Unbroken reports whether the recording has all that was sent while it was made. It may have begun late.
func (s *Summary) Unbroken() bool { return s.end != nil && !s.holed }

func (s *Summary) add(e Entry) {
	s.length, s.Seconds = e.At, e.At.Seconds()
	o := s.outputs[e.Source]
	if o == nil && e.Source != "" {
		o = &Output{Source: e.Source, Exact: s.flaw == nil, last: e.At}
		s.outputs[e.Source], s.Outputs = o, append(s.Outputs, o)
	}
	switch {
	case e.Start != nil:
		s.Start = *e.Start
	case e.Message != nil:
		s.Messages++
		o.add(e)
	case e.Gap != nil:
		s.addGap(o, &PlacedGap{Source: e.Source, Seconds: e.At.Seconds(), Gap: *e.Gap, since: e.At})
	case e.Drops != nil:
		s.Dropped[e.Drops.Node+"/"+e.Drops.Input] += e.Drops.Count
		if _, before := s.firstDrop[e.Drops.Node]; !before {
			s.firstDrop[e.Drops.Node] = e.At
		}
	case e.End != nil:
		s.end = e.End
		for _, o := range s.Outputs {
			o.silence = max(o.silence, e.At-o.last)
		}
	}
	s.Complete = s.end != nil && s.GapCount == 0
}

func (s *Summary) addGap(o *Output, gap *PlacedGap) {
	s.holed = s.holed || gap.Reason != Late
	if s.GapCount++; len(s.Gaps) < maxListed || gap.Reason == Cut && o == nil {
		s.Gaps = append(s.Gaps, *gap)
	}
	if o != nil {
		if gap.since = o.last; o.Messages == 0 {
			gap.since = 0
		}
		o.Missing, o.Exact, o.firstGap = o.Missing+gap.Missing, o.Exact && gap.Missing > 0, cmp.Or(o.firstGap, gap)
	} else if s.flaw == nil {
		s.flaw = gap
		for _, o := range s.Outputs {
			o.Exact = false
		}
	}
}

func (o *Output) add(e Entry) {
	if kind := typeOf(e.Message); o.Messages == 0 {
		o.Type = kind
	} else if o.Type != kind {
		o.Type = "mixed"
	}
	size := len(e.Message.GetPayload())
	o.Messages, o.Bytes, o.largest = o.Messages+1, o.Bytes+uint64(size), max(o.largest, size)
	o.silence, o.nextToLast, o.last = max(o.silence, e.At-o.last), o.last, e.At
}

func typeOf(m *pb.Envelope) string {
	if m.GetType() != "" {
		return m.GetType()
	}
	return strings.ToLower(strings.TrimPrefix(m.GetEncoding().String(), "ENCODING_"))
}
