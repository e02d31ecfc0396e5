package record

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math"
	"strings"

	"agentkit/internal/arrowipc"
	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

// typesKey is the metadata that says which of the other keys are not plain text.
const typesKey = "agentkit.types"

// cellOf returns a value as its JSON view does, but with bytes, and Arrow's times and arrays of numbers, as they are.
func cellOf(v value.Value) (any, error) {
	switch v.Encoding {
	case pb.Encoding_ENCODING_BYTES:
		return v.Data, nil
	case pb.Encoding_ENCODING_ARROW:
		batch, err := arrowipc.Parse(v.Data)
		if err != nil {
			return nil, err
		}
		return batch.Cell()
	}
	return v.View()
}

// typedMetadata returns a message's metadata, with what was sent as a number or a list as that.
func typedMetadata(m *pb.Envelope) map[string]any {
	var types map[string]string
	_ = json.Unmarshal([]byte(m.GetMetadata()[typesKey]), &types) // without it, all is text
	typed := map[string]any{}
	for key, text := range m.GetMetadata() {
		if typed[key] = text; types[key] == "json" {
			if view, err := value.FromJSON([]byte(text)).View(); err == nil {
				typed[key] = view
			}
		}
	}
	delete(typed, typesKey)
	return typed
}

// Outline stands for a payload that is too large to show.
type Outline struct {
	// Type is as that of an [Output], but for an Arrow array of numbers, where it is the items'.
	Type  string `json:"type"`
	Items int    `json:"items,omitempty"`
	Bytes int    `json:"bytes"`
	// First holds the first few numbers or bytes.
	First []any `json:"first,omitempty"`
	// CRC32 shows whether two payloads differ.
	CRC32 string `json:"crc32"`
}

// OutlineOf outlines a message's payload.
func OutlineOf(m *pb.Envelope) Outline {
	const first = 8
	data := m.GetPayload()
	o := Outline{Type: typeOf(m), Bytes: len(data), CRC32: fmt.Sprintf("%08x", crc32.ChecksumIEEE(data))}
	numbers, known := arrowipc.Numbers{Type: arrowipc.Uint8, Data: data}, m.GetEncoding() == pb.Encoding_ENCODING_BYTES
	if m.GetEncoding() == pb.Encoding_ENCODING_ARROW {
		if numbers, known = arrowipc.ReadNumbers(data); known {
			o.Type = numbers.Type.String()
		}
	}
	if known {
		o.Items = numbers.Len()
		for i := range min(o.Items, first) {
			item := numbers.Item(i)
			if x, _ := asFloat(item); math.IsNaN(x) || math.IsInf(x, 0) {
				item = nil
			}
			o.First = append(o.First, item)
		}
	}
	return o
}

func (o Outline) String() string {
	if o.Items > 0 && o.Type != "bytes" {
		return fmt.Sprintf("%d of %s, crc32 %s", o.Items, o.Type, o.CRC32)
	}
	return fmt.Sprintf("%s, %d bytes, crc32 %s", o.Type, o.Bytes, o.CRC32)
}

// brief shows a message in a line.
func brief(m *pb.Envelope) string {
	if len(m.GetPayload()) <= 4<<10 {
		if view, err := value.In(m).View(); err == nil {
			return briefCell(view)
		}
	}
	return "(" + OutlineOf(m).String() + ")"
}

func briefCell(cell any) string {
	const most = 80
	switch cell := cell.(type) {
	case absent:
		return "nothing"
	case arrowipc.Numbers:
		return fmt.Sprintf("(%d of %s)", cell.Len(), cell.Type)
	}
	text := jsonText(cell)
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}

// jsonText falls back on Go's notation for what JSON cannot hold, such as a number beyond a float64.
func jsonText(view any) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(view) != nil {
		return fmt.Sprint(view)
	}
	return strings.TrimSuffix(text.String(), "\n")
}
