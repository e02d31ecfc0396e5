package screen

import (
	"context"
	"fmt"
	"strings"

	"agentkit/bridges/ocr"
	"agentkit/bridges/uitree"
)

// stake describes what a pointer at a spot on n would work, if that is drawn and
// critical, as the lead of [identify]. Otherwise it returns "". It goes by the target's
// words, by what was read, and by what OCR reads there, also for a model's answer.
func (g *gaze) stake(ctx context.Context, tree *uitree.Tree, n *uitree.Node, spot uitree.Spot) string {
	if g == nil {
		return ""
	}
	a, s := g.eye.actor, g.sighting()
	var named string
	if s != nil {
		named = g.locator.Name + "\n" + g.locator.Text + "\n" + g.locator.Contains
	} else if s = g.under(ctx, tree, n, spot); s == nil {
		return ""
	}
	needs := ""
	if s.tier == byOCR && !affirms(s.text) {
		needs = g.words() // that reading is at hand
	}
	var lines []ocr.Line
	if len(a.words) > 0 {
		reading, cancel := keepBack(ctx, stepTime)
		defer cancel()
		lines, _ = a.reader.lines(reading, s.frame, needs) // a model's answer is used without Tesseract too
	}
	label, beside, message := s.context(lines, a.words)
	texts := append(strings.Split(named, "\n"), s.text, label)
	if !affirms(s.text) && !affirms(label) && !affirms(g.words()) {
		message = ""
	}
	if !a.words.in(texts...) && message == "" {
		return ""
	}
	text := fmt.Sprintf("drawn %s at x %.0f, y %.0f", quote(label), s.at.X, s.at.Y)
	if s.tier == byVision {
		text = fmt.Sprintf("what a model takes for %s (picture %s), %s", quote(g.words()), s.mark, text)
	}
	if beside != "" {
		text += " beside " + quote(beside)
	}
	if message != "" {
		text += " under " + quote(message)
	}
	return text + " in "
}

// under returns the place of a gesture that the tree aimed at a blind spot, or nil.
func (g *gaze) under(ctx context.Context, tree *uitree.Tree, n *uitree.Node, spot uitree.Spot) *sighting {
	if !isBlindSpot(n) {
		return nil
	}
	if g.eye.beforeGesture(ctx, tree, n); g.eye.frame == nil {
		return nil
	}
	return g.eye.frame.around(spot.Point, n)
}

// context returns what is read at s, the rest of its row, and the last critical line above it.
func (s *sighting) context(lines []ocr.Line, critical words) (label, beside, message string) {
	var here, row []string
	for _, line := range lines {
		switch box, text := line.Box(), line.Text(); {
		case box.Overlaps(s.box):
			here = append(here, text)
		case box.Overlaps(s.row()):
			row = append(row, text)
		case box.Overlaps(s.area) && box.Min.Y < s.box.Min.Y && critical.in(append(stems(text), text)...):
			message = text
		}
	}
	if label = strings.Join(here, " "); label == "" {
		label = s.text
	}
	return label, strings.Join(row, " "), message
}

// affirms reports whether a button of this name says yes to a question. A picture
// does not show where a dialog ends, so no other button is held to a message.
func affirms(name string) bool {
	switch strings.ReplaceAll(spell(name), " ", "") {
	case "ok", "okay", "yes", "confirm", "continue", "proceed", "apply", "accept",
		"确定", "確定", "确认", "確認", "是", "是的", "好", "好的", "继续", "繼續":
		return true
	}
	return false
}
