package graph

// Text returns the file as it was loaded, with no variable filled in.
func (f *Flow) Text() string {
	if f.doc == nil {
		return ""
	}
	return f.doc.Text()
}
