package kernel

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentkit/e2e/kernel/machine"
)

var withCamera = flag.Bool("camera", false, "run Debian's ffmpeg in the guest; run `debian.sh ffmpeg ffmpeg` first")

// vividModules are the kernel's test camera, after what it needs.
const vividModules = "mc videodev rc-core cec v4l2-dv-timings v4l2-tpg videobuf2-common videobuf2-memops videobuf2-v4l2 videobuf2-dma-contig videobuf2-vmalloc vivid"

// withVivid makes video0 a webcam, and video1 a device for metadata, as a USB camera has.
const withVivid = `
	mkdir /debian
	tar -xf /ffmpeg.tar -C /debian
	rm /ffmpeg.tar
	ln -s /debian/lib /debian/usr /
	ln -s /usr/bin/ffmpeg /bin
	cd /usr/lib/aarch64-linux-gnu; ln -s blas/* lapack/* .
	for m in ` + vividModules + `; do insmod /modules/$m.ko $(test $m = vivid && echo node_types=0x20001 num_inputs=1); done`

func cameraFiles(t *testing.T) machine.Files {
	ffmpeg, err := os.ReadFile(string(rig) + "/../ffmpeg.tar")
	images, _ := filepath.Glob(string(rig) + "/../downloads/linux-image-*.deb")
	if err != nil || len(images) != 1 {
		t.Fatalf("%v, with the kernels %q", err, images)
	}
	image, err := exec.Command("dpkg-deb", "--fsys-tarfile", images[0]).Output()
	files := machine.Files{"ffmpeg.tar": ffmpeg}
	for archive := tar.NewReader(bytes.NewReader(image)); err == nil; {
		var file *tar.Header
		if file, err = archive.Next(); err == nil && slices.Contains(strings.Fields(vividModules), strings.TrimSuffix(path.Base(file.Name), ".ko")) && file.Size > 0 {
			files["modules/"+path.Base(file.Name)], err = io.ReadAll(archive)
		}
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	return files
}

func TestCamera(t *testing.T) {
	if !*withCamera {
		t.Skip("run by make test-v4l2")
	}
	g := bootHolding(t, cameraFiles(t), []string{"-m", "1536"}, withVivid)
	camera := func(config string) string { return "nodes: [{id: camera, kind: camera, config: {" + config + "}}]" }
	wantPicture := func(f *flow, width, height int) {
		t.Helper()
		var call struct{ Result struct{ Width, Height int } }
		out := f.agentkit("call camera.snapshot")
		if err := json.Unmarshal([]byte(out), &call); err != nil || call.Result.Width != width || call.Result.Height != height {
			t.Fatalf("got %s (%v)", out, err)
		}
	}
	if out := g.try("agentkit doctor").Stdout; !strings.Contains(out, "/dev/video0: vivid") {
		t.Errorf("doctor says:\n%s", out)
	}
	g.refuses(camera("device: /dev/video1"), "/dev/video1: it gives no frames")
	g.refuses(camera("device_format: mjpeg"), "it lacks that device_format")

	f := g.start(camera("width: 161, height: 91, fps: 5, device_format: yuyv422"))
	wantPicture(f, 161, 91)
	second := g.write(camera(""))
	second.launch("")
	g.wantFailure(second.exit(), "another program or node is using it")

	g.sh("echo vivid.0 >/sys/bus/platform/drivers/vivid/unbind")
	g.eventually("the camera's loss", func() (any, bool) {
		out := f.output()
		return out, strings.Contains(out, "it was unplugged") && strings.Contains(out, "no such file")
	})
	g.sh("echo vivid.0 >/sys/bus/platform/drivers/vivid/bind")
	f.awaitRunning()
	wantPicture(f, 161, 91)
	t.Log(f.output())
	f.interrupt()

	f = g.start(camera("")) // the size that was last set
	wantPicture(f, 320, 180)
	f.interrupt()
	if left := g.try("pidof ffmpeg").Stdout; left != "" {
		t.Errorf("ffmpeg lives on as %s", left)
	}
}
