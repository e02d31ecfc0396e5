package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentkit/core/journal"
)

// tellStory lays out one run: what started it, each step, the runs that it started, and how it ended.
func tellStory(j *journal.Journal, story journal.Story) string {
	var text strings.Builder
	text.WriteString(storyFacts("", append([][]string{
		{"run", story.ID}, {"flow", story.Flow}, {"skill", story.Skill}, {"action", story.Action},
		{"trigger", story.Trigger}, {"caller", story.Caller}, {"parent", story.Parent}, {"build", story.Build},
		{"started", story.Start.Format(time.DateTime + " MST")}, {"inputs", string(story.Inputs)},
	}, artifactFacts(j, story.Artifacts)...)))
	for _, step := range story.Steps {
		text.WriteString("\n" + tellStep(j, step))
	}
	text.WriteString("\n")
	var ending [][]string
	for _, child := range story.Children {
		ending = append(ending, []string{"child", fmt.Sprintf("%s (%s): %s", child.ID, runSubject(child), runVerdict(child))})
	}
	if !story.End.IsZero() {
		ending = append(ending, []string{"took", runDuration(story.Run)})
	}
	if story.Tokens > 0 {
		ending = append(ending, []string{"tokens", fmt.Sprint(story.Tokens)})
	}
	text.WriteString(storyFacts("", append(ending, []string{"verdict", runVerdict(story.Run)}, []string{"reason", story.Reason})))
	return text.String()
}

func tellStep(j *journal.Journal, step journal.Step) string {
	title := fmt.Sprintf("%d. %s", step.N, cmp.Or(step.ID, step.Action))
	if step.ID != "" && step.Action != "" && step.ID != step.Action {
		title += ": " + step.Action
	}
	if step.Risk != "" {
		title += " (" + step.Risk + ")"
	}
	outcome := step.Outcome
	if step.Duration > 0 {
		outcome += " after " + roughDuration(step.Duration)
	}
	if step.Attempts > 1 {
		outcome += fmt.Sprintf(", on attempt %d", step.Attempts)
	}
	facts := [][]string{{"input", string(step.Input)}, {"approved by", step.ApprovedBy}, {"seen", string(step.Seen)}, {"outcome", outcome}, {"output", string(step.Output)}}
	if step.Error != nil {
		facts = append(facts, []string{"error", strings.TrimPrefix(step.Error.Class+": "+step.Error.Message, ": ")})
	}
	return inertLine(title) + "\n" + storyFacts("   ", append(facts, artifactFacts(j, step.Artifacts)...))
}

func artifactFacts(j *journal.Journal, artifacts []journal.Artifact) (facts [][]string) {
	for _, a := range artifacts {
		facts = append(facts, []string{"artifact", fmt.Sprintf("%s (%s, %d bytes)", j.Path(a), a.Mime, a.Size)})
	}
	return facts
}

// storyFacts lines up labels and values, and leaves out those with no value.
func storyFacts(indent string, facts [][]string) string {
	return inertTable(indent, slices.DeleteFunc(facts, func(fact []string) bool { return fact[1] == "" }))
}
