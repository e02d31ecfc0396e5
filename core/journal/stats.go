package journal

import (
	"cmp"
	"database/sql"
	"slices"
	"time"
)

// Day holds the figures of one skill's ended runs on one local day. Single calls have no Skill.
type Day struct {
	Day    string `json:"day"`
	Flow   string `json:"flow"`
	Skill  string `json:"skill"`
	Runs   int    `json:"runs"`
	Passed int    `json:"passed"`
	// SuccessRate is the share of runs that passed, from 0 to 1.
	SuccessRate float64 `json:"success_rate"`
	Tokens      int     `json:"tokens"`
	// Milliseconds is the duration of all the runs together.
	Milliseconds float64 `json:"duration_ms"`
}

// Stats returns daily figures from the day of since onward, newest first. An empty flow or skill matches all.
func (v View) Stats(flow, skill string, since time.Time) (days []Day, err error) {
	var crashed []numbered
	err = v.journal.read(func(db *database) (err error) {
		days, err = collect(db, scanDay, `SELECT day, flow, skill, runs, passed, tokens, duration_us FROM days
			WHERE day >= ? AND ? IN ('', flow) AND ? IN ('', skill)`, dayOf(since), flow, skill)
		if err == nil {
			crashed, err = v.crashedRuns(db, Filter{Flow: flow, Skill: skill})
		}
		return err
	})
	for _, run := range crashed {
		its := Day{Day: dayOf(run.Start), Flow: run.Flow, Skill: run.Skill, Runs: 1}
		if i := slices.IndexFunc(days, func(d Day) bool { return newestFirst(d, its) == 0 }); i >= 0 {
			days[i].Runs++
		} else if its.Day >= dayOf(since) {
			days = append(days, its)
		}
	}
	for i, day := range days {
		days[i].SuccessRate = float64(day.Passed) / float64(day.Runs)
	}
	slices.SortFunc(days, newestFirst)
	return days, err
}

func newestFirst(a, b Day) int {
	return cmp.Or(cmp.Compare(b.Day, a.Day), cmp.Compare(a.Flow, b.Flow), cmp.Compare(a.Skill, b.Skill))
}

func scanDay(rows *sql.Rows) (d Day, err error) {
	var micros int64
	err = rows.Scan(&d.Day, &d.Flow, &d.Skill, &d.Runs, &d.Passed, &d.Tokens, &micros)
	d.Milliseconds = float64(micros) / 1000
	return d, err
}
