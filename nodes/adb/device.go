package adb

import (
	"context"
	"time"

	"agentkit/dataflow/node"
	"agentkit/nodes/internal/screen"
)

type deviceResult struct {
	Serial    string `json:"serial" doc:"Empty unless adb is used"`
	Maker     string `json:"maker"`
	Model     string `json:"model"`
	Android   string `json:"android" doc:"The version, such as 14"`
	API       int    `json:"api"`
	Time      string `json:"time" doc:"The date and time on the phone, with its zone"`
	Width     int    `json:"width" doc:"The screen's, in pixels, as it is now turned"`
	Height    int    `json:"height"`
	Tree      string `json:"tree" doc:"What reads the screen: portal or uiautomator"`
	Unicode   string `json:"unicode" doc:"What types text beyond ASCII: portal, adbkeyboard, or nothing"`
	Simulated bool   `json:"simulated" doc:"Set under --sim"`
}

func (a *actions) device(ctx context.Context, _ node.None) (r deviceResult, err error) {
	info, err := a.phone.Info(ctx)
	if err != nil {
		return r, screen.Classify(err)
	}
	now, err := a.phone.Now(ctx)
	if err != nil {
		return r, screen.Classify(err)
	}
	front, err := a.phone.Front(ctx)
	if err != nil {
		return r, screen.Classify(err)
	}
	r = deviceResult{
		Maker: info.Maker, Model: info.Model, Android: info.Release, API: info.API, Time: now.Format(time.RFC3339),
		Width: int(front.Screen.X1), Height: int(front.Screen.Y1), Simulated: a.simulated != nil,
	}
	if a.remote != nil {
		r.Serial = a.remote.Serial()
	}
	if r.Tree, err = a.screen.Source(ctx); err == nil {
		r.Unicode, err = a.screen.Unicode(ctx)
	}
	return r, screen.Classify(err)
}

type currentAppResult struct {
	App      string `json:"app" doc:"The package in front, or nothing if it is not among the node's apps, or while one gives way to another"`
	Activity string `json:"activity"`
	Hidden   bool   `json:"hidden" doc:"Set if it is not among the node's apps"`
	Asleep   bool   `json:"asleep"`
	Locked   bool   `json:"locked"`
	Keyboard bool   `json:"keyboard" doc:"Whether the on-screen keyboard shows"`
	Rotation int    `json:"rotation" doc:"How far the screen is turned, in degrees"`
}

func (a *actions) currentApp(ctx context.Context, _ node.None) (currentAppResult, error) {
	front, err := a.phone.Front(ctx)
	r := currentAppResult{Asleep: front.Asleep, Locked: front.Locked, Keyboard: !front.Keyboard.Empty(), Rotation: 90 * front.Rotation}
	if r.Hidden = front.Package != "" && !a.allowed.has(front.Package); !r.Hidden {
		r.App, r.Activity = front.Package, front.Activity
	}
	return r, screen.Classify(err)
}
