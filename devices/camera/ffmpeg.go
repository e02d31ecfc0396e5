package camera

import (
	"bufio"
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"agentkit/internal/ffmpeg"
)

// converter is an installed ffmpeg.
type converter struct {
	path string
	// old is set before version 5.1, as on Ubuntu 22.04 and so on a Jetson.
	old bool
}

// ffmpegs holds a converter for each path that has been asked for its version.
var ffmpegs sync.Map

// A build from git has no version of its own, but its libraries do.
var libraryVersion = regexp.MustCompile(`(?m)^libavformat +(\d+)\. *(\d+)`)

func findFFmpeg(ctx context.Context) (converter, error) {
	path, err := ffmpeg.Find()
	if err != nil {
		return converter{}, err
	}
	if known, ok := ffmpegs.Load(path); ok {
		return known.(converter), nil
	}
	out, err := exec.CommandContext(ctx, path, "-version").CombinedOutput()
	if err != nil {
		return converter{}, fmt.Errorf("%s does not run (%w): %.300s", path, err, out)
	}
	f := converter{path: path}
	if match := libraryVersion.FindSubmatch(out); match != nil {
		major, _ := strconv.Atoi(string(match[1]))
		minor, _ := strconv.Atoi(string(match[2]))
		f.old = major < 59 || major == 59 && minor < 27
	}
	ffmpegs.Store(path, f)
	return f, nil
}

// program converts the first video stream of an input, after any further filters.
func (f converter) program(name string, o Options, input []string, filters ...string) *program {
	if o.Width > 0 {
		filters = append(filters, fmt.Sprintf("scale=%d:%d", o.Width, o.Height))
	}
	codec, pixels, timing := "ppm", "rgb24", "-fps_mode"
	if o.Encoding == Mono {
		codec, pixels = "pgm", "gray"
	}
	if f.old {
		timing = "-vsync"
	}
	return &program{
		name: name, warn: o.Warn,
		args: slices.Concat([]string{f.path, "-nostdin", "-nostats", "-loglevel", "repeat+error"}, input, []string{
			"-map", "0:V:0", "-vf", strings.Join(append(filters, "format="+pixels), ","),
			// By default ffmpeg fills a gap with copies of the last frame.
			timing, "passthrough",
			"-c:v", codec, "-threads", "1", "-flush_packets", "1", "-f", "image2pipe", "pipe:1",
		}),
		decode: func(in *bufio.Reader) decoder { return &pnm{in: in, format: o.Format} },
		hear:   complaint,
	}
}

func complaint(line string) string {
	// The muxer makes this one of frames that are close in time, and writes them all the same.
	if strings.Contains(line, "non monotonically increasing dts to muxer") {
		return ""
	}
	return ffmpeg.Plain(line)
}

// live is like program, for an input that does not wait.
func (f converter) live(name string, o Options, input []string) *program {
	// Each thread that decodes whole frames would hold one back.
	p := f.program(name, o, append([]string{"-progress", "pipe:2", "-thread_type", "slice"}, input...))
	p.timeout = o.Timeout
	var behind lag
	p.hear = func(line string) string {
		done, isProgress := ffmpeg.Progress(line)
		if !isProgress {
			return complaint(line)
		}
		if done > 0 && behind.at(time.Now(), done) > o.Timeout {
			p.kill(fmt.Errorf("its frames are over %s late: if the camera works, this machine or the network is too slow for their size and rate", o.Timeout))
		}
		return ""
	}
	return p
}
