package camera

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"agentkit/devices/camera/cameratest"
)

type opener interface {
	Open(context.Context, Options) (Source, error)
}

func options(t *testing.T, format Format) Options {
	return Options{Format: format, Timeout: time.Minute, Warn: func(text string) { t.Log("warning:", text) }}
}

func open(t *testing.T, from opener, o Options) Source {
	t.Helper()
	source, err := from.Open(t.Context(), o)
	must(t, err)
	t.Cleanup(func() { must(t, source.Close()) })
	return source
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// take returns up to so many frames, and the error that came in place of the next.
func take(source Source, most int) (pictures []Picture, err error) {
	for range most {
		var p Picture
		if p.Format, err = source.Next(); err != nil {
			break
		}
		p.Pixels = make([]byte, p.Bytes())
		if err = source.Read(p.Pixels); err != nil {
			break
		}
		pictures = append(pictures, p)
	}
	return pictures, err
}

func first(t *testing.T, source Source) Picture {
	t.Helper()
	pictures, err := take(source, 1)
	must(t, err)
	return pictures[0]
}

// wantEnd reads to a source's end, which must be an error with a phrase.
func wantEnd(t *testing.T, source Source, phrase string) error {
	t.Helper()
	_, err := take(source, 5000)
	if t.Log(err); err == nil || errors.Is(err, io.EOF) || !strings.Contains(err.Error(), phrase) {
		t.Fatalf("got %v, want an error with %q", err, phrase)
	}
	return err
}

func swapped(rgb []byte) []byte {
	for pixel := range slices.Chunk(rgb, 3) {
		slices.Reverse(pixel)
	}
	return rgb
}

func TestFile(t *testing.T) {
	t.Parallel()
	video := cameratest.Video(t, 4)
	content, err := os.ReadFile(video)
	must(t, err)
	t.Run("gives every frame, whatever its name", func(t *testing.T) {
		name := filepath.Join(t.TempDir(), "-i http:it's %d, [a];b.mov")
		must(t, os.WriteFile(name, content, 0o600))
		began := time.Now()
		pictures, err := take(open(t, File{Path: name, Paced: true}, options(t, Format{Encoding: BGR})), 9)
		if len(pictures) != 4 || !errors.Is(err, io.EOF) || time.Since(began) < 120*time.Millisecond {
			t.Fatalf("got %d frames in %s, then %v", len(pictures), time.Since(began), err)
		}
		for n, p := range pictures {
			if p.Format != (Format{cameratest.Width, cameratest.Height, BGR}) || !bytes.Equal(p.Pixels, swapped(cameratest.Frame(n))) {
				t.Errorf("frame %d is %v", n, p)
			}
		}
	})
	t.Run("is scaled", func(t *testing.T) {
		format := Format{7, 5, Mono}
		if p := first(t, open(t, File{Path: video}, options(t, format))); p.Format != format || p.Pixels[0] >= p.Pixels[6] {
			t.Errorf("got %v", p)
		}
	})
	t.Run("is turned as a phone asks", func(t *testing.T) {
		matrix := content[bytes.Index(content, []byte("tkhd"))+44:]
		for i, entry := range []int32{0, 1 << 16, 0, -1 << 16, 0} { // a quarter turn clockwise
			binary.BigEndian.PutUint32(matrix[4*i:], uint32(entry))
		}
		must(t, os.WriteFile(video, content, 0o600))
		p := first(t, open(t, File{Path: video}, options(t, Format{Encoding: RGB})))
		if p.Width != cameratest.Height || p.Height != cameratest.Width || !bytes.Equal(p.Pixels[:3], []byte{0, 0, 13 * (cameratest.Height - 1)}) {
			t.Errorf("got %v", p)
		}
	})
}

func TestFileIsNotFilledWithCopies(t *testing.T) {
	t.Parallel()
	video := cameratest.Video(t, 3, "-vf", "setpts=20*PTS", "-c:v", "png", "-f", "matroska")
	pictures, err := take(open(t, File{Path: video, Loop: true}, options(t, Format{Encoding: RGB})), 7)
	must(t, err)
	for n, p := range pictures {
		if !bytes.Equal(p.Pixels, cameratest.Frame(n%3)) {
			t.Errorf("frame %d is the file's frame %d", n, p.Pixels[0])
		}
	}
}

func TestFileThatChangesSizeKeepsItsFirst(t *testing.T) {
	t.Parallel()
	cameratest.Need(t, "ffmpeg")
	var stream []byte
	for _, side := range []int{16, 16, 48, 48} {
		file, err := Picture{Format{side, side, RGB}, bytes.Repeat([]byte{200}, 3*side*side)}.JPEG()
		must(t, err)
		stream = append(stream, file...)
	}
	name := filepath.Join(t.TempDir(), "video.mjpeg")
	must(t, os.WriteFile(name, stream, 0o600))
	pictures, err := take(open(t, File{Path: name}, options(t, Format{Encoding: RGB})), 9)
	if len(pictures) != 4 || !errors.Is(err, io.EOF) || pictures[3].Width != 16 || slices.Min(pictures[3].Pixels) < 190 {
		t.Errorf("got %v, then %v", pictures, err)
	}
}

func TestFileNamesNoOtherSource(t *testing.T) {
	t.Parallel()
	video := cameratest.Video(t, 1)
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	defer func() { _ = listener.Close() }()
	for name, playlist := range map[string]string{
		"list.m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nhttp://" + listener.Addr().String() + "/a.ts\n#EXT-X-ENDLIST\n",
		"list.mp4":  "ffconcat version 1.0\nfile video.mov\n",
	} {
		path := filepath.Join(filepath.Dir(video), name)
		must(t, os.WriteFile(path, []byte(playlist), 0o600))
		_ = wantEnd(t, open(t, File{Path: path}, options(t, Format{Encoding: RGB})), "it is not a video file")
	}
	must(t, listener.SetDeadline(time.Now().Add(10*time.Millisecond)))
	if _, err := listener.Accept(); err == nil {
		t.Error("ffmpeg connected")
	}
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	plain := filepath.Join(dir, "plain")
	must(t, os.WriteFile(plain, nil, 0o600))
	for phrase, from := range map[string]opener{
		"ffmpeg is not installed":         File{Path: plain},
		"gst-launch-1.0 is not installed": Pipeline{"videotestsrc"},
		"a relative path starts":          File{Path: filepath.Join(dir, "gone")},
		"not a plain file":                File{Path: dir},
		"--sim simulates one":             Device{Path: filepath.Join(dir, "video0")},
		"not a V4L2 device":               Device{Path: plain},
		"shown: it is not an address":     Stream{URL: "rtsp://127.0.0.1/a\nfile b", Name: "shown"},
	} {
		if _, err := from.Open(t.Context(), Options{}); err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got %v, want %q", err, phrase)
		}
	}
}

