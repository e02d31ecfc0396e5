package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"time"
)

// readSlowly is an exec node's program, with no SDK. It fails unless the values count up from 1.
func readSlowly() {
	count := 0
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var line struct{ Value struct{ N int } }
		err := json.Unmarshal(lines.Bytes(), &line)
		if count++; err != nil || line.Value.N != count {
			log.Fatalf("line %d holds %d (%v)", count, line.Value.N, err)
		}
		switch {
		case count == 1:
			time.Sleep(2 * time.Second) // a sender that nothing holds back gets far ahead
		case count%100 == 0:
			time.Sleep(time.Millisecond)
		}
	}
	fmt.Printf("read %d in order\n", count)
	os.Exit(0)
}
