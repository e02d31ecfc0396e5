package main

import (
	"fmt"
	"strconv"
	"strings"
)

// The goals name these two sizes.
const small, large = 64, 4 << 20

const (
	// stampSize bytes at each end of a message are its stamp.
	stampSize = 8
	// largest is as much as dora's daemon carries.
	largest = 64 << 20
)

func parseSize(word string) (int, error) {
	digits, unit := word, 1
	if rest, ok := strings.CutSuffix(word, "K"); ok {
		digits, unit = rest, 1<<10
	} else if rest, ok := strings.CutSuffix(word, "M"); ok {
		digits, unit = rest, 1<<20
	}
	n, err := strconv.Atoi(digits)
	if size := n * unit; err == nil && n > 0 && n <= largest/unit && (size == stampSize || size >= 2*stampSize) {
		return size, nil
	}
	return 0, fmt.Errorf("%q is not a size: give 8, or from 16 to 64M, such as 64, 40K or 4M", word)
}

func sizeText(size int) string {
	switch {
	case size%(1<<20) == 0:
		return fmt.Sprintf("%d MiB", size>>20)
	case size%(1<<10) == 0:
		return fmt.Sprintf("%d KiB", size>>10)
	}
	return fmt.Sprintf("%d B", size)
}
