package rawbus_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	"agentkit/nodes/i2c"
	"agentkit/nodes/spi"
	pb "agentkit/proto/agentkit/v1"
)

type object = map[string]any

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func transfer(n *nodetest.Node, params object) ([]int, error) {
	result, err := nodetest.Call[map[string][]int](n, "transfer", params)
	return result["data"], err
}

// awaitWritten waits until a simulated chip has been sent exactly these lines.
func awaitWritten(t *testing.T, chip string, lines ...string) {
	t.Helper()
	want := strings.Join(lines, "\n") + "\n"
	for start := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		got, _ := os.ReadFile(chip + ".written")
		if string(got) == want {
			return
		}
		if time.Since(start) > 20*time.Second {
			t.Fatalf("the chip was sent %q; want %q", got, want)
		}
	}
}

func TestTheSafePayloadFollowsHaltsLossesAndTheStop(t *testing.T) {
	for _, c := range []struct {
		kind   *node.Kind
		config object
		file   string
	}{
		{i2c.Kind, object{"address": 0x20, "safe": []int{0xff}}, "i2c/1-0x20"},
		{spi.Kind, object{"device": "/dev/spidev0.1", "safe": "0xff"}, "spi/0.1"},
	} {
		t.Run(c.kind.Name(), func(t *testing.T) {
			t.Parallel()
			n := nodetest.Start(t, c.kind, nodetest.Setup{Config: c.config})
			chip := filepath.Join(n.SimDir, c.file)
			sent := []string{"0xff"}
			expect := func(line string) {
				t.Helper()
				sent = append(sent, line)
				awaitWritten(t, chip, sent...)
			}
			n.Send("transfer", object{"write": []int{1, 2}})
			expect("0x01 0x02")
			n.Halt()
			n.Resume()
			// A halt that overlaps the handler is made good once more after it. A call waits for that.
			if _, err := transfer(n, nil); node.ClassOf(err) != node.Invalid {
				t.Errorf("an empty transfer: %v", err)
			}
			if got, _ := os.ReadFile(chip + ".written"); strings.HasSuffix(string(got), "0xff\n0xff\n") {
				sent = append(sent, "0xff")
			}
			expect("0xff")

			must(t, os.Remove(chip))
			if _, err := transfer(n, object{"write": "3"}); err == nil || !strings.Contains(err.Error(), chip) {
				t.Errorf("with the chip unplugged: %v", err)
			}
			must(t, os.WriteFile(chip, nil, 0o600))
			expect("0xff")

			_, err := transfer(n, object{"write": "4"})
			must(t, err)
			expect("0x04")
			// A call that was refused never reached the chip, and leaves it as it is.
			if _, err := transfer(n, nil); node.ClassOf(err) != node.Invalid {
				t.Errorf("an empty transfer: %v", err)
			}
			awaitWritten(t, chip, sent...)
			must(t, n.Stop())
			expect("0xff")
		})
	}
}

func TestReadsAndScans(t *testing.T) {
	n := nodetest.Start(t, i2c.Kind, nodetest.Setup{})
	chip := filepath.Join(n.SimDir, "i2c", "1-0x76")
	must(t, errors.Join(os.WriteFile(chip, []byte("0x60 7\n"), 0o600), os.WriteFile(filepath.Join(n.SimDir, "i2c", "2-0x40"), nil, 0o600)))
	if got, err := transfer(n, object{"address": "0x76", "write": "0xd0", "read": 3}); err != nil || !slices.Equal(got, []int{0x60, 7, 0}) {
		t.Errorf("got %v, %v", got, err)
	}
	n.Send("transfer", object{"address": 0x76, "read": 1})
	if got := nodetest.Next[[]int](n, "data"); !slices.Equal(got, []int{0x60}) {
		t.Errorf("the output sent %v", got)
	}
	if got, err := nodetest.Call[map[string][]string](n, "scan", nil); err != nil || !slices.Equal(got["found"], []string{"0x76"}) {
		t.Errorf("the scan gave %v, %v", got, err)
	}
	if _, err := transfer(n, object{"address": "0x77", "read": 1}); node.ClassOf(err) != node.Transient {
		t.Errorf("an absent chip: %v", err)
	}
	if _, err := transfer(n, object{"read": 1}); node.ClassOf(err) != node.Invalid {
		t.Errorf("no address: %v", err)
	}
	must(t, os.WriteFile(chip, []byte("broken"), 0o600))
	if _, err := transfer(n, object{"address": "0x76", "write": "1"}); node.ClassOf(err) != node.Unknown {
		t.Errorf("a failed transfer: %v", err)
	}
}

func TestOnlyANodeConfinedToOneChipIsNotCritical(t *testing.T) {
	for config, want := range map[string]pb.Risk{`{}`: pb.Risk_RISK_CRITICAL, `{"address":32}`: pb.Risk_RISK_ACT} {
		if got := i2c.Kind.Describe(&pb.Setup{Config: config}).GetActions()[0]; got.GetName() != "transfer" || got.GetRisk() != want {
			t.Errorf("with %s: %v", config, got)
		}
	}
	n := nodetest.Start(t, i2c.Kind, nodetest.Setup{Config: object{"address": "0x20"}})
	must(t, os.WriteFile(filepath.Join(n.SimDir, "i2c", "1-0x50"), nil, 0o600))
	if _, err := transfer(n, object{"address": "0x50", "write": "0"}); node.ClassOf(err) != node.Invalid {
		t.Errorf("another address: %v", err)
	}
}
