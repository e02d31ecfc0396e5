package clib

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode"

	"agentkit/bridges/clib/wire"
	"agentkit/internal/schema"
)

const (
	maxArgs    = 12
	maxTimeout = 10 * time.Minute
	// returnedField is the field of a result that holds what the function returned.
	returnedField = "value"
)

// Signature declares a C function, as a config writes it.
type Signature struct {
	Symbol  string        `json:"symbol" required:"true" doc:"The function's name in the library"`
	Args    []Arg         `json:"args" doc:"Its arguments, in order"`
	Returns string        `json:"returns" default:"void" enum:"void,status,count,handle,string,bool,int,uint,long,ulong,size,int8,int16,int32,int64,uint8,uint16,uint32,uint64,float,double" doc:"What it returns: status is an int that says whether it worked, and count one that is negative if it did not"`
	OK      []int32       `json:"ok" doc:"The statuses that mean success, in place of 0"`
	Timeout time.Duration `json:"timeout" default:"5s" doc:"How long it may take before it counts as hung; at most 10m"`
}

// Arg is one argument of a function.
type Arg struct {
	Type     string          `json:"type" required:"true" enum:"handle,nullptr,string,bytes,bool,int,uint,long,ulong,size,int8,int16,int32,int64,uint8,uint16,uint32,uint64,float,double" doc:"Its C type"`
	Name     string          `json:"name" doc:"The parameter that gives it or, with out, the field of the result that it gives"`
	Value    json.RawMessage `json:"value" doc:"A fixed value, in place of a parameter"`
	Out      bool            `json:"out" doc:"It is a pointer, and the function writes there"`
	Size     int             `json:"size" min:"0" max:"1048576" doc:"For a string or bytes: the room in an out buffer, or the most that a caller may give"`
	LengthOf string          `json:"length_of" doc:"It is the length of this string or bytes argument; with out, the function sets it to how much it wrote"`
	Min      *float64        `json:"min" doc:"The least that a caller may give"`
	Max      *float64        `json:"max" doc:"The most that a caller may give"`
}

func (a Arg) isBuffer() bool { return a.Type == typeString || a.Type == typeBytes }

func (a Arg) isParam() bool { return a.Name != "" && !a.Out && a.Value == nil && a.LengthOf == "" }

// Function is a checked signature.
type Function struct {
	Signature
	// Params and Result are the schemas of what a call takes and gives.
	Params, Result *schema.Schema
	// fixed holds the checked Value of each argument that has one.
	fixed map[int]any
}

