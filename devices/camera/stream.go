package camera

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"unicode"
)

// maxAddress is below the 1024 bytes at which ffmpeg cuts a path.
const maxAddress = 1000

// Stream is an RTSP stream.
type Stream struct {
	// URL may hold a password, and Name is what errors show in its place.
	URL, Name string
}

// CheckURL says why a text is not a stream's address, without quoting it.
func CheckURL(address string) error {
	parsed, err := url.Parse(address)
	switch {
	case len(address) > maxAddress:
		return errors.New("an address has at most 1000 bytes")
	case err != nil, !strings.HasPrefix(address, "rtsp://"), parsed.Hostname() == "", strings.ContainsFunc(address, unicode.IsSpace):
		return errors.New("it is not an address such as rtsp://user:{{secret.CAMERA}}@192.168.1.20/stream")
	}
	return nil
}

// Open plays the stream over TCP, so that nothing listens and no frame lacks a part.
func (s Stream) Open(ctx context.Context, o Options) (Source, error) {
	if err := CheckURL(s.URL); err != nil {
		return nil, errors.New(s.Name + ": " + err.Error())
	}
	installed, err := findFFmpeg(ctx)
	if err != nil {
		return nil, err
	}
	// Every user can read a process's arguments, so the address goes in a playlist on standard input.
	input := []string{"-protocol_whitelist", "pipe,fd,tcp", "-analyzeduration", "1", "-f", "concat", "-safe", "0", "-i", "pipe:0"}
	playlist := "ffconcat version 1.0\nfile '" + strings.ReplaceAll(s.URL, "'", `'\''`) + "'\n" +
		"option rtsp_transport tcp\noption allowed_media_types video\noption analyzeduration 500000\n"
	if installed.old { // its playlists take no options
		input, playlist = []string{"-protocol_whitelist", "tcp", "-rtsp_transport", "tcp", "-allowed_media_types", "video", "-analyzeduration", "500000", "-i", s.URL}, ""
	}
	p := installed.live(s.Name, o, input)
	p.stdin, p.endless = playlist, "the server ended the stream"
	hear := p.hear
	p.hear = func(line string) string {
		// ffmpeg quotes an address whole, or in the parts that it made of it.
		if strings.Contains(line, "rtsp://") || strings.HasPrefix(line, "Error opening input file") {
			_, line, _ = strings.Cut(line, s.URL+": ")
		}
		return strings.TrimPrefix(hear(line), "pipe:0: ")
	}
	p.hints = [][2]string{
		{"401 Unauthorized", "the server refused the user or the password"},
		{"404 Not Found", "the server has no stream at that path"},
		{"Connection refused", "no server answers there"},
	}
	return p.start(ctx)
}
