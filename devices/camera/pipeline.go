package camera

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"agentkit/internal/process"
)

const maxPipeline = 8 << 10

// Pipeline is the start of a GStreamer pipeline, as words for gst-launch-1.0. It gives raw video.
type Pipeline []string

// ParsePipeline splits a text at spaces. Single quotes group as in a shell, where
// pipelines are usually shown. Double quotes group too, and are left for GStreamer.
func ParsePipeline(text string) (p Pipeline, err error) {
	if len(text) > maxPipeline {
		return nil, fmt.Errorf("a pipeline has at most %d bytes", maxPipeline)
	}
	var word strings.Builder
	var quote rune
	escaped := false
	for _, r := range strings.ReplaceAll(text, "\\\n", " ") + " " {
		switch {
		case r == 0:
			return nil, errors.New("a pipeline is text")
		case escaped:
			escaped = false
		case r == '\\':
			escaped = true
		case r == quote:
			if quote = 0; r == '\'' {
				continue
			}
		case quote != 0:
		case r == '\'':
			quote = r
			continue
		case r == '"':
			quote = r
		case unicode.IsSpace(r):
			if word.Len() > 0 {
				p = append(p, word.String())
			}
			word.Reset()
			continue
		}
		word.WriteRune(r)
	}
	if quote != 0 || word.Len() > 0 {
		return nil, errors.New("it ends inside a quote, or with a backslash")
	}
	return p, p.check()
}

func (p Pipeline) check() error {
	last := strings.Join(p, " ")
	element := strings.Fields(last[strings.LastIndex(last, "!")+1:])
	switch {
	case len(element) == 0:
		return errors.New("it must end with an element or caps, as in `libcamerasrc ! video/x-raw,width=640,height=480`")
	case strings.HasPrefix(p[0], "gst-launch"), slices.ContainsFunc(p, func(word string) bool { return word[0] == '-' }):
		return errors.New("leave out gst-launch-1.0 and its options")
	case strings.HasSuffix(element[0], "sink"):
		return fmt.Errorf("leave out `! %s`: the node adds its own sink", element[0])
	}
	return nil
}

// ReadPipeline returns the pipeline that a file holds.
func ReadPipeline(path string) (Pipeline, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("pipeline: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxPipeline+1))
	if err != nil {
		return nil, fmt.Errorf("pipeline: %w", err)
	}
	p, err := ParsePipeline(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

// Open runs the pipeline as a live source.
func (p Pipeline) Open(ctx context.Context, o Options) (Source, error) {
	if runtime.GOOS == "windows" {
		return nil, errors.New("a pipeline needs Linux or macOS; use a file, a url or --sim")
	}
	path, err := process.Find("gst-launch-1.0", "gstreamer1.0-tools gstreamer1.0-plugins-base gstreamer1.0-plugins-good")
	if err != nil {
		return nil, err
	}
	caps := "video/x-raw,format=" + map[Encoding]string{BGR: "BGR", RGB: "RGB", Mono: "GRAY8"}[o.Encoding]
	if o.Width > 0 {
		caps += fmt.Sprintf(",width=%d,height=%d,pixel-aspect-ratio=1/1", o.Width, o.Height)
	}
	const needsRaw = "it must give raw video in ordinary memory, so end it with a decoder, or on a Jetson with nvvidconv"
	// identity paces a source that is not live, and the queue drops what cannot be converted in time.
	// The frames avoid standard output, to which a Jetson's camera plugin prints.
	rest := "! identity sync=true ! queue leaky=downstream max-size-buffers=1 max-size-bytes=0 max-size-time=0 " +
		"! videoconvert ! videoscale add-borders=false ! " + caps + " ! matroskamux streamable=true ! fdsink fd=3 sync=false"
	return (&program{
		name: "pipeline", onThird: true, timeout: o.Timeout, warn: o.Warn,
		args:   slices.Concat([]string{path, "--quiet", "--no-fault"}, p, strings.Fields(rest)),
		decode: func(in *bufio.Reader) decoder { return &matroska{in: in, format: o.Format} },
		hear: func(line string) string {
			if line == "Additional debug info:" || strings.HasSuffix(line, ":") && strings.Contains(line, "(): /") {
				return "" // a place in GStreamer's source
			}
			return line
		},
		hints: [][2]string{
			{"no element", "a plugin is missing: `gst-inspect-1.0` lists those that are installed"},
			{"Caps change", "its frames changed size or rate; with width and height set, the size may change"},
			{"not-negotiated", "its elements agree on no format: check its caps; " + needsRaw},
			{"could not link queue", needsRaw},
		},
	}).start(ctx)
}
