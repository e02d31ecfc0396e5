// Package newcomer holds the test that makes a new node in each language, outside
// the checkout, by doing only what `agentkit new` says.
package newcomer
