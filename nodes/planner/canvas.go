package planner

import (
	"slices"
	"strings"
)

// chainParam lets a screen's action look for its target in a picture.
const chainParam = "fallback_chain"

const canvasAdvice = `A snapshot with ` + chainParam + ` ["tree","ocr"] reads what is drawn on a canvas.`

// noticeCanvas adds [chainParam] to a screen's tools once an outcome shows a use for it,
// so that other tasks do not pay for it in every prompt. It returns advice, once.
func (b *toolbox) noticeCanvas(screen, body string) (advice string) {
	told := strings.Contains(body, chainParam)
	if screen == "" || !told && !slices.ContainsFunc(strings.Split(body, "\n"), func(line string) bool {
		role, _, _ := strings.Cut(strings.TrimLeft(line, " +"), " ")
		return role == "canvas"
	}) {
		return ""
	}
	added := false
	for _, t := range b.all {
		if t.screen == screen && t.chained != nil {
			if !strings.Contains(string(t.Params), chainParam) {
				t.Params = t.chained
			}
			t.chained, added = nil, true
		}
	}
	if !added {
		return ""
	}
	if b.choose(); told {
		return ""
	}
	return canvasAdvice
}
