// Package simphone is a simulated Android phone, for tests and for --sim. It is written from
// the source of Android and of the Droidrun Portal and from real dumps, and shares no code with
// the bridge that reads it. It has not been compared with a real phone: the wording of errors, and
// the API level at which a behaviour changes, are estimates where those sources do not show them.
//
// A [Phone] is a link.Link. Its screen is 1080 by 2400, and its apps are made of the views
// of package widget. These are built in:
//
//	sim.launcher       a grid of the apps, and the recent ones
//	sim.settings       switches, and a list that scrolls
//	sim.notes          type and save a note; a long press deletes one, after a dialog
//	sim.browser        shows the address of an http or https link, and loads nothing
//	sim.authenticator  shows a code, in the text with id "code"
//	sim.companion      shows "Connected" or "Disconnected", in the text with id "status"
//
// It has these programs, with the output, exit status and faults of the chosen API level.
// Any other program or option fails.
//
//	input        tap, swipe, draganddrop, motionevent, text, keyevent, keycombination
//	uiautomator  dump, to a file
//	dumpsys      window, power, input_method, package
//	am           start, force-stop, broadcast (ADBKeyboard's)
//	pm           list packages, path, install, uninstall, resolve-activity, query-activities
//	content      the Portal's ping, version, auth_token, packages, phone_state, state_full,
//	             a11y_tree_full and keyboard, which its HTTP server offers too
//	screencap, screenrecord, logcat, monkey, cmd, service, wm, settings, ime, getprop, date, ps, pidof
//	sh, cat, ls, rm, mkdir, touch, cp, mv, chmod, grep, sleep, id, kill, killall, pkill
//
// These are not simulated:
//
//   - Time. Gestures, flings, launches and a change of keyboard are over at once.
//   - Makers' changes to Android, other users and displays, permissions, and notifications.
//   - The keys of the soft keyboard. It covers the app, which is not resized, and swallows touches.
//   - Code. An installed package is only a name, and a pushed program cannot be run.
//   - Pictures. A screenshot is a sketch of the views, and a recording is an MP4 with no frames.
//   - The Portal's short trees, gestures, screenshots, overlay and WebSocket.
package simphone
