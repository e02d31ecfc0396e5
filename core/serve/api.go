package serve

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"

	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/core/task"
	"agentkit/core/trigger"
	"agentkit/internal/schema"
	"agentkit/internal/suggest"
)

const (
	defaultWait = 30 * time.Second
	maxWait     = 10 * time.Minute
)

// api is the routes that fire skills whose trigger is api, and follow their tasks.
type api struct{ host client.Host }

// route returns a task and the status to send it with.
type route func(r *http.Request, guest client.Guest) (task.Task, int, error)

func (a api) addTo(routes *http.ServeMux) {
	add := func(method, path string, serve route) {
		routes.HandleFunc(method+" "+path, func(w http.ResponseWriter, r *http.Request) { a.serve(w, r, serve) })
		routes.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Allow", method)
			refuse(w, http.StatusMethodNotAllowed, "this route takes %s", method)
		})
	}
	add(http.MethodPost, "/api/skills/{id}", a.fire)
	add(http.MethodGet, "/api/tasks/{id}", getTask)
	add(http.MethodPost, "/api/tasks/{id}/cancel", cancelTask)
}

func (a api) serve(w http.ResponseWriter, r *http.Request, serve route) {
	as, ok := client.IdentityOf(r.Context())
	if !ok {
		turnAway(w, errNoToken)
		return
	}
	as.Via = trigger.API
	t, status, err := serve(r, a.host.Guest(as))
	if cause := context.Cause(r.Context()); errors.Is(cause, errWrongToken) || errors.Is(cause, errNoTokens) {
		turnAway(w, cause)
	} else if failed := catalog.Classify(err); failed != nil {
		answer(w, statusOf(err), failure{failed})
	} else {
		if status == http.StatusAccepted {
			w.Header().Set("Location", "/api/tasks/"+url.PathEscape(t.ID))
		}
		answer(w, status, t)
	}
}

func (a api) fire(r *http.Request, guest client.Guest) (t task.Task, status int, err error) {
	request := task.Request{Work: task.Work{Skill: r.PathValue("id")}, Key: r.Header.Get("Idempotency-Key")}
	request.Context = "api:" + request.Skill // a skill never overlaps itself, so firings take turns
	if request.Wait, err = waitOf(r, defaultWait); err != nil {
		return t, 0, err
	}
	if err := a.checkTrigger(r.Context(), guest, request.Skill); err != nil {
		return t, 0, err
	}
	if request.Params, err = inputsOf(r.Body); err != nil {
		return t, 0, err
	}
	t, err = guest.Start(r.Context(), request)
	return t, statusOfFired(t), err
}

// statusOfFired is never one that clients retry by themselves, if the skill may have acted.
func statusOfFired(t task.Task) int {
	switch {
	case !t.State.Ended():
		return http.StatusAccepted
	case t.State == task.Completed:
		return http.StatusOK
	case t.State == task.Canceled:
		return http.StatusConflict
	case t.State == task.Rejected || t.Error.Class == catalog.Denied:
		return statusOf(t.Error)
	}
	return http.StatusUnprocessableEntity
}

// checkTrigger lets a skill that is out of scope pass, for the core to say why it is.
func (a api) checkTrigger(ctx context.Context, guest client.Guest, id string) error {
	fires := func(s client.OfferedSkill) bool { return s.ID == id && s.Trigger == trigger.API }
	all, err := a.host.Guest(client.Identity{}).Offer(ctx, "")
	if err != nil || slices.ContainsFunc(all.Skills, fires) {
		return err
	}
	own, err := guest.Offer(ctx, "")
	if err != nil {
		return err
	}
	var ids []string
	for _, s := range own.Skills {
		if s.ID == id {
			return catalog.Errorf(task.NotFound, "skill %s has a trigger of type %s; its owner can open this route with `trigger: {type: api}`", id, s.Trigger)
		} else if s.Trigger == trigger.API {
			ids = append(ids, s.ID)
		}
	}
	return catalog.Errorf(task.NotFound, "there is no skill %.80q with an api trigger%s", id, suggest.Hint(id, ids))
}

// inputsOf takes JSON whatever the Content-Type says, since `curl -d` calls everything a form.
func inputsOf(body io.Reader) (json.RawMessage, error) {
	text, err := io.ReadAll(body)
	if text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\uFEFF"))); err != nil || len(text) == 0 {
		return nil, err
	}
	const want = `the body is the skill's inputs as a JSON object, such as {"limit":30}, or empty`
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		return nil, catalog.Errorf(catalog.Invalid, "%s: %v", want, err)
	} else if text[0] != '{' {
		return nil, catalog.Errorf(catalog.Invalid, "%s", want)
	}
	return text, nil
}

// waitOf reads the query, of which it quotes nothing: a caller may have put its token there.
func waitOf(r *http.Request, wait time.Duration) (time.Duration, error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	given := query["wait"]
	if delete(query, "wait"); err != nil || len(query) > 0 || len(given) > 1 {
		return 0, catalog.Errorf(catalog.Invalid, "the query takes only wait, once; a skill's inputs go in the body")
	}
	if len(given) == 1 {
		if wait, err = schema.ParseDuration(given[0]); err != nil || wait < 0 || wait > maxWait {
			return 0, catalog.Errorf(catalog.Invalid, "wait is a duration from 0 to %.0fm, such as 0, 500ms or 2m", maxWait.Minutes())
		}
	}
	return wait, nil
}

// getTask waits for the end alone, so that a caller can wait out an approval.
func getTask(r *http.Request, guest client.Guest) (task.Task, int, error) {
	wait, err := waitOf(r, 0)
	if err != nil {
		return task.Task{}, 0, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), wait)
	defer cancel()
	t, err := guest.Task(r.Context(), r.PathValue("id"))
	if err != nil || t.State.Ended() || wait == 0 {
		return t, http.StatusOK, err
	}
	for err == nil && !t.State.Ended() {
		t, err = guest.Await(ctx, t.ID, t.Revision)
	}
	t, err = guest.Task(context.WithoutCancel(ctx), r.PathValue("id"))
	return t, http.StatusOK, err
}

func cancelTask(r *http.Request, guest client.Guest) (task.Task, int, error) {
	t, err := guest.Cancel(r.Context(), r.PathValue("id"))
	return t, http.StatusOK, err
}
