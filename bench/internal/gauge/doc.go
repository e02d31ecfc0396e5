// Package gauge holds what the benchmarks share: clocks, the readings of /proc, and statistics.
package gauge
