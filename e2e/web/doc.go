// Package web tests the browser node in a real Chromium, against the pages in
// testdata and the third-party code that npm/package.json pins. A page reports each
// effect to the test's server, so no test rests on the node's own word alone.
//
// The tests that need the npm packages skip until "make test" has installed them.
package web
