package deploy

import "io/fs"

func isOursAlone(fs.FileInfo) bool { return false }
