package doctor

import (
	"context"
	"strings"
	"time"

	"agentkit/bridges/ocr"
)

func (m machine) checkOCR(ctx context.Context, a *Area) {
	path, err := m.lookPath("tesseract")
	if err != nil {
		a.Warn("reading a screen by OCR needs Tesseract", m.onLinux("sudo apt install tesseract-ocr tesseract-ocr-chi-sim"))
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	have, lacking, err := ocr.Languages(ctx)
	if err != nil {
		a.Warn(err.Error(), "")
		return
	}
	a.Note("%s", strings.Join(append([]string{path}, have...), ", "))
	for _, language := range lacking {
		a.Warn("Tesseract lacks the language "+language, m.onLinux("sudo apt install "+ocr.Package(language)))
	}
}

func (m machine) onLinux(fix string) string {
	if m.system != "linux" {
		return ""
	}
	return fix
}
