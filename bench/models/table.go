package main

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// outcome is how one task went, by AgentKit's account and by the world's.
type outcome struct {
	task, verdict, reason string
	// fault is "" if the world is as the task wants it.
	fault    string
	timedOut bool
	tokens   int
	took     time.Duration
}

func (o outcome) passed() bool    { return o.verdict == "pass" }
func (o outcome) succeeded() bool { return o.passed() && o.fault == "" }
func (o outcome) falsePass() bool { return o.passed() && o.fault != "" }

func (o outcome) row() string {
	verdict := o.verdict
	if o.timedOut {
		verdict += " (out of time)"
	}
	if o.falsePass() {
		verdict = "FALSE PASS"
	}
	return fmt.Sprintf("| %s | %s | %s | %d | %.0f | %s |", o.task, cell(cmp.Or(o.fault, "right")), verdict, o.tokens, o.took.Seconds(), cell(o.reason))
}

// cell makes text that a model may have written safe for a terminal and a table.
func cell(text string) string {
	const most = 100
	runes := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == '|' || r == ' ' || !strconv.IsPrint(r) }), " "))
	if len(runes) > most {
		runes = append(runes[:most-1], '…')
	}
	return string(runes)
}

func table(outcomes []outcome) string {
	lines := []string{"| Task | The world | Verdict | Tokens | Seconds | Reason |", "|---|---|---|---|---|---|"}
	var succeeded, falsePasses, unconfirmed, timedOut, tokens int
	var took time.Duration
	for _, o := range outcomes {
		lines = append(lines, o.row())
		switch {
		case o.succeeded():
			succeeded++
		case o.falsePass():
			falsePasses++
		case o.fault == "":
			unconfirmed++
		}
		if o.timedOut {
			timedOut++
		}
		tokens, took = tokens+o.tokens, took+o.took
	}
	return strings.Join(lines, "\n") + fmt.Sprintf("\n\nSucceeded: %d of %d. False passes: %d. Right without a pass: %d. Out of time: %d. %d tokens, %s.\n",
		succeeded, len(outcomes), falsePasses, unconfirmed, timedOut, tokens, took.Round(time.Second))
}
