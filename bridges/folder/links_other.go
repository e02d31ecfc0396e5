//go:build !unix

package folder

import "io/fs"

// mayHaveOtherNames reports whether writing in place could change a file elsewhere.
func mayHaveOtherNames(fs.FileInfo) bool { return true }
