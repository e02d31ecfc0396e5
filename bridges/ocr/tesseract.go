package ocr

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const (
	program = "tesseract"
	english = "eng"
	chinese = "chi_sim"
)

// ErrNotInstalled is in the error of a missing program or language, which names the package.
var ErrNotInstalled = errors.New("not installed")

// Check reports whether Tesseract can read in these languages.
func Check(ctx context.Context, languages ...string) error {
	out, _, err := run(ctx, nil, "--list-langs")
	if err != nil {
		return err
	}
	have := strings.Fields(string(out))
	for _, language := range languages {
		if !slices.Contains(have, language) {
			return lacking(language)
		}
	}
	return nil
}

func lacking(language string) error {
	return fmt.Errorf("the language %s of Tesseract is %w; install the package tesseract-ocr-%s", language, ErrNotInstalled, strings.ReplaceAll(language, "_", "-"))
}

// recognize returns the words on a sheet of dark lines of text.
func recognize(ctx context.Context, sheet *image.Gray, languages []string) ([]Word, error) {
	if len(languages) == 0 {
		languages = []string{english}
	}
	pgm := append(fmt.Appendf(nil, "P5\n%d %d\n255\n", sheet.Rect.Dx(), sheet.Rect.Dy()), sheet.Pix...)
	out, complaints, err := run(ctx, pgm, "stdin", "stdout", "-l", strings.Join(languages, "+"), "--psm", "11", "--dpi", "300",
		"-c", "tessedit_create_tsv=1")
	// With one language of two, Tesseract complains, goes on, and succeeds.
	for _, language := range languages {
		if strings.Contains(complaints, "Failed loading language '"+language+"'") {
			return nil, lacking(language)
		}
	}
	if err != nil {
		return nil, err
	}
	return parseTSV(out)
}

func run(ctx context.Context, input []byte, args ...string) (out []byte, complaints string, err error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	// Its threads spin while they wait for each other, which on a busy machine takes many times as long.
	cmd.Env = append(os.Environ(), "OMP_THREAD_LIMIT=1")
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = bytes.NewReader(input), &stdout, &stderr, time.Second
	switch err = cmd.Run(); {
	case errors.Is(err, exec.ErrNotFound):
		err = fmt.Errorf("the program %s is %w; install the package tesseract-ocr", program, ErrNotInstalled)
	case ctx.Err() != nil:
		err = fmt.Errorf("%s had not finished: %w", program, context.Cause(ctx))
	case err != nil:
		err = fmt.Errorf("%s failed: %w: %.300q", program, err, strings.TrimSpace(stderr.String()))
	}
	return stdout.Bytes(), stderr.String(), err
}
