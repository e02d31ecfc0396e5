package screen

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"slices"
	"strings"
	"testing"

	"agentkit/bridges/picture"
	"agentkit/bridges/uitree"
	pb "agentkit/proto/agentkit/v1"
)

// shoot takes a screenshot of the simulated screen, which is black, and checks which of its first lines are grey.
func (r *rig) shoot(params object, grey string, says ...string) object {
	r.t.Helper()
	shot := r.do("screenshot", params)
	img, err := picture.Decode(r.node.Load(&pb.Artifact{Sha256: shot["image"].(object)["sha256"].(string)}))
	if err != nil {
		r.t.Fatal(err)
	}
	got := ""
	for line := range len(grey) {
		got += map[bool]string{true: "#", false: "."}[img.RGBAAt(50, line*lineHeight+5).R == 128]
	}
	if got != grey || slices.ContainsFunc(says, func(s string) bool { return !strings.Contains(fmt.Sprint(shot["notes"]), s) }) {
		r.t.Errorf("got %s and the notes %v; want %s and %q", got, shot["notes"], grey, says)
	}
	return shot
}

func TestPasswordsAreBlanked(t *testing.T) {
	frame := el("iframe", "Login", el("passwordInput", "Password"))
	r := start(t, func(*simulator) *part { return page(el("label", "Hello"), frame) })
	r.shoot(nil, ".#..", "blanked in grey: 1")

	// moves pushes the field down a line before each of so many looks but the first.
	moves := func(times int) {
		looks := 0
		r.change(func() {
			r.fault = func(_ context.Context, method string) error {
				if looks++; method == "Look" && looks > 1 && looks <= times+1 {
					r.root.parts = slices.Insert(r.root.parts, 0, el("label", "More"))
				}
				return nil
			}
		})
	}
	moves(1)
	r.shoot(nil, "..#.")
	moves(maxTakes)
	r.shoot(nil, "########", "kept moving")

	r.change(func() { frame.parts, frame.State = nil, uitree.Busy })
	r.shoot(nil, ".....#..", "a password may show", "Login")
	r.change(func() { r.fault = func(context.Context, string) error { return errors.New("hung") } })
	r.shoot(object{"marks": true}, ".....#..", "a password may show", "hung", "nothing is marked")

	r.change(func() { r.fault, frame.State = nil, 0 })
	if shot := r.shoot(nil, "........"); shot["notes"] != nil {
		t.Errorf("got the notes %v", shot["notes"])
	} else if own, _ := r.Screenshot(t.Context()); !bytes.Equal(own.Data, r.node.Load(&pb.Artifact{Sha256: shot["image"].(object)["sha256"].(string)})) {
		t.Error("a picture with nothing to blank was encoded again")
	}
}

func TestOnlyWhatCanBeWorkedIsMarked(t *testing.T) {
	button := func(name string) *part { return el("button", name).can(uitree.Click) }
	r := start(t, func(*simulator) *part {
		return page(button("Go"), el("label", "Hello"), button("Off").is(uitree.Disabled), button("Under").with(func(p *part) { p.cover = p }))
	})
	want := fmt.Sprint([]any{object{"ref": r.do("read", object{"target": named("Go")})["ref"], "role": "button", "name": "Go"}})
	if got := fmt.Sprint(r.shoot(object{"marks": true}, "")["marks"]); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTagsNeverHideEachOther(t *testing.T) {
	img := image.NewRGBA(image.Rect(0, 0, 200, 100))
	var marks []picture.Mark
	for i := range 100 {
		marks = append(marks, picture.Mark{Box: image.Rect(0, 0, 18, 18).Add(image.Pt(i%10*20, i/10*10)), Tag: fmt.Sprint("e", i)})
	}
	tags := slices.DeleteFunc(picture.DrawMarks(img, marks), image.Rectangle.Empty)
	for i, tag := range tags {
		if !tag.In(img.Rect) || slices.ContainsFunc(tags[:i], tag.Overlaps) || img.RGBAAt(tag.Min.X, tag.Min.Y).A == 0 {
			t.Errorf("the tag at %v cannot be read", tag)
		}
	}
	if len(tags) < 20 || len(tags) == len(marks) {
		t.Errorf("%d of %d crowded boxes got a tag", len(tags), len(marks))
	}
}

func TestAHugePictureIsRefusedByItsHeader(t *testing.T) {
	small, _ := picture.Encode(image.NewGray(image.Rect(0, 0, 1, 1)))
	header := small.Data[:33]
	binary.BigEndian.PutUint64(header[16:], 9000<<32|9000)
	binary.BigEndian.PutUint32(header[29:], crc32.ChecksumIEEE(header[12:29]))
	if _, err := picture.Decode(header); err == nil || !strings.Contains(err.Error(), "9000 x 9000 pixels; the limit") {
		t.Errorf("got %v", err)
	}
}
