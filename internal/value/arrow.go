package value

import (
	"fmt"
	"reflect"
	"strings"

	"agentkit/internal/arrowipc"
	"agentkit/internal/schema"
	pb "agentkit/proto/agentkit/v1"
)

// ArrowCodec converts the types of the Arrow module.
type ArrowCodec interface {
	// Schema returns nil for a type that cannot be a payload.
	Schema(t reflect.Type) *schema.Schema
	Draft(v any) (Draft, error)
	// Decode ties v's lease to the references of what it returns.
	Decode(v Value, t reflect.Type) (any, error)
}

// Arrow is set by package nodearrow, so that only the programs that import it link the Arrow module.
var Arrow ArrowCodec

// counted is a value of the Arrow module, or one like it.
type counted interface {
	Retain()
	Release()
}

// arrowSchema returns nil and no error unless t is from a version of the Arrow module.
func arrowSchema(t reflect.Type) (*schema.Schema, error) {
	named := t
	if t.Kind() == reflect.Pointer {
		named = t.Elem()
	}
	if !strings.HasPrefix(named.PkgPath(), "github.com/apache/arrow") || !t.Implements(reflect.TypeFor[counted]()) {
		return nil, nil
	}
	if Arrow == nil {
		return nil, fmt.Errorf(`to use %v as a payload, add: import _ "agentkit/dataflow/node/nodearrow"`, t)
	}
	if s := Arrow.Schema(t); s != nil {
		return s, nil
	}
	return nil, fmt.Errorf("%v cannot be a payload; use an array or a record of github.com/apache/arrow/go/v15", t)
}

func arrowView(stream []byte) (any, error) {
	batch, err := arrowipc.Parse(stream)
	if err != nil {
		return nil, err
	}
	return batch.View()
}

// arrowBytes returns the content of an array of uint8, which is how dora sends bytes.
func arrowBytes(v Value) ([]byte, bool) {
	if v.Encoding != pb.Encoding_ENCODING_ARROW {
		return nil, false
	}
	numbers, _ := arrowipc.ReadNumbers(v.Data)
	return numbers.Data, numbers.Type == arrowipc.Uint8
}

// Release ends the life of what Decode returned, if that is Arrow data that nobody has retained.
func (c Codec[T]) Release(v T) {
	if c.arrow {
		any(v).(counted).Release()
	}
}
