package sim_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"agentkit/devices/gpio"
	"agentkit/devices/sim"
	"agentkit/devices/thermometer"
)

// holdVariable makes the test binary hold GPIO17 high on the board it names.
const holdVariable = "SIM_TEST_HOLD"

func TestMain(m *testing.M) {
	board := os.Getenv(holdVariable)
	if board == "" {
		os.Exit(m.Run())
	}
	out, err := sim.Board(board).Output(gpio.Line{Name: "GPIO17"}, true)
	if err != nil {
		panic(err)
	}
	fmt.Println("held")
	_, _ = io.Copy(io.Discard, os.Stdin)
	_ = out.Close()
}

func claim(t *testing.T, board sim.Board, line gpio.Line, initial bool) gpio.Output {
	t.Helper()
	out, err := board.Output(line, initial)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = out.Close() })
	return out
}

func gpio17(board sim.Board) string {
	return filepath.Join(string(board), "gpio", "GPIO17")
}

func wantLevel(t *testing.T, board sim.Board, want string) {
	t.Helper()
	if got, err := os.ReadFile(gpio17(board)); string(got) != want {
		t.Errorf("GPIO17 holds %q, %v; want %q", got, err, want)
	}
}

func wantBusy(t *testing.T, board sim.Board) {
	t.Helper()
	if _, err := board.Output(gpio.Line{Name: "gpio17"}, false); err == nil || !strings.Contains(err.Error(), "GPIO17 is busy") {
		t.Errorf("a second claim gave %v; want it refused", err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheFileHoldsTheElectricalLevel(t *testing.T) {
	for _, c := range []struct {
		activeLow bool
		off, on   string
	}{{false, "0\n", "1\n"}, {true, "1\n", "0\n"}} {
		board := sim.Board(filepath.Join(t.TempDir(), "sim"))
		out := claim(t, board, gpio.Line{Name: "17", ActiveLow: c.activeLow}, false)
		wantLevel(t, board, c.off)
		must(t, out.Set(true))
		wantLevel(t, board, c.on)
		if files, err := os.ReadDir(filepath.Dir(gpio17(board))); len(files) != 1 {
			t.Errorf("gpio/ holds %v, %v; want only the line", files, err)
		}
	}
}

func TestSetRepairsTheFile(t *testing.T) {
	board := sim.Board(t.TempDir())
	out := claim(t, board, gpio.Line{Name: "GPIO17"}, false)
	must(t, os.WriteFile(gpio17(board), []byte("scribble\n"), 0o600))
	must(t, out.Set(true))
	wantLevel(t, board, "1\n")
	must(t, os.Remove(gpio17(board)))
	must(t, out.Set(false))
	wantLevel(t, board, "0\n")
}

func TestCloseFreesTheLineAndKeepsItsLevel(t *testing.T) {
	board := sim.Board(t.TempDir())
	first := claim(t, board, gpio.Line{Name: "17"}, true)
	wantBusy(t, board)
	claim(t, board, gpio.Line{Name: "gpiochip0:1"}, false)

	must(t, first.Close())
	if err := first.Set(false); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("Set after Close gave %v", err)
	}
	wantLevel(t, board, "1\n")
	claim(t, board, gpio.Line{Name: "GPIO17"}, false)
	wantLevel(t, board, "0\n")
}

func TestAKilledOwnerFreesTheLineAndLeavesItDriven(t *testing.T) {
	board := sim.Board(t.TempDir())
	owner := exec.CommandContext(t.Context(), os.Args[0])
	owner.Env = append(os.Environ(), holdVariable+"="+string(board))
	_, err := owner.StdinPipe()
	must(t, err)
	stdout, err := owner.StdoutPipe()
	must(t, err)
	must(t, owner.Start())
	_, err = bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	wantBusy(t, board)

	must(t, owner.Process.Kill())
	_ = owner.Wait()
	wantLevel(t, board, "1\n")
	claim(t, board, gpio.Line{Name: "GPIO17"}, false)
	wantLevel(t, board, "0\n")
}

func TestAReaderNeverSeesHalfAWrite(t *testing.T) {
	board := sim.Board(t.TempDir())
	out := claim(t, board, gpio.Line{Name: "GPIO17"}, false)
	done := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < 2000 && err == nil; i++ {
			err = out.Set(i%2 == 0)
		}
		done <- err
	}()
	for len(done) == 0 {
		if got, err := os.ReadFile(gpio17(board)); string(got) != "0\n" && string(got) != "1\n" {
			t.Errorf("read %q, %v", got, err)
			break
		}
	}
	must(t, <-done)
}

func TestNamesCannotLeaveTheBoard(t *testing.T) {
	board := sim.Board(t.TempDir())
	for _, name := range []string{"", ".", "..", "../x", `..\x`, "/x"} {
		if _, err := board.Output(gpio.Line{Name: name}, true); err == nil {
			t.Errorf("line %q was accepted", name)
		}
		if _, err := board.Thermometer(name, thermometer.Chip{}); err == nil {
			t.Errorf("thermometer %q was accepted", name)
		}
	}
}
