// Package cameratest makes videos with the real ffmpeg, and serves them with GStreamer's RTSP server.
package cameratest

import (
	"bytes"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// Password is what the server wants of the user "me". Every sign in it means something in an address.
const Password = "p@ss/w:rd 'x%41#?"

// The size of a [Video]. Its rows are no multiple of 4 bytes.
const (
	Width  = 34
	Height = 18
)

//go:embed server.py
var server string

// Need skips a test that lacks a program, or with CI=true fails it.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			absent(t, program)
		}
	}
}

func absent(t testing.TB, what string) {
	t.Helper()
	stop := t.Skipf
	if os.Getenv("CI") == "true" {
		stop = t.Fatalf
	}
	stop("needs %s, which `make test-tools` installs", what)
}

// Frame returns the RGB pixels of a video's frame n. Red counts the frames, green the columns and blue the rows.
func Frame(n int) (pixels []byte) {
	for y := range Height {
		for x := range Width {
			pixels = append(pixels, byte(n), byte(7*x), byte(13*y))
		}
	}
	return pixels
}

// Video returns the path of a new file of so many frames, 25 a second. It is lossless
// QuickTime, unless ffmpeg is given other options for its output.
func Video(t testing.TB, frames int, options ...string) string {
	t.Helper()
	Need(t, "ffmpeg")
	if options == nil {
		options = []string{"-c:v", "png"}
	}
	var pixels bytes.Buffer
	for n := range frames {
		pixels.Write(Frame(n))
	}
	path := filepath.Join(t.TempDir(), "video.mov")
	args := strings.Fields(fmt.Sprintf("-loglevel error -f rawvideo -pixel_format rgb24 -video_size %dx%d -i pipe:0", Width, Height))
	cmd := exec.Command("ffmpeg", append(append(args, options...), path)...)
	cmd.Stdin = &pixels
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return path
}

// Server serves the path /cam on loopback.
type Server struct {
	Port    int
	Process *os.Process
	// Stop kills it. The test's end does so too.
	Stop func()
}

// Serve starts a server on a port, or with 0 on a free one. The pipeline ends in an RTP payloader.
func Serve(t testing.TB, port int, pipeline string) Server {
	t.Helper()
	Need(t, "python3", "gst-launch-1.0")
	var stderr bytes.Buffer
	cmd := exec.Command("python3", "-S", "-c", server, strconv.Itoa(port), Password, pipeline)
	cmd.Stderr = &stderr
	if _, err := cmd.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	s := Server{Process: cmd.Process, Stop: func() { _, _ = cmd.Process.Kill(), cmd.Wait() }}
	t.Cleanup(s.Stop)
	if _, err := fmt.Fscanln(stdout, &s.Port); err != nil {
		if s.Stop(); strings.Contains(stderr.String(), "OSError: libgstrtspserver") {
			absent(t, "libgstrtspserver")
		}
		t.Fatalf("the RTSP server did not start: %v\n%s", err, &stderr)
	}
	return s
}
