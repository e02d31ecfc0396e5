package history

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"reflect"
	"slices"

	"agentkit/bridges/timeseries"
	"agentkit/dataflow/node"
)

// record keeps each number and boolean of a message, named by its input and its fields.
func record(store *timeseries.Store, input string, v node.Value) error {
	view, err := v.View()
	if err != nil {
		return err
	}
	found := false
	eachNumber(input, view, func(series string, number float64) {
		found, err = true, cmp.Or(err, store.Add(series, number))
	})
	if !found {
		return errors.New("the message holds no number or boolean to keep; put a map node before it")
	}
	return err
}

func eachNumber(name string, view any, visit func(series string, number float64)) {
	switch v := view.(type) {
	case map[string]any:
		for _, field := range slices.Sorted(maps.Keys(v)) {
			eachNumber(name+"."+field, v[field], visit)
		}
	case []any:
		if len(v) == 1 {
			eachNumber(name, v[0], visit)
		}
	case bool:
		if v {
			visit(name, 1)
		} else {
			visit(name, 0)
		}
	case int, int64, uint64, float64:
		if number := reflect.ValueOf(v).Convert(reflect.TypeFor[float64]()).Float(); !math.IsInf(number, 0) && !math.IsNaN(number) {
			visit(name, number)
		}
	}
}
