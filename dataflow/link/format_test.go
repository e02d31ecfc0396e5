package link

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func drawToken(t *rapid.T) token {
	return token{
		hub:       rapid.SliceOfN(rapid.Byte(), 32, 32).Draw(t, "hub"),
		secret:    rapid.SliceOfN(rapid.Byte(), secretSize, secretSize).Draw(t, "secret"),
		machine:   rapid.StringMatching(`[a-z0-9_树莓-]{1,40}`).Draw(t, "machine"),
		addresses: rapid.SliceOfN(rapid.StringMatching(`([a-z]{1,20}\.invalid|\[::1\]):[1-9][0-9]{0,3}`), 1, maxAddresses).Draw(t, "addresses"),
	}
}

func TestATokenIsReadAsWrittenOrNotAtAll(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		written := drawToken(t)
		text := written.String()
		if read, err := parseToken(" " + text + "\r\n"); err != nil || !reflect.DeepEqual(read, written) {
			t.Fatalf("read %v, %v", read, err)
		}
		at := rapid.IntRange(0, len(text)-1).Draw(t, "at")
		for _, damaged := range []string{text[:at], text[:at] + rapid.StringMatching(`[A-Za-z0-9_.-]`).Draw(t, "typo") + text[at+1:]} {
			if err := CheckToken(damaged); damaged != text && (err == nil || strings.Contains(err.Error(), text[50:70])) {
				t.Fatalf("%s: %v", damaged, err)
			}
		}
	})
}

func TestANewerTokenNamesBothFormats(t *testing.T) {
	if err := CheckToken("agentkit2.AAAA"); err == nil || !strings.Contains(err.Error(), "format 2 and this agentkit reads format 1") {
		t.Error(err)
	}
}

func FuzzToken(f *testing.F) {
	f.Add(token{make([]byte, 32), make([]byte, secretSize), "pi", []string{"127.0.0.1:1"}}.String())
	f.Fuzz(func(t *testing.T, text string) {
		if read, err := parseToken(text); err == nil {
			if again, err := parseToken(read.String()); err != nil || !reflect.DeepEqual(again, read) {
				t.Errorf("%v became %v, %v", read, again, err)
			}
		}
	})
}

func TestFramesArriveWholeOrWithAnError(t *testing.T) {
	const limit = 100
	rapid.Check(t, func(t *rapid.T) {
		var stream bytes.Buffer
		var sent []string
		ends := []int{0}
		for _, text := range rapid.SliceOf(rapid.StringN(0, limit, -1)).Draw(t, "texts") {
			encoded, _ := json.Marshal(text)
			if err := WriteFrame(&stream, text, limit); errors.Is(err, ErrTooLarge) != (len(encoded) > limit) {
				t.Fatalf("%d bytes: %v", len(encoded), err)
			} else if err == nil {
				sent, ends = append(sent, text), append(ends, stream.Len())
			}
		}
		cut := rapid.IntRange(0, stream.Len()).Draw(t, "cut")
		stream.Truncate(cut)
		for i := 0; ; i++ {
			var text string
			err := ReadFrame(&stream, &text, limit)
			if i < len(sent) && ends[i+1] <= cut {
				if err != nil || text != sent[i] {
					t.Fatalf("frame %d is %q, %v", i, text, err)
				}
				continue
			}
			if err == nil || errors.Is(err, io.EOF) != (ends[i] == cut) {
				t.Fatalf("at the cut: %v", err)
			}
			return
		}
	})
}

func FuzzFrame(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x0e{\"protocol\":1}"))
	f.Add([]byte("\xff\xff\xff\xff" + strings.Repeat(" ", 100)))
	f.Fuzz(func(t *testing.T, data []byte) {
		const limit = 64
		r := bytes.NewReader(data)
		_ = ReadFrame(r, new(hello), limit)
		if read := len(data) - r.Len(); read > frameHeader+limit {
			t.Errorf("it read %d bytes", read)
		}
	})
}

