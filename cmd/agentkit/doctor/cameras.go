package doctor

import "path/filepath"

// checkCameras lists the first device of each camera, which is the one with its frames.
func (m machine) checkCameras(a *Area) {
	var cameras []string
	for _, dir := range m.glob("/sys/class/video4linux/video*") {
		if m.read(dir, "index") != "0" {
			continue
		}
		device := "/dev/" + filepath.Base(dir)
		a.Note("%s: %s", m.lastingName(device), m.read(dir, "name"))
		cameras = append(cameras, device)
	}
	m.checkAccess(a, deviceGrant("camera", "video", `SUBSYSTEM=="video4linux"`), cameras...)
	for _, program := range []string{"ffmpeg", "gst-launch-1.0"} {
		if path, err := m.lookPath(program); err == nil {
			a.Note("%s is %s", program, path)
		} else if program == "ffmpeg" && len(cameras) > 0 {
			a.Warn("the camera kind needs ffmpeg for a device, a file or a url", "sudo apt install ffmpeg")
		} else {
			a.Note("%s is not installed", program)
		}
	}
}

// lastingName returns the link to a device that outlasts replugging, if there is one.
func (m machine) lastingName(device string) string {
	for _, link := range m.glob("/dev/v4l/by-id/*") {
		if target, _ := filepath.EvalSymlinks(filepath.Join(m.root, link)); filepath.Base(target) == filepath.Base(device) {
			return link
		}
	}
	return device
}
