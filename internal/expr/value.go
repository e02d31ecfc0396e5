package expr

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"reflect"
	"time"
)

// jsonValue converts what the language can produce, such as a range or a date,
// to a JSON-like value. Parts may be shared, so the budget counts every visit.
func jsonValue(v any, budget *int) (any, error) {
	if *budget--; *budget < 0 {
		return nil, fmt.Errorf("the result holds more than %d values", memoryBudget)
	}
	switch v := v.(type) {
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil, errors.New("the result is not a finite number (is there a division by zero?)")
		}
		return v, nil
	case nil, bool, int, int64, uint64, string:
		return v, nil
	case []byte:
		return base64.StdEncoding.EncodeToString(v), nil
	case time.Time:
		return v.Format(time.RFC3339Nano), nil
	case time.Duration:
		return v.String(), nil
	}
	var err error
	switch r := reflect.ValueOf(v); {
	case r.CanInt():
		return int(r.Int()), nil
	case r.CanUint():
		return int(r.Uint()), nil
	case r.Kind() == reflect.String:
		return r.String(), nil
	case r.Kind() == reflect.Slice:
		list := make([]any, r.Len())
		for i := range list {
			if list[i], err = jsonValue(r.Index(i).Interface(), budget); err != nil {
				return nil, err
			}
		}
		return list, nil
	case r.Kind() == reflect.Map:
		object := make(map[string]any, r.Len())
		for key, value := range r.Seq2() {
			if object[fmt.Sprint(key)], err = jsonValue(value.Interface(), budget); err != nil {
				return nil, err
			}
		}
		return object, nil
	}
	return nil, fmt.Errorf("the result is a %T, which is not a JSON value", v)
}

func describeValue(v any) string {
	switch v.(type) {
	case nil:
		return "nil"
	case string:
		return text.String()
	case []any:
		return list.String()
	case map[string]any:
		return object.String()
	}
	return fmt.Sprint(v)
}
