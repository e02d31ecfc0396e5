package gauge

import (
	"math"
	"slices"
)

// Quantile interpolates between the two nearest samples. It is NaN for no samples.
func Quantile(samples []float64, q float64) float64 {
	if len(samples) == 0 {
		return math.NaN()
	}
	sorted := slices.Sorted(slices.Values(samples))
	rank, between := math.Modf(q * float64(len(sorted)-1))
	low, high := sorted[int(rank)], sorted[min(int(rank)+1, len(sorted)-1)]
	return low + between*(high-low)
}

// Median is NaN for no samples.
func Median(samples []float64) float64 { return Quantile(samples, 0.5) }

// MedianRatio compares each round with its neighbour in time, so that a spell
// of other load on the machine falls on both sides.
func MedianRatio(ours, theirs []float64) float64 {
	ratios := make([]float64, len(ours))
	for i := range ours {
		ratios[i] = ours[i] / theirs[i]
	}
	return Median(ratios)
}

// Column picks one figure from each item.
func Column[T any](items []T, pick func(T) float64) []float64 {
	figures := make([]float64, len(items))
	for i, item := range items {
		figures[i] = pick(item)
	}
	return figures
}

// InTurns gives each of n rivals a turn in every round, and starts each round with another.
// It discards a first round, and returns the rest by rival.
func InTurns[T any](rounds, n int, turn func(rival int) (T, error)) ([][]T, error) {
	results := make([][]T, n)
	for round := range rounds + 1 {
		for step := range n {
			i := (round + step) % n
			result, err := turn(i)
			if err != nil {
				return nil, err
			}
			if round > 0 {
				results[i] = append(results[i], result)
			}
		}
	}
	return results, nil
}
