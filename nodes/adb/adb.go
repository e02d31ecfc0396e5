// Package adb is the node kind that sees and works an Android phone.
package adb

import (
	"context"
	"errors"
	"io"
	"time"

	"agentkit/bridges/android"
	"agentkit/bridges/android/ui"
	"agentkit/bridges/folder"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/screen"
)

const (
	// transferTime is that of a call that moves a file, perhaps over Wi-Fi.
	transferTime = 10 * time.Minute
	greetingTime = 30 * time.Second
)

// Kind declares the node.
var Kind = node.Define("adb", "Sees and works an Android phone, over USB or Wi-Fi or on the phone itself.", func(d *node.Decl, c config) node.Opener {
	a := &actions{actor: screen.Declare(d, c.Config), allowed: c.Apps, folder: c.declare(d)}
	a.declareReads(d)
	if !c.ReadOnly {
		a.declareActs(d)
	}

	return func(ctx context.Context) (io.Closer, error) {
		nextID, err := screen.IDs(ctx)
		if err != nil {
			return nil, err
		}
		if err := a.connect(ctx, c); err != nil {
			return nil, err
		}
		options := ui.Options{NextID: nextID}
		if c.Tree != "auto" {
			options.Source = c.Tree
		}
		if a.allowed.limits() {
			options.Allows = a.allowed.has
		}
		a.phone, a.screen = android.New(a.link), ui.New(a.link, options)
		a.actor.Serve(ctx, a.screen)
		node.Go(ctx, a.greet)
		return closer(func() error { return a.close(ctx) }), nil
	}
})

// actions serves what a phone offers beyond every screen's actions.
type actions struct {
	actor   *screen.Actor
	allowed allowList
	folder  folder.Folder
	connection
	phone  *android.Phone
	screen *ui.Screen
	// recording is nil unless one runs, or waits to be saved.
	recording *android.Recording
}

func (a *actions) declareReads(d *node.Decl) {
	screen.Offer(d, a.actor, "device", node.Read, a.device, "Says which phone this is, its time, and how its screen is read.")
	screen.Offer(d, a.actor, "current_app", node.Read, a.currentApp, "Says which app is in front, and whether the phone is asleep or locked.")
	screen.Offer(d, a.actor, "apps", node.Read, a.apps, "Lists the installed apps.")
	screen.Offer(d, a.actor, "logcat", node.Read, a.logcat, "Gives the latest lines of the phone's log.")
}

func (a *actions) declareActs(d *node.Decl) {
	screen.Offer(d, a.actor, "long_press", node.Act, a.longPress, "Holds a finger on an element.")
	screen.Offer(d, a.actor, "swipe", node.Act, a.swipe, "Moves a finger across the screen.")
	screen.Offer(d, a.actor, "system_key", node.Act, a.systemKey, "Presses a key of the phone itself, such as home or wake.")
	screen.Offer(d, a.actor, "launch", node.Act, a.launch, "Starts an app, and waits until it is in front.").Repeatable()
	screen.Offer(d, a.actor, "stop_app", node.Act, a.stopApp, "Ends an app, and keeps its data.").Repeatable()
	screen.Offer(d, a.actor, "open_link", node.Act, a.openLink, "Opens a web address, or an app's own link.")
	screen.Offer(d, a.actor, "start_recording", node.Act, a.startRecording, "Starts a video of the screen.")
	a.actor.AllowSlowLooks()
	screen.Offer(d, a.actor, "stop_recording", node.Act, a.stopRecording, "Ends the video, and saves it in the node's folder.").Timeout(transferTime)
	screen.Offer(d, a.actor, "install", node.Critical, a.install, "Installs or updates an app from an APK.").Timeout(transferTime)
	screen.Offer(d, a.actor, "uninstall", node.Critical, a.uninstall, "Removes an app and its data.")
	screen.Offer(d, a.actor, "push", node.Critical, a.push, "Copies a file to the phone.").Repeatable().Timeout(transferTime)
	screen.Offer(d, a.actor, "pull", node.Critical, a.pull, "Copies a file of the phone to the node's folder.").Timeout(transferTime)
	screen.Offer(d, a.actor, "shell", node.Critical, a.shell, "Runs a line in the phone's shell.")
}

// greet logs which phone the node has, or why it has none yet.
func (a *actions) greet(ctx context.Context) error {
	asking, cancel := context.WithTimeout(ctx, greetingTime)
	defer cancel()
	switch info, err := a.phone.Info(asking); {
	case a.simulated != nil:
		node.Log(ctx).Info("the phone is simulated")
	case err == nil:
		node.Log(ctx).Info("the phone is ready", "model", info.Model, "android", info.Release)
	case ctx.Err() == nil:
		node.Log(ctx).Warn("actions fail until the phone is ready", "error", err)
	}
	return nil
}

// close takes a phone that has gone for no failure of the node.
func (a *actions) close(ctx context.Context) error {
	var err error
	if a.recording != nil {
		err = a.recording.Discard(ctx)
	}
	if err = errors.Join(err, a.screen.Close()); err != nil {
		node.Log(ctx).Warn("the phone could not be tidied up", "error", err)
	}
	if a.simulated != nil {
		return a.simulated.Close()
	}
	return nil
}

type closer func() error

func (c closer) Close() error { return c() }