func pipeline(t *testing.T, text string) Pipeline {
	t.Helper()
	cameratest.Need(t, "gst-launch-1.0")
	p, err := ParsePipeline(text)
	must(t, err)
	return p
}

func TestPipeline(t *testing.T) {
	t.Parallel()
	const orange = "videotestsrc pattern=solid-color foreground-color=0xffff8000 "
	t.Run("loses the padding of its rows", func(t *testing.T) {
		video := cameratest.Video(t, 1)
		name := filepath.Join(filepath.Dir(video), "it's here.mov")
		must(t, os.Rename(video, name))
		pictures, err := take(open(t, pipeline(t, `filesrc location="`+name+`" ! qtdemux ! pngdec`), options(t, Format{Encoding: BGR})), 2)
		if len(pictures) != 1 || !errors.Is(err, io.EOF) || !bytes.Equal(pictures[0].Pixels, swapped(cameratest.Frame(0))) {
			t.Errorf("got %v, then %v", pictures, err)
		}
	})
	t.Run("is scaled, and may print", func(t *testing.T) {
		text := "fakesrc num-buffers=1 sizetype=fixed filltype=pattern ! fdsink fd=1 " + orange + "! 'video/x-raw, format=(string)RGB'"
		for _, format := range []Format{{8, 3, RGB}, {5, 3, Mono}} {
			pictures, err := take(open(t, pipeline(t, text), options(t, format)), 2)
			must(t, err)
			p := pictures[1]
			if p.Format != format || !bytes.Equal(p.Pixels, bytes.Repeat(p.Pixels[:format.Encoding.Channels()], format.Width*3)) || p.Pixels[0] < 128 {
				t.Errorf("got %v", p)
			}
		}
	})
	const twoSizes = orange + "num-buffers=5 ! video/x-raw,width=16,height=8 ! c. " + orange + "! video/x-raw,width=8,height=16 ! c. concat name=c"
	t.Run("may change size if it is scaled", func(t *testing.T) {
		_, err := take(open(t, pipeline(t, twoSizes), options(t, Format{8, 8, RGB})), 9)
		must(t, err)
	})
	for phrase, text := range map[string]string{
		"a plugin is missing":      "nosuchcamerasrc",
		"must give raw video":      "videotestsrc ! jpegenc",
		"changed size":             twoSizes,
		"a side may have":          "videotestsrc ! video/x-raw,width=8196,height=2",
		"it ended without a frame": "videotestsrc num-buffers=0",
	} {
		t.Run(phrase, func(t *testing.T) {
			_ = wantEnd(t, open(t, pipeline(t, text), options(t, Format{Encoding: RGB})), phrase)
		})
	}
}

