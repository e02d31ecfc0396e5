package camera

import (
	"context"
	"fmt"
	"os"
)

// containers leaves out playlists and patterns, which name other files and addresses.
const containers = "mov,matroska,avi,mpegts,mpeg,flv,ogg,asf,mxf,nut,ivf,yuv4mpegpipe,gif,h264,hevc,m4v,mpegvideo,mjpeg,jpeg_pipe"

// File is a video file.
type File struct {
	Path string
	Loop bool
	// Paced has each frame wait until it is due.
	Paced bool
}

// Open plays the file from its start, turned as its metadata says.
func (f File) Open(ctx context.Context, o Options) (Source, error) {
	if info, err := os.Stat(f.Path); err != nil {
		return nil, fmt.Errorf("video file: %w; a relative path starts at the dataflow file's folder", err)
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a plain file; a camera goes under device", f.Path)
	}
	installed, err := findFFmpeg(ctx)
	if err != nil {
		return nil, err
	}
	input := []string{"-protocol_whitelist", "file", "-format_whitelist", containers}
	var filters []string
	if f.Loop {
		input = append(input, "-stream_loop", "-1")
	}
	if f.Paced {
		// Unlike -re, this waits after decoding. It passes over a gap of more than so many seconds.
		filters = []string{"realtime=limit=60"}
	}
	p := installed.program(f.Path, o, append(input, "-i", "file:"+f.Path), filters...)
	p.hints = [][2]string{
		{"not on whitelist", "it is not a video file such as MP4, Matroska or AVI; playlists and still pictures are not read"},
		{"matches no streams", "it holds no video"},
	}
	if f.Loop {
		p.endless = "ffmpeg cannot go back to its start: to loop it, put it in a container such as MP4"
	}
	return p.start(ctx)
}
