// Package learn turns a task that was done once into a skill that repeats it.
package learn

import (
	"errors"

	"agentkit/core/skill"
)

// Write returns the text of a skill that repeats the lesson, and what its owner should know before accepting it.
func Write(Lesson, skill.Known) (text []byte, warnings []string, err error) {
	return nil, nil, errors.ErrUnsupported
}
