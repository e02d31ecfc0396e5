package a2a

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"pgregory.net/rapid"

	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/core/task"
)

func TestAMessageChoosesItsWork(t *testing.T) {
	cool, goal := task.Work{Skill: "cool"}, func(text string) task.Work { return task.Work{Goal: text, Planner: "planner"} }
	for body, c := range map[string]struct {
		work   task.Work
		params string
	}{
		sending(`"parts":[{"text":" cool\n"}]`):                                               {cool, ""},
		sending(`"parts":[{"text":"cool"},{"data":{"limit":3}}]`):                             {cool, `{"limit":3}`},
		sending(`"parts":[{"text":"please"},{"data":{"skill":"cool","inputs":{"limit":3}}}]`): {cool, `{"limit":3}`},
		sending(`"parts":[{"text":"please"}],"metadata":{"skill":"cool","inputs":{},"x":1}`):  {cool, `{}`},
		sending(`"parts":[{"text":"measure"}]`, `"metadata":{"skill":"cool"}`):                {cool, ""},
		sending(`"parts":[{"data":{"skill":"unlisted"}}]`):                                    {task.Work{Skill: "unlisted"}, ""},
		sending(`"parts":[{"text":"Cool"}]`):                                                  {goal("Cool"), ""},
		sending(`"parts":[{"text":"cool"},{"text":"it","mediaType":"text/markdown"}]`):        {goal("cool\nit"), ""},
		sending(`"parts":[{"text":"cool it"},{"data":{"to":20}}]`):                            {goal("cool it\n{\"to\":20}"), ""},
		sending(`"parts":[{"text":"cool"}],"metadata":{"skill":"planner.do"}`):                {goal("cool"), ""},
		sending(`"parts":[{"text":"cool it"}],"metadata":{"skill":"agentkit:any"}`):           {goal("cool it"), ""},
	} {
		s := newScripted(task.Completed)
		if w := s.post(t, "/a2a/message:send", body); len(s.started) != 1 {
			t.Fatalf("%s gives %s", body, w.Body)
		}
		r := s.started[0]
		want(t, body, r.Work, c.work)
		want(t, body, string(r.Params), c.params)
		want(t, "key, wait and asking", fmt.Sprint(r.Key, r.Wait, r.AskForInputs), fmt.Sprint("m1", time.Duration(0), r.Skill != ""))
	}
}

func TestInputsArriveAsTheyWereSent(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		scalar := rapid.OneOf(rapid.String().AsAny(), rapid.Int32().AsAny(), rapid.Bool().AsAny(), rapid.Float64Range(-1e9, 1e9).AsAny())
		inputs, _ := json.Marshal(rapid.MapOf(rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"skill", "inputs"})), scalar).Draw(r, "inputs"))
		s := newScripted(task.Completed)
		w := s.post(t, "/a2a/message:send", sending(`"parts":[{"data":{"skill":"cool","inputs":`+string(inputs)+`}}]`))
		if len(s.started) != 1 || string(s.started[0].Params) != string(inputs) {
			r.Fatalf("%s gives %+v and %s", inputs, s.started, w.Body)
		}
	})
}

func TestARetryIsInTheSameContext(t *testing.T) {
	s := newScripted(task.Completed)
	for _, more := range []string{"", "", `,"messageId":"m2"`, `,"contextId":"mine"`} {
		s.post(t, "/a2a/message:send", sending(sayCool+more))
	}
	if r := s.started; r[0].Context == "" || r[0].Context != r[1].Context || r[0].Context == r[2].Context || r[3].Context != "mine" {
		t.Errorf("got %+v", r)
	}
}

func TestAGoalWithNoOnePlannerIsToldWhatToAsk(t *testing.T) {
	const goal = `"parts":[{"text":"cool it"}]`
	s := newScripted(task.Completed)
	refusalOf := func() string { return decode[failure](t, s.post(t, "/a2a/message:send", sending(goal))).Error.Message }

	s.offer.Planners = []string{"fast", "wise"}
	wantText(t, refusalOf(), "several planners", "fast.do, wise.do, measure, cool")
	s.post(t, "/a2a/message:send", sending(goal, `"metadata":{"skill":"wise.do"}`))
	want(t, "the planner", s.started[0].Planner, "wise")

	s.offer.Planners, s.err = nil, catalog.Errorf(catalog.Denied, "out of scope")
	wantText(t, refusalOf(), "out of scope", "measure, cool")
	s.err = catalog.Errorf(catalog.Invalid, "words for the owner")
	s.offer.Skills = make([]client.OfferedSkill, maxNamed+2)
	wantText(t, refusalOf(), "there is no planner", "and 2 more")
	s.offer.Skills = nil
	wantText(t, refusalOf(), "no skill or planner to use")
}

func TestAReplyIsInputsForASkillAndWordsForAPlanner(t *testing.T) {
	s := newScripted(task.Completed)
	body := sending(`"taskId":"t1","contextId":"c1","parts":[{"text":"so"},{"data":{"limit":3}}]`)
	s.post(t, "/a2a/message:send", body)
	s.life[0].Work = task.Work{Goal: "cool it"}
	s.post(t, "/a2a/message:send", body)
	want(t, "replies", fmt.Sprintf("%s", s.replies), `[{t1 m1 so {"limit":3}} {t1 m1 so`+"\n"+`{"limit":3} }]`)
	want(t, "new tasks", len(s.started), 0)
}

func TestHowLongEachKindOfRequestWaits(t *testing.T) {
	for _, c := range []struct {
		life                 []task.State
		blocking             a2a.TaskState
		streamed, subscribed string
	}{
		{
			[]task.State{task.Submitted, task.Working, task.Failed}, a2a.TaskStateFailed,
			"task:SUBMITTED WORKING evidence FAILED", "task:SUBMITTED WORKING evidence FAILED",
		},
		{
			[]task.State{task.Working, task.ApprovalRequired, task.Working, task.Completed}, a2a.TaskStateAuthRequired,
			"task:WORKING AUTH_REQUIRED WORKING evidence COMPLETED", "task:WORKING AUTH_REQUIRED WORKING evidence COMPLETED",
		},
		{
			[]task.State{task.Working, task.InputRequired, task.Canceled}, a2a.TaskStateInputRequired,
			"task:WORKING INPUT_REQUIRED", "task:WORKING INPUT_REQUIRED evidence CANCELED",
		},
	} {
		sent := func(body string) a2a.TaskState {
			return decode[struct{ Task a2a.Task }](t, newScripted(c.life...).post(t, "/a2a/message:send", body)).Task.Status.State
		}
		want(t, "blocking", sent(sending(sayCool)), c.blocking)
		want(t, "at once", sent(sending(sayCool, `"configuration":{"returnImmediately":true}`)), states()[c.life[0]])
		want(t, "streamed", events(t, newScripted(c.life...).post(t, "/a2a/message:stream", sending(sayCool))), c.streamed)
		want(t, "subscribed", events(t, newScripted(c.life...).get(t, "/a2a/tasks/t1:subscribe")), c.subscribed)
	}
}

func TestAQuietStreamIsKeptAliveUntilItsClientGoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, hangUp := context.WithTimeout(t.Context(), keepAlive+time.Second)
		defer hangUp()
		w := newScripted(task.ApprovalRequired).serve(newRequest(ctx, http.MethodPost, "/a2a/message:stream", sending(sayCool)))
		wantText(t, w.Body.String(), "TASK_STATE_AUTH_REQUIRED", "\n: keep-alive\n")
	})
}
