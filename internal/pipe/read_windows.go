package pipe

import "os"

// readNow follows a deadline, which the pipes of Windows do not have.
func readNow(*os.File, []byte) int { return 0 }
