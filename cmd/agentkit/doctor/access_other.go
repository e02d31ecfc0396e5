//go:build !unix

package doctor

// accessTo finds no fault, since Windows tells only when a file is opened.
func accessTo(string) access { return access{} }
