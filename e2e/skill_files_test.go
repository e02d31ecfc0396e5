//go:build linux

package e2e

import (
	"encoding/binary"
	"os"
	"strings"
	"testing"
)

const cleanSkill = `# Grüße
skill_id: greet
inputs: {word: {default: "温度 é"}}
workflow:
  - step_id: light
    action: led.set
    params: {state: true}
  - step_id: look
    action: led.get
success_criteria:
  - type: expr
    condition: |
      look.state &&
      word == "温度 é"
`

func TestSkillWorksHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	crlf := strings.ReplaceAll(cleanSkill, "\n", "\r\n")
	for _, c := range []struct{ name, file, text string }{
		{"clean", "greet.yml", cleanSkill},
		{"BOM", "greet.yml", "\uFEFF" + cleanSkill},
		{"CRLF", "greet.yml", crlf},
		{"UTF-16LE", "greet.yml", inUTF16(binary.LittleEndian, crlf)},
		{"UTF-16BE", "greet.yml", inUTF16(binary.BigEndian, cleanSkill)},
		{"on for true", "greet.yml", strings.Replace(cleanSkill, "true", "on", 1)},
		{"non-ASCII name", "Grüße 温度.YAML", cleanSkill},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := testWorld(t, "")
			check(t, os.Mkdir(w.path("skills"), 0o700))
			check(t, os.WriteFile(w.path("skills/"+c.file), []byte(c.text), 0o600))
			check(t, os.WriteFile(w.path("dataflow.yml"), []byte("nodes: [{id: led, kind: led, config: {line: GPIO17}}]\n"), 0o600))
			r, err := w.run("agentkit", "skill", "run", "greet", "-f", "dataflow.yml", "--sim", "--json")
			check(t, err)
			if r.code != 0 || !strings.Contains(r.stdout, `"verdict":"pass"`) {
				t.Errorf("exit %d\n%s%s", r.code, r.stdout, r.stderr)
			}
		})
	}
}

func TestSkillReportIsMaskedAndFits(t *testing.T) {
	t.Parallel()
	w := testWorld(t, "")
	w.env = append(w.env, "AGENTKIT_SECRET_WORD=pass")
	check(t, os.Mkdir(w.path("skills"), 0o700))
	for name, text := range map[string]string{
		"dataflow.yml": "nodes: [{id: led, kind: led, config: {line: GPIO17}}]\n",
		"skills/big.yml": `inputs: {word: pass}
workflow:
  - {step_id: a, for_each: 1..30, results: 'repeat("x", 100000)', steps: [{step_id: b, action: led.get}]}
`,
	} {
		check(t, os.WriteFile(w.path(name), []byte(text), 0o600))
	}
	r, err := w.run("agentkit", "skill", "run", "big", "-f", "dataflow.yml", "--sim", "--json")
	check(t, err)
	if r.code != 0 {
		t.Fatalf("exit %d\n%.500s%s", r.code, r.stdout, r.stderr)
	}
	for _, want := range []string{`"verdict":"pass"`, `"omitted":true`, `"word":"[secret WORD]"`} {
		if !strings.Contains(r.stdout, want) {
			t.Errorf("no %s in %.500s", want, r.stdout)
		}
	}
}
