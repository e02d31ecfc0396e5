package core

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"time"

	"agentkit/core/catalog"
	"agentkit/core/gate"
	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

const (
	latestWait = 5 * time.Second
	// maxLatest bounds a payload that is given as a value, and maxLatestImage one that is stored.
	maxLatest      = 256 << 10
	maxLatestImage = 8 << 20
)

type latestParams struct {
	Source  string        `json:"source" required:"true" doc:"The output, as node/output."`
	Timeout time.Duration `json:"timeout" doc:"How long to wait for a message where none is kept (default 5s)."`
}

type latestResult struct {
	Value     value.Value  `json:"value" doc:"The message, or null for an image."`
	Image     *pb.Artifact `json:"image,omitempty" doc:"The message, if it is an image file."`
	Seq       uint64       `json:"seq" doc:"Its number among the output's messages."`
	Time      string       `json:"time" doc:"When it was sent, by the sender's clock."`
	AgeMS     int64        `json:"age_ms" doc:"How long ago that was."`
	Published bool         `json:"published,omitempty" doc:"Set if the owner sent it with agentkit pub."`
}

// latestAction returns core.latest.
func (o *owner) latestAction() catalog.Builtin {
	return catalog.NewBuiltin("latest", pb.Risk_RISK_READ, "Reads the last message of an output, and its age.", o.serveLatest)
}

func (o *owner) serveLatest(ctx context.Context, p latestParams) (result latestResult, err error) {
	if p.Timeout < 0 {
		return result, catalog.Errorf(catalog.Invalid, "timeout: it must be more than 0")
	} else if err := gate.PermitOutput(ctx, p.Source); err != nil {
		return result, err
	}
	wait := cmp.Or(p.Timeout, latestWait)
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	m, err := o.catalog.Latest(waiting, p.Source)
	switch {
	case err != nil:
		return result, err
	case m == nil && ctx.Err() != nil:
		return result, context.Cause(ctx)
	case m == nil:
		return result, catalog.Errorf(catalog.Business, "%s has no earlier message that was kept, and sent none within %s", p.Source, wait)
	}
	result = latestResult{Seq: m.Sequence, Time: m.Time.UTC().Format(time.RFC3339Nano), AgeMS: time.Since(m.Known).Milliseconds(), Published: m.Sequence == 0}
	if image, mime := imageIn(m.Value); image != nil {
		result.Image, err = gate.Store(ctx, mime, image)
		return result, err
	}
	if size := len(m.Value.Data); size > maxLatest {
		return result, catalog.Errorf(catalog.Invalid, "%s sent %d bytes, and the limit is %d; a camera or a screen has the action snapshot", p.Source, size, maxLatest)
	}
	text, err := m.Value.MarshalJSON()
	if err != nil {
		return result, catalog.Errorf(catalog.Invalid, "%s sent a message that cannot be read: %v", p.Source, err)
	}
	result.Value = value.FromJSON(text)
	return result, nil
}

// endOfJPEG tells a file from raw pixels that begin like one.
var endOfJPEG = []byte{0xff, 0xd9}

// imageIn returns the JPEG or PNG file that bytes, or an array of them, hold.
func imageIn(v value.Value) (file []byte, mime string) {
	switch {
	case len(v.Data) >= maxLatestImage:
	case v.Encoding == pb.Encoding_ENCODING_BYTES:
		file = v.Data
	case v.Encoding == pb.Encoding_ENCODING_ARROW:
		file, _ = value.NewCodec[value.Array[uint8]]().Decode(v) // other data is no image
	}
	if mime = http.DetectContentType(file); mime == "image/png" || mime == "image/jpeg" && bytes.HasSuffix(file, endOfJPEG) {
		return file, mime
	}
	return nil, ""
}
