package media

import (
	"context"
	"os"
)

// formats are those that hold their own sound. Others, such as playlists, would have ffmpeg open what they name.
const formats = "wav,mp3,ogg,flac,aac,mov,matroska,aiff,au"

// File is an open file as a source of sound, whose content alone tells its format. The speaker closes it.
func File(f *os.File) Source { return file{f} }

type file struct{ *os.File }

func (f file) open(_ context.Context, player *command) (input []string, err error) {
	// Unlike pipe:0, this lets it seek.
	player.Stdin = f.File
	return []string{"-protocol_whitelist", "file", "-format_whitelist", formats, "-i", "/dev/stdin"}, nil
}

func (f file) close() { _ = f.Close() }
