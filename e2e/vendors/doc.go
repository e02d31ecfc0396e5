// Package vendors holds the tests that compare bridges/llm with the model vendors'
// own clients, on loopback. The streams in testdata were written from the vendors'
// documentation, and are not recordings.
package vendors
