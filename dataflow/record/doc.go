// Package record keeps the messages of a flow in a file, and plays them to a flow again.
//
// A [Session] writes the file through a [Recorder], and [Open] reads it. What the recorder
// missed is in the file as a [Gap], and so, to a reader, are a cut and damage. A [Replay]
// rewrites a flow so that the recording stands in for some of its nodes, and can check the
// others against it. docs/replay.md has the format.
package record
