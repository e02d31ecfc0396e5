package learn_test

import (
	"testing"

	"agentkit/core/learn"
)

func TestAStepKeepsTheChainThatItNeeded(t *testing.T) {
	const drawn = `{"changed": true, "perception": "ocr", "element": {"ref": "", "role": "text", "name": "Start", "locator": {"name": "Start"}}}`
	const start = "params: {target: {name: Start}}\n    fallback_chain: "
	lesson := learn.Lesson{Steps: steps(call("a", "browser.click", `{"target": {"name": "Start"}}`, drawn))}
	expect(t, lesson, start+"[tree, ocr]\n")

	lesson.Steps[0].Params["fallback_chain"] = []any{"ocr"}
	lesson.Checks = []learn.Check{
		check(`{"type": "element_exists", "condition": {"target": {"text": "Won"}, "fallback_chain": ["ocr"]}}`, `{"elements": [{}], "perception": "ocr"}`),
		check(`{"action": "browser.find", "params": {"target": {"text": "Won"}}, "condition": "count > 0"}`, `{"count": 1, "perception": "ocr"}`),
	}
	expect(t, lesson, start+"[ocr]\n", "fallback_chain: [ocr]\n    condition: {target: {text: Won}}", "{text: Won}}\n    fallback_chain: [tree, ocr]\n")
	expect(t, learn.Lesson{Steps: steps(with(press("a", "Start"), "perception", "tree"))}, "!fallback_chain")
}
