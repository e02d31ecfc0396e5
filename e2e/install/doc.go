// Package install holds the tests of what a user installs: the archive, the Debian
// package, `go install`, and the service. Each case is a shell script in testdata.
package install
