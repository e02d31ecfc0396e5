package fleet

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"agentkit/dataflow/link"
	"agentkit/dataflow/logs"
	"agentkit/internal/home"
)

// ledger is what a hub remembers of its machines, whichever flow it runs next.
type ledger struct {
	Halts uint64 `json:"halts"`
	// Running gives the flow of each machine that may be running nodes.
	Running map[string]string `json:"running"`
	// Owed gives, by machine, what is still to be done of [Orders.MakeSafe].
	Owed map[string]map[string]string `json:"owed"`
}

func ledgerFile(state home.Home) string { return filepath.Join(state.Fleet(), "machines.json") }

// loadLedger returns a usable ledger even with an error.
func loadLedger(state home.Home) (ledger, error) {
	found, err := load[ledger](ledgerFile(state))
	if found == nil {
		found = new(ledger)
	}
	return found.clone(), err
}

func (l ledger) clone() ledger {
	c := ledger{Halts: l.Halts, Running: map[string]string{}, Owed: map[string]map[string]string{}}
	maps.Copy(c.Running, l.Running)
	for machine, nodes := range l.Owed {
		if len(nodes) > 0 {
			c.Owed[machine] = maps.Clone(nodes)
		}
	}
	return c
}

// keepLedger saves the ledger after each change, so that nothing else waits for the disk.
func (h *Hub) keepLedger(ctx context.Context) {
	for failed := false; ; {
		select {
		case <-h.unsaved:
		case <-ctx.Done():
			select {
			case <-h.unsaved:
			default:
				return
			}
		}
		h.mu.Lock()
		now := h.ledger.clone()
		h.mu.Unlock()
		err := save(ledgerFile(h.config.Home), now)
		if err != nil && !failed {
			h.config.Nodes.Note(logs.Warn, "what the machines run is not being saved: "+err.Error())
		}
		failed = err != nil
	}
}

// Untended names the machines that may be running a flow, or any flow for "",
// while no hub runs in this state folder that could pass a halt on to them.
func Untended(state home.Home, flow string) ([]string, error) {
	if state.HubLock().Held() {
		return nil, nil
	}
	found, err := loadLedger(state)
	if err != nil || len(found.Running) == 0 {
		return nil, err
	}
	joined, err := link.Joined(state)
	return slices.DeleteFunc(joined, func(machine string) bool {
		runs, ok := found.Running[machine]
		return !ok || flow != "" && runs != flow
	}), err
}
