// Package uitree models what is on a screen, in AccessKit's terms. It knows
// nothing of any one browser, phone or desktop.
//
// A screen makes each [Tree] from the last with [Tree.Apply]. A [Locator] finds
// elements in it, and [Tree.Locate] writes the locator of an element. [Tree.Snapshot]
// and [Diff] give the text that a model reads, and [Tree.Tables], [Tree.Lists] and
// [Tree.Markdown] give the content as data. Trees travel as protobuf updates, are
// saved as AccessKit's JSON, and are read back by [Parse].
//
// Every text in a tree is untrusted. What this package prints, it quotes or escapes.
//
// A tree holds at most 500,000 nodes, nested at most 1,000 deep. Of AccessKit's
// properties it keeps those that [Node] has; text runs are merged into their
// parents, and grafted subtrees are not supported.
package uitree
