package simphone

import (
	"context"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentkit/bridges/android/simphone/shell"
)

// screenrecord writes an MP4 with no frames. As on a phone, the file lacks its index, and so cannot be
// played, until the recorder reaches its limit, is interrupted or is hung up on.
func (p *Phone) screenrecord(ctx context.Context, c *Call, args []string) int {
	limit := 180
	for ; len(args) > 1 && slices.Contains([]string{"--time-limit", "--bit-rate", "--size"}, args[0]); args = args[2:] {
		if args[0] == "--time-limit" {
			if limit, _ = strconv.Atoi(args[1]); limit < 0 || !p.since(34) && (limit == 0 || limit > 180) {
				return c.Fail(2, "Time limit %ds outside acceptable range [1,180]", limit)
			}
		}
	}
	if len(args) != 1 || strings.HasPrefix(args[0], "-") {
		return c.Fail(2, "Must specify output file (see --help).")
	}
	file, began := c.Path(args[0]), time.Now()
	video := slices.Concat(box("ftyp", []byte("mp42\x00\x00\x00\x00isommp42")), box("mdat", []byte("simulated")))
	if err := p.shell.Files.Write(file, 0o660, video); err != nil {
		return c.Fail(1, "Unable to open '%s': %v", args[0], err)
	}
	select {
	case <-pick(limit == 0, nil, time.After(time.Duration(limit)*time.Second)):
	case <-ctx.Done():
		if signal := shell.SignalOf(ctx); signal != shell.Interrupt && signal != shell.HangUp {
			return 128 + int(signal)
		}
	}
	header := make([]byte, 100)
	binary.BigEndian.PutUint32(header[12:], 1000) // ticks a second
	binary.BigEndian.PutUint32(header[16:], uint32(time.Since(began).Milliseconds()))
	if _, err := p.shell.Files.Stat(file); err == nil { // unless it was deleted meanwhile
		_ = p.shell.Files.Write(file, 0o660, slices.Concat(video, box("moov", box("mvhd", header))))
	}
	return 0
}

func box(kind string, content []byte) []byte {
	return slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(8+len(content))), []byte(kind), content)
}
