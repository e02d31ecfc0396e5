package camera

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"
	"time"

	"agentkit/dataflow/node"
	"agentkit/devices/camera"
	"agentkit/internal/secret"
)

const (
	jpeg = "jpeg"
	// pipelineFile ends the name of a file that holds a pipeline. A board takes no other
	// pipeline, since it holds the key to its folder of programs.
	pipelineFile = ".gst"
	leastTimeout = time.Second
)

type config struct {
	Device       string        `json:"device" doc:"A V4L2 camera, best by its name under /dev/v4l/by-id (default: /dev/video0, unless another source is set)"`
	File         string        `json:"file" format:"folder" doc:"A video file, played at its own pace. The node finishes at its end"`
	URL          string        `json:"url" doc:"An RTSP stream, such as rtsp://user:{{secret.CAMERA}}@192.168.1.20/stream"`
	Pipeline     string        `json:"pipeline" format:"program" doc:"A GStreamer pipeline without its sink, or a file NAME.gst that holds one"`
	Width        int           `json:"width" min:"0" max:"8192" doc:"With height, the size to scale to (default: the source's own)"`
	Height       int           `json:"height" min:"0" max:"8192" doc:"See width"`
	Encoding     string        `json:"encoding" enum:"bgr8,rgb8,mono8,jpeg" default:"bgr8" doc:"Three bytes a pixel, one, or a JPEG file for each frame"`
	FPS          float64       `json:"fps" min:"0" max:"1000" doc:"The frames a second to ask of a device (default: as it is set)"`
	DeviceFormat string        `json:"device_format" doc:"The format to ask of a device, such as mjpeg or yuyv422"`
	Loop         bool          `json:"loop" doc:"Plays a file again and again"`
	Timeout      time.Duration `json:"timeout" default:"5s" doc:"The node fails when a live source gives no frame for so long, or falls so far behind"`
}

var formatName = regexp.MustCompile(`^[a-z0-9_]{0,32}$`)

// device returns "" if the source is not a device.
func (c config) device() string {
	if c.File+c.URL+c.Pipeline != "" {
		return c.Device
	}
	return path.Clean(cmp.Or(c.Device, "/dev/video0"))
}

func (c config) check(d *node.Decl) {
	chosen := ""
	for _, source := range []struct {
		key, value string
		check      func(string) error
	}{{"device", c.device(), checkDevice}, {"file", c.File, checkFile}, {"url", c.URL, checkURL}, {"pipeline", c.Pipeline, checkPipeline}} {
		if source.value == "" {
			continue
		}
		if chosen != "" {
			d.Reject(source.key, fmt.Errorf("%s is set too; a node has one source", chosen))
		} else if err := source.check(source.value); err != nil {
			d.Reject(source.key, err)
		}
		chosen = source.key
	}
	const forDevice = "it is asked only of a device; "
	switch {
	case c.device() != "":
		d.Claim("camera " + c.device())
	case c.FPS != 0:
		d.Reject("fps", errors.New(forDevice+"for fewer frames, wire tick to a timer"))
	case c.DeviceFormat != "":
		d.Reject("device_format", errors.New(forDevice+"leave it out"))
	}
	if c.FPS > 0 && c.FPS*c.Timeout.Seconds() < 2 {
		d.Reject("fps", fmt.Errorf("fewer than two frames would come within the timeout of %s; raise that, or wire tick to a timer", c.Timeout))
	}
	if !formatName.MatchString(c.DeviceFormat) {
		d.Reject("device_format", errors.New("it is not ffmpeg's name for a format, such as mjpeg, h264 or yuyv422"))
	}
	if c.Loop && c.File == "" {
		d.Reject("loop", errors.New("only a file can loop"))
	}
	if c.Width == 0 && c.Height != 0 {
		d.Reject("height", errors.New("set width too"))
	} else if c.Width != 0 && c.Height == 0 {
		d.Reject("width", errors.New("set height too"))
	}
	if c.Timeout < leastTimeout {
		d.Reject("timeout", fmt.Errorf("it is at least %s", leastTimeout))
	}
}

func checkDevice(name string) error {
	if !path.IsAbs(name) {
		return errors.New("give its whole path, such as /dev/video0; `agentkit doctor` lists the cameras")
	}
	return nil
}

func checkFile(name string) error {
	if strings.Contains(name, "://") {
		return errors.New("it is a path; an RTSP address goes under url")
	}
	return nil
}

func checkPipeline(text string) (err error) {
	if secret.Parse(text) != nil {
		return errors.New("it takes no secret, since every user can read a program's arguments; a stream with a password goes under url")
	}
	if !isPipelineFile(text) {
		_, err = camera.ParsePipeline(text)
	}
	return err
}

func isPipelineFile(text string) bool {
	return strings.HasSuffix(text, pipelineFile) && !strings.Contains(text, "!")
}

func (c config) format() camera.Format {
	format := camera.Format{Width: c.Width, Height: c.Height, Encoding: camera.Encoding(c.Encoding)}
	if c.Encoding == jpeg {
		format.Encoding = camera.RGB
	}
	return format
}
