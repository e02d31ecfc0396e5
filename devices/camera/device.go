package camera

import (
	"context"
	"fmt"
	"strconv"
)

// Device is a V4L2 camera.
type Device struct {
	Path string
	// FPS and Format, by ffmpeg's name for it, are asked of the camera unless they are zero.
	FPS    float64
	Format string
}

// Open asks the camera for the size in the options, and scales what it gives.
func (d Device) Open(ctx context.Context, o Options) (Source, error) {
	if err := checkDevice(d.Path); err != nil {
		return nil, err
	}
	installed, err := findFFmpeg(ctx)
	if err != nil {
		return nil, err
	}
	input := []string{"-f", "v4l2"}
	if o.Width > 0 {
		input = append(input, "-video_size", fmt.Sprintf("%dx%d", o.Width, o.Height))
	}
	if d.FPS > 0 {
		input = append(input, "-framerate", strconv.FormatFloat(d.FPS, 'f', -1, 64))
	}
	if d.Format != "" {
		input = append(input, "-input_format", d.Format)
	}
	p := installed.live("camera "+d.Path, o, append(input, "-i", d.Path))
	p.endless = "its frames stopped"
	const noCapture = "it gives no frames: a USB camera's first device does, and a Pi's or Jetson's own camera needs a pipeline"
	p.hints = [][2]string{
		{"resource busy", "another program or node is using it"},
		{"Permission denied", "this user may not open it: `agentkit doctor` says how to allow that"},
		{"Not a video capture device", noCapture},
		{"(VIDIOC_G_INPUT): Inappropriate ioctl", noCapture},
		{"(VIDIOC_G_FMT): Invalid argument", noCapture},
		{"No such device", "it was unplugged"},
		{"Cannot find a proper format", "it lacks that device_format: `v4l2-ctl --list-formats-ext` lists what it has"},
	}
	return p.start(ctx)
}