func TestStream(t *testing.T) {
	t.Parallel()
	video := cameratest.Video(t, 3000, "-c:v", "libx264", "-preset", "ultrafast", "-g", "5", "-pix_fmt", "yuv420p")
	server := cameratest.Serve(t, 0, "filesrc location="+video+" ! qtdemux ! rtph264pay config-interval=-1")
	stream := func(password, path string) Source {
		address := url.URL{Scheme: "rtsp", User: url.UserPassword("me", password), Host: fmt.Sprint("127.0.0.1:", server.Port), Path: path}
		return open(t, Stream{URL: address.String(), Name: "the stream"}, options(t, Format{Encoding: RGB}))
	}
	wantQuietEnd := func(source Source, phrase string) {
		t.Helper()
		if err := wantEnd(t, source, phrase); strings.Contains(err.Error(), "me:") || strings.Contains(err.Error(), "%40ss") {
			t.Errorf("the password is in %q", err)
		}
	}
	wantQuietEnd(stream("p@ssed over", "/cam"), "refused the user or the password")
	wantQuietEnd(stream(cameratest.Password, "/other"), "no stream at that path")

	stalled, cut := stream(cameratest.Password, "/cam"), stream(cameratest.Password, "/cam")
	for _, source := range []Source{stalled, cut} {
		p := first(t, source)
		if corner := p.Pixels[len(p.Pixels)-3:]; p.Width != cameratest.Width || corner[1] < 200 || corner[2] < 190 {
			t.Errorf("got %v", p)
		}
	}
	installed, err := findFFmpeg(t.Context())
	must(t, err)
	shown, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", cut.(*program).cmd.Process.Pid))
	if must(t, err); bytes.Contains(shown, []byte("me:")) != installed.old {
		t.Errorf("ps shows %q", shown)
	}

	must(t, server.Process.Signal(syscall.SIGSTOP))
	stalled.(*program).timeout = 300 * time.Millisecond
	wantQuietEnd(stalled, "no frame came for 300ms")
	if stalled.(*program).cmd.ProcessState == nil {
		t.Error("ffmpeg lives on")
	}
	server.Stop()
	wantQuietEnd(cut, "the stream: ")
	wantQuietEnd(stream(cameratest.Password, "/cam"), "no server answers there")
}

func TestStreamThatFallsBehindFails(t *testing.T) {
	t.Parallel()
	cameratest.Need(t, "ffmpeg")
	// It takes 100 ms over each frame of 33 ms.
	server := cameratest.Serve(t, 0, "videotestsrc ! video/x-raw,format=I420,width=32,height=16 ! identity sleep-time=100000 ! jpegenc ! rtpjpegpay")
	o := options(t, Format{Encoding: RGB})
	o.Timeout = time.Second
	address := url.URL{Scheme: "rtsp", User: url.UserPassword("me", cameratest.Password), Host: fmt.Sprint("127.0.0.1:", server.Port), Path: "/cam"}
	source := open(t, Stream{URL: address.String()}, o)
	source.(*program).timeout = time.Minute
	_ = wantEnd(t, source, "over 1s late")
}
