package record

import (
	"time"

	pb "agentkit/proto/agentkit/v1"
)

// The columns that every export begins with.
const (
	secondsColumn = "seconds"
	timeColumn    = "time"
	sourceColumn  = "source"
	seqColumn     = "seq"
	gapColumn     = "gap"
	missingColumn = "missing"
)

// rows calls visit with each message and gap of the chosen outputs, and each gap of the whole file.
func (f *File) rows(chosen Selection, visit func(Entry) error) error {
	for e, err := range f.Entries(chosen.Has) {
		if err == nil && (e.Message != nil || e.Gap != nil) {
			err = visit(e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func sentAt(m *pb.Envelope) time.Time { return time.Unix(0, m.GetTimeUnixNano()).UTC() }