// Compile checks a signature.
func Compile(s Signature) (*Function, error) {
	f := &Function{Signature: s, Params: closedObject(), Result: closedObject(), fixed: map[int]any{}}
	switch {
	case !isIdentifier(s.Symbol):
		return nil, fmt.Errorf("symbol %.80q is not the name of a C function", s.Symbol)
	case len(s.Args) > maxArgs:
		return nil, fmt.Errorf("it has %d arguments, and the limit is %d", len(s.Args), maxArgs)
	case s.Timeout <= 0 || s.Timeout > maxTimeout:
		return nil, fmt.Errorf("timeout must be above 0 and at most %s", maxTimeout)
	case s.OK != nil && s.Returns != typeStatus:
		return nil, errors.New("ok needs returns: status")
	case runtime.GOARCH == "arm" && f.passes("float") && f.passes("double"):
		// purego would put them in the wrong registers.
		return nil, errors.New("on ARMv7 a function cannot be passed both a float and a double; wrap it in one that takes only doubles")
	}
	if t, ok := scalarType(s.Returns); ok {
		addField(f.Result, returnedField, schema.For(t.Type))
	} else if s.Returns == typeString {
		addField(f.Result, returnedField, schema.For(reflect.TypeFor[string]()))
	} else if s.Returns == typeCount {
		addField(f.Result, returnedField, schema.For(reflect.TypeFor[int]()))
	}
	for i, arg := range s.Args {
		if err := cmp.Or(f.checkArg(i, arg), f.addArg(i, arg)); err != nil {
			return nil, fmt.Errorf("argument %d: %w", i+1, err)
		}
	}
	if len(f.Params.Required) == 0 {
		// The whole call is known now, and so are its mistakes.
		if _, err := f.prepare(nil, new(handle)); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (f *Function) checkArg(i int, a Arg) error {
	t, isScalar := scalarType(a.Type)
	measured := f.argNamed(a.LengthOf)
	switch {
	case a.Type == typeHandle || a.Type == typeNull:
		if !reflect.DeepEqual(a, Arg{Type: a.Type, Out: a.Out && a.Type == typeHandle}) {
			return fmt.Errorf("a %s is not given by the caller, and takes no other keys", a.Type)
		}
	case a.Name == "" && a.Value == nil && a.LengthOf == "":
		return errors.New("it needs a name, a value or length_of")
	case a.Name != "" && (!isIdentifier(a.Name) || f.argNamed(a.Name) != i):
		return fmt.Errorf("name %.80q is taken, or holds more than letters, digits and _", a.Name)
	case a.Out && a.Name == returnedField && f.Result.Properties[returnedField] != nil:
		return fmt.Errorf("%q is the result's field for what the function returns; choose another name", returnedField)
	case a.Value != nil && (a.LengthOf != "" || a.Out && a.isBuffer()):
		return errors.New("value does not go with length_of, or with an out buffer")
	case a.LengthOf != "" && (!isScalar || !t.integer() || measured < 0 || !f.Args[measured].isBuffer()):
		return errors.New("length_of needs an integer type, and the name of a string or bytes argument")
	case a.isBuffer() && a.Out && a.Size == 0:
		return errors.New("an out buffer needs a size, in bytes")
	case a.Type == typeBytes && a.isParam() && a.Size == 0 && !f.isMeasured(a):
		return errors.New("bytes need a size, or another argument with their length_of")
	case !a.isBuffer() && a.Size != 0:
		return errors.New("size is for a string or bytes")
	case (a.Min != nil || a.Max != nil) && (!a.isParam() || !isScalar || t.Kind() == reflect.Bool):
		return errors.New("min and max are for a number that the caller gives")
	}
	return nil
}

func (f *Function) addArg(i int, a Arg) error {
	s := a.schema()
	switch {
	case s.Minimum != nil && s.Maximum != nil && *s.Minimum > *s.Maximum:
		return fmt.Errorf("no %s lies between min and max", a.Type)
	case a.isParam():
		addField(f.Params, a.Name, s)
	case a.Out && a.Name != "":
		addField(f.Result, a.Name, s)
	}
	if a.Value == nil {
		return nil
	}
	// Spelt again, so that its type decides what 17 or on means.
	var text string
	if json.Unmarshal(a.Value, &text) != nil {
		text = string(a.Value)
	}
	checked, problems := schema.Check(s, schema.Plain(text))
	if len(problems) > 0 {
		return fmt.Errorf("value: %w", problems[0])
	}
	f.fixed[i] = checked
	return nil
}

func (a Arg) schema() *schema.Schema {
	t, isScalar := scalarType(a.Type)
	switch {
	case a.Type == typeBytes:
		return schema.For(reflect.TypeFor[[]byte]())
	case !isScalar:
		return schema.For(reflect.TypeFor[string]())
	}
	s := schema.For(t.Type)
	if a.Min != nil && (s.Minimum == nil || *a.Min > *s.Minimum) {
		s.Minimum = a.Min
	}
	if a.Max != nil && (s.Maximum == nil || *a.Max < *s.Maximum) {
		s.Maximum = a.Max
	}
	return s
}

// fits reports what a schema cannot: whether a checked number is within the type itself.
func (t ctype) fits(checked any) bool {
	bits := t.bits(checked)
	if t.integer() {
		return fmt.Sprint(t.view(bits)) == fmt.Sprint(checked)
	}
	return t.Kind() != reflect.Float32 || !math.IsInf(float64(float32(math.Float64frombits(bits))), 0)
}

// limit is the most bytes that a buffer holds.
func (a Arg) limit() int { return cmp.Or(a.Size, wire.MaxData) }

func (f *Function) argNamed(name string) int {
	return slices.IndexFunc(f.Args, func(a Arg) bool { return name != "" && a.Name == name })
}

// passes reports whether an argument of a type is passed by value.
func (f *Function) passes(ctype string) bool {
	return slices.ContainsFunc(f.Args, func(a Arg) bool { return a.Type == ctype && !a.Out })
}

// GivesHandle reports whether the function returns a handle, or writes one.
func (f *Function) GivesHandle() bool {
	return f.Returns == typeHandle || slices.ContainsFunc(f.Args, func(a Arg) bool { return a.Type == typeHandle && a.Out })
}

// TakesHandle reports whether the function is passed the handle.
func (f *Function) TakesHandle() bool {
	return f.passes(typeHandle)
}

// FillText passes each fixed string through fill.
func (f *Function) FillText(fill func(string) (string, error)) (err error) {
	for i, v := range f.fixed {
		if text, ok := v.(string); ok && f.Args[i].Type == typeString {
			if f.fixed[i], err = fill(text); err != nil {
				return err
			}
		}
	}
	return nil
}

func closedObject() *schema.Schema { return schema.For(reflect.TypeFor[struct{}]()) }

func addField(object *schema.Schema, name string, s *schema.Schema) {
	object.Properties[name] = s
	object.PropertyOrder, object.Required = append(object.PropertyOrder, name), append(object.Required, name)
}

func isIdentifier(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
