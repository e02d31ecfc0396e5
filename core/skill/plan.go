package skill

// Plan returns the ids under which the journal has the skill's calls and criteria, in the order of its file.
func (s *Skill) Plan() []string {
	ids := callIDs(s.workflow)
	for i := range s.criteria {
		ids = append(ids, criterionLabel(i))
	}
	return append(ids, callIDs(s.finally)...)
}

func callIDs(steps []*step) (ids []string) {
	for _, s := range steps {
		if s.block != nil {
			ids = append(ids, callIDs(s.block.steps)...)
		} else {
			ids = append(ids, s.id)
		}
	}
	return ids
}
