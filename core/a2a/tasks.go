package a2a

import (
	"cmp"
	"context"
	"iter"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"agentkit/core/catalog"
	"agentkit/core/task"
)

const (
	defaultPage, maxPage = 50, 100
	// maxWholePage bounds a page with artifacts or history, since each of its tasks may have megabytes.
	maxWholePage = 20
)

func (a agent) GetTask(ctx context.Context, request *a2a.GetTaskRequest) (*a2a.Task, error) {
	v, t, err := a.find(ctx, request.ID, request.HistoryLength)
	if err != nil {
		return nil, err
	}
	return v.task(ctx, t), nil
}

func (a agent) SubscribeToTask(ctx context.Context, request *a2a.SubscribeToTaskRequest) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		switch v, t, err := a.find(ctx, request.ID, nil); {
		case err != nil:
			yield(nil, err)
		case t.State.Ended():
			yield(nil, refusal(a2a.ErrUnsupportedOperation, "task %s has ended, as %s; GetTask has its result", t.ID, t.State))
		default:
			v.follow(ctx, t, task.State.Ended, yield)
		}
	}
}

func (a agent) find(ctx context.Context, id a2a.TaskID, historyLength *int) (view, task.Task, error) {
	v, err := a.view(ctx, historyLength)
	if err = cmp.Or(err, checkID(id)); err != nil {
		return v, task.Task{}, err
	}
	t, err := v.guest.Task(ctx, string(id))
	if err != nil {
		return v, t, translate(err)
	}
	return v, t, nil
}

func checkID(id a2a.TaskID) error {
	if id == "" {
		return invalid("id is missing; give the id of a task")
	}
	return nil
}

func (a agent) CancelTask(ctx context.Context, request *a2a.CancelTaskRequest) (*a2a.Task, error) {
	v, err := a.view(ctx, nil)
	if err = cmp.Or(err, checkID(request.ID)); err != nil {
		return nil, err
	}
	t, err := v.guest.Cancel(ctx, string(request.ID))
	if err == nil {
		return v.task(ctx, t), nil
	} else if catalog.Classify(err).Class == task.WrongState {
		return nil, a2a.NewError(a2a.ErrTaskNotCancelable, err.Error())
	}
	return nil, translate(err)
}

func (a agent) ListTasks(ctx context.Context, request *a2a.ListTasksRequest) (*a2a.ListTasksResponse, error) {
	v, err := a.view(ctx, cmp.Or(request.HistoryLength, new(0)))
	if err != nil {
		return nil, err
	} else if request.PageSize < 0 || request.PageSize > maxPage {
		return nil, invalid("pageSize is %d, and must be 1 to %d", request.PageSize, maxPage)
	}
	v.noArtifacts, v.accepted = !request.IncludeArtifacts, []string{plainText, jsonData}
	whole := request.IncludeArtifacts || v.history > 0

	filter := task.Filter{Context: request.ContextID, State: stateFrom(request.Status), Limit: cmp.Or(request.PageSize, defaultPage), Page: request.PageToken}
	if request.StatusTimestampAfter != nil {
		filter.Since = *request.StatusTimestampAfter
	}
	if whole {
		filter.Limit = min(filter.Limit, maxWholePage)
	}
	page, err := v.guest.Tasks(ctx, filter)
	if err != nil {
		return nil, translate(err)
	}
	list := &a2a.ListTasksResponse{Tasks: []*a2a.Task{}, TotalSize: page.Total, PageSize: filter.Limit, NextPageToken: page.Next}
	for _, t := range page.Tasks {
		if whole {
			if t, err = v.guest.Task(ctx, t.ID); err != nil {
				return nil, translate(err)
			}
		}
		list.Tasks = append(list.Tasks, v.task(ctx, t))
	}
	return list, nil
}
