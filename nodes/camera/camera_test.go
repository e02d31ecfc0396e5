package camera

import (
	"bytes"
	"fmt"
	imagejpeg "image/jpeg"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	"agentkit/devices/camera/cameratest"
	pb "agentkit/proto/agentkit/v1"
)

type keys = map[string]any

var unticked = []string{}

func next(n *nodetest.Node) ([]byte, map[string]string) {
	return nodetest.NextWith[node.Array[uint8]](n, "image")
}

func TestFileIsPlayedToItsEnd(t *testing.T) {
	t.Parallel()
	config := keys{"file": cameratest.Video(t, 3), "encoding": "rgb8"}
	want, _ := node.Metadata(keys{"width": cameratest.Width, "height": cameratest.Height, "encoding": "rgb8"})
	for _, inputs := range [][]string{unticked, {"tick"}} {
		n := nodetest.Start(t, Kind, nodetest.Setup{Config: config, Inputs: inputs})
		for i := range 3 {
			for _, input := range inputs {
				n.Send(input, true)
			}
			if pixels, metadata := next(n); !bytes.Equal(pixels, cameratest.Frame(i)) || !maps.Equal(metadata, want) {
				t.Errorf("with the inputs %v, frame %d is %v with %v", inputs, i, pixels[:3], metadata)
			}
		}
		if err := n.Wait(); err != nil {
			t.Error(err)
		}
	}
}

func TestBadFileStopsTheStart(t *testing.T) {
	t.Parallel()
	cameratest.Need(t, "ffmpeg")
	name := filepath.Join(t.TempDir(), "broken.mp4")
	write(t, name, "no video")
	if _, err := nodetest.Try(t, Kind, nodetest.Setup{Config: keys{"file": name}, Inputs: unticked}); err == nil || !strings.Contains(err.Error(), "broken.mp4") {
		t.Errorf("got %v", err)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestEachTickSendsANewFrameOfTheSimulatedWorld(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t, Kind, nodetest.Setup{Config: keys{"width": 41, "height": 41, "fps": 100}})
	world := filepath.Join(n.SimDir, "camera", "camera")
	orange := []byte{0, 160, 255}
	for _, c := range []struct {
		place string
		x, y  int
	}{{"0.25 0.5\n", 10, 20}, {"1 1", 40, 40}, {"none", -1, 0}} {
		write(t, world, c.place)
		// One frame may have been looked at before the write.
		n.Send("tick", true)
		n.Send("tick", true)
		next(n)
		pixels, metadata := next(n)
		if c.x < 0 && bytes.Contains(pixels, orange) || c.x >= 0 && !bytes.HasPrefix(pixels[3*(41*c.y+c.x):], orange) {
			t.Errorf("the ball is not at %q", c.place)
		}
		if len(pixels) != 3*41*41 || metadata["simulated"] != "true" || metadata["encoding"] != "bgr8" {
			t.Errorf("got %d bytes with %v", len(pixels), metadata)
		}
	}
	write(t, world, "unplugged")
	if err := n.Wait(); err == nil || !strings.Contains(err.Error(), "not a place") {
		t.Errorf("got %v", err)
	}
}

func TestJPEG(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t, Kind, nodetest.Setup{Config: keys{"encoding": "jpeg", "url": "rtsp://127.0.0.1/simulated"}})
	n.Send("tick", true)
	file, metadata := next(n)
	if got, err := imagejpeg.DecodeConfig(bytes.NewReader(file)); err != nil || got.Width != 640 || metadata["height"] != "480" || metadata["encoding"] != "jpeg" {
		t.Errorf("got %v with %v: %v", got, metadata, err)
	}
}

func TestStreamTakesItsPasswordFromASecret(t *testing.T) {
	t.Parallel()
	cameratest.Need(t, "ffmpeg")
	server := cameratest.Serve(t, 0, "videotestsrc is-live=true ! video/x-raw,format=I420,width=32,height=16 ! jpegenc ! rtpjpegpay")
	n := nodetest.Start(t, Kind, nodetest.Setup{
		Real: true, Inputs: unticked, Secrets: map[string]string{"CAMERA": cameratest.Password},
		Config: keys{"url": fmt.Sprintf("rtsp://me:{{secret.CAMERA}}@127.0.0.1:%d/cam", server.Port), "encoding": "mono8", "timeout": "1m"},
	})
	if pixels, _ := next(n); len(pixels) != 32*16 {
		t.Errorf("got %d bytes", len(pixels))
	}
	server.Stop()
	if err := n.Wait(); err == nil || !strings.Contains(err.Error(), "me:{{secret.CAMERA}}@") || strings.Contains(err.Error()+n.Logs(), "%40ss") {
		t.Errorf("got %v, and the log %s", err, n.Logs())
	}
}

func TestFillURL(t *testing.T) {
	secrets := map[string]string{"P": "a b@/", "HOST": "cam:554", "ALL": "rtsp://u:p@cam/a?b"}
	for written, want := range map[string]string{
		"rtsp://{{secret.P}}:{{secret.P}}@{{secret.HOST}}/x?key={{secret.P}}": "rtsp://a%20b%40%2F:a%20b%40%2F@cam:554/x?key=a%20b%40%2F",
		"{{secret.ALL}}": secrets["ALL"],
	} {
		if got, err := fillURL(written, func(name string) (string, error) { return secrets[name], nil }); got != want || err != nil || checkURL(written) != nil {
			t.Errorf("%s became %s: %v, %v", written, got, err, checkURL(written))
		}
	}
}

func TestBadConfigIsRefused(t *testing.T) {
	for config, want := range map[string]string{
		`{"device": "0"}`:                              "device: give its whole path",
		`{"file": "a", "pipeline": "b"}`:               "pipeline: file is set too",
		`{"file": "http://a/b"}`:                       "file: it is a path",
		`{"url": "http://a/b"}`:                        "url: it is not an address",
		`{"url": "rtsp://me:7@a/b"}`:                   "url: it holds a password",
		`{"url": "rtsp://me:pw@{{secret.H}}/b"}`:       "url: it holds a password",
		`{"url": "rtsp://me:12/34@a/b"}`:               "url: it seems to hold a password",
		`{"url": "rtsp://me:#pw@a/b"}`:                 "url: it seems to hold a password",
		`{"pipeline": "a ! appsink"}`:                  "pipeline: leave out",
		`{"pipeline": "rtspsrc user-pw={{secret.P}}"}`: "pipeline: it takes no secret",
		`{"file": "a", "fps": 5}`:                      "fps: it is asked only of a device",
		`{"file": "a", "device_format": "mjpeg"}`:      "device_format: it is asked only",
		`{"fps": 0.1}`:                                 "fps: fewer than two frames",
		`{"device_format": "-i x"}`:                    "device_format: it is not",
		`{"loop": true}`:                               "loop: only a file",
		`{"width": 8}`:                                 "width: set height",
		`{"height": 8}`:                                "height: set width",
		`{"width": 8193, "height": 1}`:                 "8192",
		`{"timeout": "10ms"}`:                          "timeout: it is at least",
	} {
		problems := Kind.Describe(&pb.Setup{Config: config}).GetProblems()
		if len(problems) != 1 || !strings.Contains(problems[0].GetPath()[1]+": "+problems[0].GetMessage(), want) {
			t.Errorf("%s gave %v, want %q", config, problems, want)
		}
	}
}
