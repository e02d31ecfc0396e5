// Package docs holds the tests that keep the README and docs/ true: they run the
// commands that the pages show, validate their flows and follow their links.
package docs
