package ocr

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const (
	program = "tesseract"
	// oneLine is the mode in which Tesseract takes a page for one line of text.
	oneLine = "7"
	english = "eng"
	chinese = "chi_sim"
)

// ErrNotInstalled is in the error of a missing program or language, which names the package.
var ErrNotInstalled = errors.New("not installed")

// Languages says which of Chinese and English are installed.
func Languages(ctx context.Context) (have, lacking []string, err error) {
	out, _, err := run(ctx, nil, "--list-langs")
	if err != nil {
		return nil, nil, err
	}
	for _, language := range [...]string{chinese, english} {
		if slices.Contains(strings.Fields(string(out)), language) {
			have = append(have, language)
		} else {
			lacking = append(lacking, language)
		}
	}
	return have, lacking, nil
}

// Check reports whether Tesseract can read in some of the [Languages].
func Check(ctx context.Context, languages ...string) error {
	_, lacking, err := Languages(ctx)
	for _, language := range languages {
		if slices.Contains(lacking, language) {
			return notInstalled(language)
		}
	}
	return err
}

// Package returns the Debian package of a language.
func Package(language string) string {
	return "tesseract-ocr-" + strings.ReplaceAll(language, "_", "-")
}

func notInstalled(language string) error {
	return fmt.Errorf("the language %s of Tesseract is %w; install the package %s", language, ErrNotInstalled, Package(language))
}

// recognize returns the words of each strip.
func recognize(ctx context.Context, strips []strip, languages []string) ([][]Word, error) {
	if len(languages) == 0 {
		languages = []string{english}
	}
	if len(strips) == 0 {
		return nil, Check(ctx, languages...)
	}
	out, complaints, err := run(ctx, tiffOf(strips), "stdin", "stdout", "-l", strings.Join(languages, "+"), "--psm", oneLine, "--dpi", "300",
		"-c", "tessedit_create_tsv=1", "-c", "tessedit_do_invert=0")
	// With one language of two, Tesseract complains, goes on, and succeeds.
	for _, language := range languages {
		if strings.Contains(complaints, "Failed loading language '"+language+"'") {
			return nil, notInstalled(language)
		}
	}
	if err != nil {
		return nil, err
	}
	return parseTSV(out, len(strips))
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