func TestAStoredFileThatIsCutShortIsDamaged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		invited := drawToken(t)
		own := key(invited.hub)
		for _, pair := range [][2]stored{
			{&registry{versioned{1}, own, map[string]record{invited.machine: {Key: invited.hub}}}, new(registry)},
			{&membership{versioned{1}, &credential{invited.machine, invited.addresses, invited.hub, own, invited.hub}, nil}, new(membership)},
		} {
			data, _ := json.Marshal(pair[0])
			if err := decode(data[:rapid.IntRange(0, len(data)-1).Draw(t, "cut")], pair[1]); err == nil || !strings.Contains(err.Error(), "damaged") {
				t.Fatal(err)
			}
			if err := decode(data, pair[1]); err != nil || !reflect.DeepEqual(pair[0], pair[1]) {
				t.Fatalf("read %v, %v", pair[1], err)
			}
		}
	})
}

func FuzzStored(f *testing.F) {
	zeros := strings.Repeat("A", 43) + "="
	f.Add(fmt.Appendf(nil, `{"version":1,"key":%q,"machines":{"pi":{"revoked":true}}}`, zeros))
	f.Add(fmt.Appendf(nil, `{"version":1,"joined":{"machine":"pi","addresses":["127.0.0.1:1"],"hub":%q,"key":%[1]q}}`, zeros))
	f.Fuzz(func(t *testing.T, data []byte) {
		if r := new(registry); decode(data, r) == nil && (!r.Key.pin().valid() || r.Machines["pi"].admits(nil)) {
			t.Errorf("accepted %v", r)
		}
		if m := new(membership); decode(data, m) == nil && m.Joined != nil {
			_, err := newSpoke(*m.Joined)
			must(t, err)
		}
	})
}

func FuzzUnit(f *testing.F) {
	f.Add([]byte("LS+ a.*\r\nLMSG a.b 3\r\n1\n3\r\nLMSG a.b reply 0\r\n\r\nPING\r\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for r := bufio.NewReader(bytes.NewReader(data)); ; {
			u, err := readUnit(r)
			if err != nil {
				return
			}
			var found bool
			if data, found = bytes.CutPrefix(data, u.data); !found {
				t.Fatalf("%q is not next", u.data)
			}
		}
	})
}

func TestABacklogKeepsEachSubjectInOrderAndLosesOnlyFloods(t *testing.T) {
	payload := make([]byte, 1<<20)
	rapid.Check(t, func(t *rapid.T) {
		b, added, taken := newBacklog(), map[string]int{}, map[string]int{}
		// A unit's length says which subject it has, and its place there.
		take := func() bool {
			data, _ := b.take()
			subject, place := "small", len(data)
			if len(data) > len(payload)/2 {
				subject, place = "large", len(data)-len(payload)/2
			}
			if data != nil && (place <= taken[subject] || subject == "small" && place != taken[subject]+1) {
				t.Fatalf("%s %d came after %d", subject, place, taken[subject])
			} else if data != nil {
				taken[subject] = place
			}
			return data != nil
		}
		for _, step := range rapid.SliceOfN(rapid.SampledFrom([]string{"small", "large", "large", "take"}), 100, 200).Draw(t, "steps") {
			added[step]++
			switch step {
			case "small":
				b.add(unit{payload[:added[step]], []byte(step)})
			case "large":
				b.add(unit{payload[:len(payload)/2+added[step]], []byte(step)})
			default:
				take()
			}
			if held := b.normal.size + b.floods.size; held > maxLane+2*len(payload) {
				t.Fatalf("it holds %d bytes", held)
			}
		}
		for take() {
			continue
		}
		if taken["small"] != added["small"] || len(b.normal.bySubject)+len(b.floods.bySubject) > 0 {
			t.Fatalf("added %v and took %v", added, taken)
		}
	})
}

func TestATokenHoldsTheAddressesThatOthersCanDial(t *testing.T) {
	var own []net.Addr
	for _, ip := range []string{"127.0.0.1", "::1", "fe80::1", "2001:db8::1", "192.0.2.1"} {
		own = append(own, &net.IPNet{IP: net.ParseIP(ip)})
	}
	if got := dialable(own, 7); !slices.Equal(got, []string{"192.0.2.1:7", "[2001:db8::1]:7", "127.0.0.1:7"}) {
		t.Error(got)
	}
	must(t, checkAddresses(dialable(slices.Repeat(own, 10), 7)))
}
