package value_test

import (
	"bytes"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

func of(t testing.TB, v any) value.Value {
	t.Helper()
	encoded, err := value.Of(v)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func text(json string) value.Value { return value.FromJSON([]byte(json)) }

func TestEveryPayloadHasOneJSONView(t *testing.T) {
	for _, c := range []struct {
		v    any
		want string
	}{
		{value.Value{}, `null`},
		{&pb.Temperature{}, `{"celsius":0}`},
		{&pb.Temperature{Celsius: math.NaN()}, `{"celsius":null}`},
		{&pb.Beacon{Boot: math.MaxUint64, UptimeNanos: math.MinInt64}, `{"boot":18446744073709551615,"epoch":0,"uptime_nanos":-9223372036854775808}`},
		{&pb.ActionResult{}, `{"age":null,"error":null,"escalation":null,"id":"","latest":null,"nothing_sent":false,"result":""}`},
		{&pb.ActionError{Class: pb.ErrorClass_ERROR_CLASS_DENIED, Message: "a<b"}, `{"class":"ERROR_CLASS_DENIED","message":"a<b"}`},
		{&pb.ActionError{Class: 99}, `{"class":99,"message":""}`},
		{&pb.SetupProblem{}, `{"message":"","path":[]}`},
		{durationpb.New(1500 * time.Millisecond), `"1.500s"`},
		{[]byte{0, 255}, `"AP8="`},
		{text("{\n \"a\": [1, 2.50]\n}"), `{"a":[1,2.50]}`},
		{map[string]bool{"on": true}, `{"on":true}`},
	} {
		if got, err := of(t, c.v).MarshalJSON(); err != nil || string(got) != c.want {
			t.Errorf("%T: got %s, %v; want %s", c.v, got, err, c.want)
		}
	}
}

func TestViewShowsMapsListsAndBytesInsideAMessage(t *testing.T) {
	view, err := of(t, &pb.Envelope{Payload: []byte("hi"), Metadata: map[string]string{"k": "v"}, Beacons: []*pb.Beacon{{Epoch: 2}}}).View()
	if err != nil {
		t.Fatal(err)
	}
	for field, want := range map[string]any{
		"payload": "aGk=", "metadata": map[string]any{"k": "v"}, "time_unix_nano": 0, "probe": false,
		"beacons": []any{map[string]any{"boot": 0, "epoch": 2, "uptime_nanos": 0}},
	} {
		if got := view.(map[string]any)[field]; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %#v, want %#v", field, got, want)
		}
	}
}

func TestViewKeepsWholeNumbersExact(t *testing.T) {
	view, err := text(`[7, 7.5, 18446744073709551615, 1e30]`).View()
	if want := []any{7, 7.5, uint64(math.MaxUint64), 1e30}; err != nil || !reflect.DeepEqual(view, want) {
		t.Errorf("got %#v, %v", view, err)
	}
}

func TestADamagedPayloadSaysWhatIsWrong(t *testing.T) {
	binary := pb.Encoding_ENCODING_PROTOBUF
	for want, v := range map[string]value.Value{
		"not JSON":                        text(`{"a":`),
		"text follows":                    text(`1 2`),
		`"acme.Thing" is unknown`:         {Type: "acme.Thing", Encoding: binary},
		"damaged agentkit.v1.Temperature": {Type: "agentkit.v1.Temperature", Encoding: binary, Data: []byte{9, 1}},
		"encoding 42 is unknown":          {Encoding: 42},
	} {
		if _, err := v.View(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if _, err := v.MarshalJSON(); err == nil {
			t.Errorf("%s: it has a JSON form", want)
		}
	}
}

func TestUnmarshalReadsWhatOfMade(t *testing.T) {
	own, foreign := &pb.Temperature{Celsius: 21.5}, wrapperspb.String("x")
	if got, err := value.Unmarshal[*pb.Temperature](of(t, own)); err != nil || !proto.Equal(got, own) {
		t.Errorf("got %v, %v", got, err)
	}
	if encoded := of(t, foreign); encoded.Encoding != pb.Encoding_ENCODING_JSON {
		t.Errorf("a message that other processes may not know has encoding %s", encoded.Encoding)
	} else if got, err := value.Unmarshal[*wrapperspb.StringValue](encoded); err != nil || !proto.Equal(got, foreign) {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := value.Unmarshal[[]byte](of(t, []byte{1})); err != nil || !bytes.Equal(got, []byte{1}) {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := value.Unmarshal[[]int](of(t, []int{1})); err != nil || !reflect.DeepEqual(got, []int{1}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestUnmarshalJSONKeepsACopy(t *testing.T) {
	var v value.Value
	source := []byte("12")
	err := v.UnmarshalJSON(source)
	source[0] = '9'
	if err != nil || string(v.Data) != "12" {
		t.Errorf("got %s, %v", v.Data, err)
	}
}
