package gauge

import (
	"math"
	"reflect"
	"testing"
)

func TestStatistics(t *testing.T) {
	for name, c := range map[string]struct{ got, want float64 }{
		"median of one":   {Median([]float64{7}), 7},
		"median of even":  {Median([]float64{4, 1, 3, 2}), 2.5},
		"largest":         {Quantile([]float64{3, 9, 1}, 1), 9},
		"p99":             {Quantile([]float64{100, 0}, 0.99), 99},
		"ratio, by round": {MedianRatio([]float64{2, 40, 9}, []float64{1, 20, 1}), 2},
		"fields":          {sumFields("Pss: 9 kB\nPss_Anon: 4 kB\nPrivate_Dirty:  2 kB\n", "Pss", "Private_Dirty"), 11},
	} {
		if !(math.Abs(c.got-c.want) < 1e-9) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

func TestRivalsGoFirstInTurnAfterAWarmUp(t *testing.T) {
	turn := 0
	got, err := InTurns(2, 3, func(int) (int, error) { turn++; return turn, nil })
	if want := [][]int{{6, 8}, {4, 9}, {5, 7}}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}
