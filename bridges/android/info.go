package android

import (
	"context"
	"strconv"
	"strings"
	"time"

	"agentkit/bridges/uitree"
)

// Info says what a phone is.
type Info struct {
	Maker, Model string
	// Release is the version that people know, such as "14".
	Release string
	API     int
	// ABIs lists the instruction sets that it runs, such as arm64-v8a, best first.
	ABIs []string
}

// Info reads the phone's properties.
func (p *Phone) Info(ctx context.Context) (Info, error) {
	out, err := p.ask(ctx, "getprop ro.product.manufacturer; getprop ro.product.model; getprop ro.build.version.release; "+
		"getprop ro.build.version.sdk; getprop ro.product.cpu.abilist")
	if err != nil {
		return Info{}, err
	}
	var values []string
	for line := range strings.Lines(string(out.Stdout)) {
		values = append(values, clip(strings.TrimSpace(line)))
	}
	if len(values) == 5 {
		if api, err := strconv.Atoi(values[3]); err == nil && api > 0 {
			p.api.Store(int64(api))
			abis := strings.FieldsFunc(values[4], func(r rune) bool { return r == ',' })
			return Info{Maker: values[0], Model: values[1], Release: values[2], API: api, ABIs: abis}, nil
		}
	}
	return Info{}, uitree.Refuse(uitree.Declined, "this does not seem to be Android, since getprop gives no version: %s", said(out))
}

// since reports whether the phone has an API level. It asks only once.
func (p *Phone) since(ctx context.Context, api int64) (bool, error) {
	if p.api.Load() == 0 {
		if _, err := p.Info(ctx); err != nil {
			return false, err
		}
	}
	return p.api.Load() >= api, nil
}

// Now returns the time on the phone's clock, to the second, in its own zone.
func (p *Phone) Now(ctx context.Context) (time.Time, error) {
	out, err := p.ask(ctx, "date +%Y-%m-%dT%H:%M:%S%z")
	if err != nil {
		return time.Time{}, err
	}
	// With any other location, a zone that has the same offset just now would lend its rules.
	now, err := time.ParseInLocation("2006-01-02T15:04:05-0700", out.Text(), time.UTC)
	if err != nil {
		return now, uitree.Refuse(uitree.Declined, "the phone's date command gives no time: %s", said(out))
	}
	return now, nil
}
