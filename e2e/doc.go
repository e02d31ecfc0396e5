// Package e2e tests the built binary as a user would, on the simulated board.
//
// Each script in testdata is a terminal transcript for testscript, with the added
// commands of commands_test.go. To run one:
//
//	go test ./e2e -run Scripts/halt$ -v
//
// The tests read /proc, and so need Linux. They are skipped under -short.
package e2e
