// Package arrowipc checks an Arrow IPC stream of one record batch, and gives its JSON view.
// It also writes the stream of an array of [Numbers], and a table as an IPC file.
//
// It does not use the Arrow module, for two reasons. Every node must read the view,
// and most should not have to link that module. And the module's reader trusts its
// input: it allocates whatever a length claims, follows a schema to any depth, and
// leaves offsets unchecked. What [Parse] accepts is safe to index, and is not copied.
package arrowipc
