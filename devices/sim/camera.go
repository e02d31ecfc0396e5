package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strings"
	"time"

	"agentkit/devices/camera"
)

// ballPeriod is how long the ball takes to cross the picture and come back.
const ballPeriod = 6 * time.Second

// simLabel is drawn in a corner of each frame.
var simLabel = []string{
	"### ### #   #",
	"#    #  ## ##",
	"###  #  # # #",
	"  #  #  #   #",
	"### ### #   #",
}

// scene is a camera that looks at an orange ball before a dark wall.
type scene struct {
	ctx    context.Context
	path   string
	format camera.Format
	opened time.Time
	ticker *time.Ticker
	// x and y are the ball's middle, in shares of the picture from its top left.
	x, y    float64
	visible bool
}

// Camera returns a camera, by default of 640x480 pixels at 30 frames a second, that sees a
// ball where camera/NODE_ID says: "0.5 0.5" is the middle, and "none" takes it away.
// While that file is absent, the ball swings from side to side.
func (b Board) Camera(ctx context.Context, nodeID string, format camera.Format, fps float64) (camera.Source, error) {
	path, err := b.file("camera", nodeID)
	if err != nil {
		return nil, err
	}
	format.Width, format.Height = cmp.Or(format.Width, 640), cmp.Or(format.Height, 480)
	period := time.Duration(float64(time.Second) / cmp.Or(fps, 30))
	return &scene{ctx: ctx, path: path, format: format, opened: time.Now(), ticker: time.NewTicker(period)}, nil
}

func (s *scene) Next() (camera.Format, error) {
	select {
	case <-s.ticker.C:
		return s.format, s.look()
	case <-s.ctx.Done():
		return camera.Format{}, context.Cause(s.ctx)
	}
}

func (s *scene) look() error {
	data, err := readSmallFile(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		angle := 2 * math.Pi * float64(time.Since(s.opened)) / float64(ballPeriod)
		s.x, s.y, s.visible = 0.5+0.4*math.Sin(angle), 0.5+0.2*math.Sin(2*angle), true
		return nil
	}
	if err != nil {
		return fmt.Errorf("simulated camera: %w", err)
	}
	switch text := strings.TrimSpace(decode(data)); text {
	case "": // a shell has emptied the file, and is about to write it
	case "none":
		s.visible = false
	default:
		if _, err := fmt.Sscanln(text, &s.x, &s.y); err != nil || !(min(s.x, s.y) >= 0 && max(s.x, s.y) <= 1) {
			return fmt.Errorf("simulated camera: %s holds %.32q, which is not a place: write two numbers from 0 to 1 there, such as 0.5 0.5, or none, or delete it", s.path, text)
		}
		s.visible = true
	}
	return nil
}

func (s *scene) Read(pixels []byte) error {
	if pixels == nil {
		return nil
	}
	width, height := s.format.Width, s.format.Height
	repeat(pixels, s.colour(32, 40, 56))
	paint := func(y, from, to int, colour []byte) {
		if from, to = max(from, 0), min(to, width); y >= 0 && y < height && from < to {
			repeat(pixels[(y*width+from)*len(colour):(y*width+to)*len(colour)], colour)
		}
	}
	dot, grey := max(1, min(width, height)/120), s.colour(128, 128, 128)
	for y := range len(simLabel) * dot {
		for x, mark := range simLabel[y/dot] {
			if mark == '#' {
				paint(y+dot, (x+1)*dot, (x+2)*dot, grey)
			}
		}
	}
	if !s.visible {
		return nil
	}
	radius, orange := max(1, min(width, height)/12), s.colour(255, 160, 0)
	x, y := int(math.Round(s.x*float64(width-1))), int(math.Round(s.y*float64(height-1)))
	for dy := -radius; dy <= radius; dy++ {
		dx := int(math.Sqrt(float64(radius*radius - dy*dy)))
		paint(y+dy, x-dx, x+dx+1, orange)
	}
	return nil
}

func (s *scene) colour(red, green, blue byte) []byte {
	switch s.format.Encoding {
	case camera.Mono:
		return []byte{byte(0.299*float64(red) + 0.587*float64(green) + 0.114*float64(blue))}
	case camera.BGR:
		return []byte{blue, green, red}
	}
	return []byte{red, green, blue}
}

func repeat(pixels, colour []byte) {
	for done := copy(pixels, colour); done < len(pixels); {
		done += copy(pixels[done:], pixels[:done])
	}
}

func (s *scene) Close() error {
	s.ticker.Stop()
	return nil
}
