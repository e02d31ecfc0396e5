//go:build linux

package e2e

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"
)

// cleanFlow prints the LED's states and ends. With active_low, its safe level is 1.
const cleanFlow = `# Grüße
nodes:
  - id: switch
    kind: exec
    config: {command: [sh, switch.sh]}
    outputs: [state]
  - id: led
    kind: led
    config: {line: GPIO17, active_low: true, safe: false}
    inputs: {set: switch/state}
  - id: print
    kind: log
    inputs: {état: led/state}
`

const switchScript = `until grep -qs 0 "$AGENTKIT_HOME/sim/gpio/GPIO17"; do
  echo '{"output":"state","value":true}'
  sleep 0.05
done
`

func inUTF16(order binary.AppendByteOrder, text string) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		encoded = order.AppendUint16(encoded, unit)
	}
	return string(encoded)
}

func TestFileWorksHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	crlf := strings.ReplaceAll(cleanFlow, "\n", "\r\n")
	for _, c := range []struct{ name, path, text string }{
		{"clean", "dataflow.yml", cleanFlow},
		{"BOM", "dataflow.yml", "\uFEFF" + cleanFlow},
		{"CRLF", "dataflow.yml", crlf},
		{"UTF-16LE", "dataflow.yml", inUTF16(binary.LittleEndian, crlf)},
		{"UTF-16BE", "dataflow.yml", inUTF16(binary.BigEndian, cleanFlow)},
		{"yes and off", "dataflow.yml", strings.NewReplacer("true", "yes", "false", "off").Replace(cleanFlow)},
		{"on and no", "dataflow.yml", strings.NewReplacer("true", "on", "false", "no").Replace(cleanFlow)},
		{"anchors", "dataflow.yml", "x-low: &low {active_low: true}\n" + strings.Replace(cleanFlow, "active_low: true", "<<: *low", 1)},
		{"non-ASCII path", "Büro 温度/流程 é.yml", cleanFlow},
		{"non-ASCII folder", strings.Repeat("温度", 30) + "/dataflow.yml", cleanFlow},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := testWorld(t, "")
			dir := filepath.Dir(w.path(c.path))
			check(t, os.MkdirAll(dir, 0o700))
			check(t, os.WriteFile(w.path(c.path), []byte(c.text), 0o600))
			check(t, os.WriteFile(filepath.Join(dir, "switch.sh"), []byte(switchScript), 0o600))
			r, err := w.run("agentkit", "run", "--sim", c.path)
			check(t, err)
			if level := w.read("state/sim/gpio/GPIO17"); r.code != 0 || !strings.Contains(r.stdout, "état: true") || level != "1\n" {
				t.Errorf("exit %d, level %q\n%s%s", r.code, level, r.stdout, r.stderr)
			}
		})
	}
}

func TestUnreasonableFileIsRefusedAtAStatedLimit(t *testing.T) {
	t.Parallel()
	bomb := "x-0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("x-%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for _, c := range []struct{ name, text, want string }{
		{"oversized", cleanFlow + strings.Repeat("# padding\n", 200_000), `1 MiB`},
		{"alias bomb", bomb + cleanFlow, `250,?000`},
		{"Latin-1", "# Gr\xfc\xdfe\n" + cleanFlow, `UTF-8`},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := testWorld(t, c.text)
			for _, verb := range []string{"validate", "run"} {
				r, err := w.run("agentkit", verb)
				check(t, err)
				check(t, match("^dataflow.yml.*"+c.want, r.stderr))
				if r.code != 2 {
					t.Errorf("%s: exit %d, want 2", verb, r.code)
				}
			}
		})
	}
}
