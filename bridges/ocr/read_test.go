//go:build unix

package ocr

import (
	"context"
	"errors"
	"image"
	"image/color"
	"image/draw"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"
	"pgregory.net/rapid"
)

// button draws rows of text on a blue button, in an image that does not start at 0, 0.
func button(rows ...string) *image.RGBA {
	img := image.NewRGBA(image.Rect(100, 100, 300, 200))
	draw.Draw(img, image.Rect(120, 120, 220, 170), image.NewUniform(color.RGBA{B: 200, A: 255}), image.Point{}, draw.Src)
	for i, text := range rows {
		(&font.Drawer{Dst: img, Src: image.White, Face: basicfont.Face7x13, Dot: fixed.P(170-7*len(text)/2, 140+14*i)}).DrawString(text)
	}
	return img
}

func TestAWrappedLabelIsOne(t *testing.T) {
	if got, _, err := labelsIn(button("Save", "all files")); err != nil || len(got) != 1 || len(got[0]) != 2 || !image.Pt(170, 136).In(got[0][0]) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestLettersThatTouchTheFrameStayInTheLabel(t *testing.T) {
	img := button("Print")
	draw.Draw(img, image.Rect(120, 120, 220, 126), image.Black, image.Point{}, draw.Src)
	draw.Draw(img, image.Rect(120, 146, 220, 170), image.Black, image.Point{}, draw.Src)
	draw.Draw(img, image.Rect(195, 133, 205, 146), image.White, image.Point{}, draw.Src)
	if got, _, err := labelsIn(img); err != nil || len(got) != 1 || got[0][0].Max.X < 205 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestWhatIsMissingNamesItsPackage(t *testing.T) {
	needTesseract(t)
	for _, img := range []*image.RGBA{button("Go"), button()} {
		t.Setenv("TESSDATA_PREFIX", t.TempDir())
		if _, err := Read(t.Context(), img, Options{Languages: LanguagesFor("保存")}); !errors.Is(err, ErrNotInstalled) || !strings.HasSuffix(err.Error(), "tesseract-ocr-chi-sim") {
			t.Errorf("got %v", err)
		}
	}
	t.Setenv("PATH", t.TempDir())
	if _, err := Read(t.Context(), button("Go"), Options{}); !errors.Is(err, ErrNotInstalled) || !strings.HasSuffix(err.Error(), "package tesseract-ocr") {
		t.Errorf("got %v", err)
	}
}

func TestTheProgramEndsWithItsContext(t *testing.T) {
	dir := t.TempDir()
	pipe := filepath.Join(dir, "pipe")
	standIn := "#!/bin/sh\nexec sleep 600 >'" + pipe + "'\n"
	if err := errors.Join(syscall.Mkfifo(pipe, 0o600), os.WriteFile(filepath.Join(dir, program), []byte(standIn), 0o700)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		running, err := os.Open(pipe)
		if cancel(); err == nil {
			_, err = io.ReadAll(running)
			_ = running.Close()
		}
		ended <- err
	}()
	if _, err := Read(ctx, button("Go"), Options{}); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	if err := <-ended; err != nil {
		t.Error(err)
	}
}

func TestNoiseIsRefused(t *testing.T) {
	img := image.NewRGBA(image.Rect(0, 0, 3000, 1100))
	for i := range img.Pix {
		img.Pix[i] = uint8(i / 8 % 2 * 255)
	}
	if _, err := Read(t.Context(), img, Options{}); !errors.Is(err, errBusy) {
		t.Errorf("got %v", err)
	}
}

func TestLabelsLieInTheirImage(t *testing.T) {
	box := rapid.Custom(func(t *rapid.T) image.Rectangle {
		n := rapid.SliceOfN(rapid.IntRange(0, 40), 4, 4).Draw(t, "box")
		return image.Rect(n[0], n[1], n[0]+n[2], n[1]+n[3])
	})
	rapid.Check(t, func(t *rapid.T) {
		img := image.NewRGBA(box.Draw(t, "frame"))
		for i, b := range rapid.SliceOf(box).Draw(t, "boxes") {
			draw.Draw(img, b, image.NewUniform(color.Gray{uint8(100 * i)}), image.Point{}, draw.Src)
		}
		labels, _, _ := labelsIn(img)
		for _, l := range labels {
			if s := stripOf(img, l[0], firstHeight); !l[0].In(img.Rect) || !s.place(s.Rect).In(img.Rect) {
				t.Errorf("%v is not in %v", l, img.Rect)
			}
		}
	})
}
