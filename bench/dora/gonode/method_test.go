package main

import (
	"bytes"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestTheReceiverNoticesDamage(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs Linux's clock")
	}
	var sent [][]byte
	keep := func(data []byte) error { sent = append(sent, slices.Clone(data)); return nil }
	orders := struct {
		io.Reader
		io.Writer
	}{strings.NewReader("300 0 0 0 0\n300 1 0 0 1\n"), io.Discard}
	err := obey(orders, outlet{keep, func(size int, fill func([]byte)) error {
		lent := make([]byte, size)
		fill(lent)
		return keep(lent)
	}})
	if err != nil || len(sent) != leastMessages+1 {
		t.Fatalf("%d sent: %v", len(sent), err)
	}
	for name, c := range map[string]struct {
		message, at int
		// want is how many were damaged, how many handled, and their bytes.
		want string
	}{
		"whole":         {-1, 0, "0 3 900"},
		"torn":          {1, 299, "1 2 600"},
		"within a mark": {3, 150, "1 3 900"},
	} {
		var report bytes.Buffer
		m := meter{control: &report}
		// The mark comes twice, as when it is slow.
		for i, message := range slices.Concat(sent, sent[3:]) {
			if message = slices.Clone(message); i == c.message {
				message[c.at]++
			}
			if err := m.receive(message); err != nil {
				t.Fatal(err)
			}
		}
		if words := strings.Fields(report.String()); strings.Count(report.String(), "\n") != 1 || strings.Join(words[2:5], " ") != c.want {
			t.Errorf("%s: got %q, want %s in it", name, &report, c.want)
		}
	}
}
