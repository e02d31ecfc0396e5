package adb

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentkit/bridges/android"
	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/screen"
)

type launchParams struct {
	App     string        `json:"app" required:"true" doc:"A package, PACKAGE/ACTIVITY, or with the Droidrun Portal an app's name"`
	Restart bool          `json:"restart" doc:"End the app first, so that it starts afresh"`
	Timeout time.Duration `json:"timeout" default:"15s" doc:"How long to wait for it to come to the front"`
}

type launchResult struct {
	App string `json:"app" doc:"The package that was started, if that is known"`
	screen.Result
}

func (a *actions) launch(ctx context.Context, p launchParams) (r launchResult, err error) {
	if r.App = android.PackageOf(p.App); r.App != "" && r.App != p.App {
		err = a.allowed.require(r.App)
	} else {
		r.App, err = a.resolve(ctx, p.App)
		p.App = r.App
	}
	if err == nil && p.Restart {
		err = a.mayStop(ctx, r.App)
	}
	if err != nil {
		return r, err
	}
	var note string
	r.Result, err = a.actor.Act(ctx, func(ctx context.Context) (err error) {
		if err := a.awake(ctx); err != nil {
			return err
		}
		if p.Restart {
			if err := a.phone.Stop(ctx, r.App); err != nil {
				return err
			}
		}
		if err := a.phone.Launch(ctx, p.App); err != nil {
			return err
		}
		note, err = a.arrival(ctx, r.App, p.Timeout)
		return err
	})
	if note != "" {
		r.Notes = append(r.Notes, note)
	}
	return r, err
}

// awake refuses a phone on which an app that starts would stay out of sight.
func (a *actions) awake(ctx context.Context) error {
	front, err := a.phone.Front(ctx)
	if err == nil && (front.Asleep || front.Locked) {
		return uitree.Refuse(uitree.Unavailable, "the phone is asleep or locked; unlock it by hand, or with system_key if it asks for no PIN")
	}
	return err
}

// arrival waits for an app that was started. Its error has a class, and its note is about an app that has come.
func (a *actions) arrival(ctx context.Context, pkg string, timeout time.Duration) (note string, err error) {
	if deadline, ok := ctx.Deadline(); ok {
		timeout = min(timeout, time.Until(deadline)*3/4)
	}
	front, err := a.phone.Await(ctx, pkg, timeout)
	switch {
	case err != nil:
		return "", node.Errorf(node.Unknown, "%s was started, but the phone did not say what is in front: %v", pkg, err)
	case front.Package == pkg:
		return "", nil
	case android.AsksPermission(front):
		return "Android is asking for a permission, in front of the app", nil
	}
	other := cmp.Or(front.Package, "nothing")
	if front.Package != "" && !a.allowed.has(other) {
		other = "an app that is not among this node's"
	}
	return "", node.Errorf(node.Business, "%s was started, but after %s %s is in front; if it crashed, logcat says why", pkg, timeout.Round(time.Millisecond), other)
}

type openLinkParams struct {
	URL     string        `json:"url" required:"true" format:"uri" doc:"A web address, or a link such as geo:0,0?q=Oslo"`
	App     string        `json:"app" doc:"The app that is to open it (default: the phone's choice)"`
	Timeout time.Duration `json:"timeout" default:"5s" doc:"How long to wait for that app to come to the front"`
}

func (a *actions) openLink(ctx context.Context, p openLinkParams) (r launchResult, err error) {
	if r.App, err = a.opener(ctx, p); err != nil {
		return r, screen.Classify(err)
	}
	var note string
	r.Result, err = a.actor.Act(ctx, func(ctx context.Context) (err error) {
		if err := a.awake(ctx); err != nil {
			return err
		}
		if err := a.phone.OpenLink(ctx, p.URL, r.App); err != nil || r.App == "" {
			return err
		}
		// An app may pass a link on to another, so it is no failure if it does not stay in front.
		if note, err = a.arrival(ctx, r.App, p.Timeout); err != nil {
			note = err.Error()
		}
		return nil
	})
	if note != "" {
		r.Notes = append(r.Notes, note)
	}
	return r, err
}

// opener returns the package to send a link to, or "" to leave that to the phone.
func (a *actions) opener(ctx context.Context, p openLinkParams) (string, error) {
	if p.App != "" {
		return a.resolve(ctx, p.App)
	}
	all, known, err := a.phone.Openers(ctx, p.URL)
	allowed := slices.DeleteFunc(slices.Clone(all), func(pkg string) bool { return !a.allowed.has(pkg) })
	switch {
	case err != nil:
		return "", err
	case len(allowed) == 1:
		return allowed[0], nil
	case known && len(all) == 0:
		return "", uitree.Refuse(uitree.Declined, "no app on the phone opens this link")
	case !a.allowed.limits():
		return "", nil
	}
	why := "the app that would open this link is not among this node's apps"
	if !known {
		why = "before Android 7 the phone does not say which app would open a link"
	} else if len(allowed) > 1 {
		why = fmt.Sprintf("the phone would ask a person to choose from %.500s", strings.Join(allowed, ", "))
	}
	return "", uitree.Refuse(uitree.Forbidden, "%s; name one of the node's with app", why)
}
