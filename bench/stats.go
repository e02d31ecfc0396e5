package main

import (
	"math"
	"slices"
)

// quantile interpolates between the two nearest samples. It is NaN for no samples.
func quantile(samples []float64, q float64) float64 {
	if len(samples) == 0 {
		return math.NaN()
	}
	sorted := slices.Sorted(slices.Values(samples))
	rank, between := math.Modf(q * float64(len(sorted)-1))
	low, high := sorted[int(rank)], sorted[min(int(rank)+1, len(sorted)-1)]
	return low + between*(high-low)
}

func median(samples []float64) float64 { return quantile(samples, 0.5) }

// medianRatio compares each round with its neighbour in time, so that a spell
// of other load on the machine falls on both sides.
func medianRatio(ours, theirs []float64) float64 {
	ratios := make([]float64, len(ours))
	for i := range ours {
		ratios[i] = ours[i] / theirs[i]
	}
	return median(ratios)
}

// growth divides the cost of one more node between the last two sizes by that
// cost between the first size and the last but one. A fixed overhead cancels out.
// It is 1 for a straight line, and 2.5 for a square over 20, 100 and 200.
func growth(sizes []int, costs []float64) float64 {
	slope := func(from, to int) float64 { return (costs[to] - costs[from]) / float64(sizes[to]-sizes[from]) }
	last := len(sizes) - 1
	return slope(last-1, last) / slope(0, last-1)
}

// column picks one figure from each item.
func column[T any](items []T, pick func(T) float64) []float64 {
	figures := make([]float64, len(items))
	for i, item := range items {
		figures[i] = pick(item)
	}
	return figures
}

// inTurns gives each of n rivals a turn in every round, and starts each round with another.
// It discards a first round, and returns the rest by rival.
func inTurns[T any](rounds, n int, turn func(rival int) (T, error)) ([][]T, error) {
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
