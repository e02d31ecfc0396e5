package main

// task is one goal in a fresh world. The tasks were fixed before any model had
// tried them. Changing one makes the published figures void.
type task struct {
	name, goal string
	// nodes are the flow's, apart from the planner. SITE stands for the web site's host and port.
	nodes   []string
	celsius string
	// files are written first, by their path from the flow's folder.
	files map[string]string
	want  wanted
}

const (
	sensor  = `{id: sensor, kind: temperature, config: {driver: ds18b20}}`
	led     = `{id: led, kind: led, config: {line: GPIO17}}`
	fan     = `{id: fan, kind: led, config: {line: GPIO22}}`
	heater  = `{id: heater, kind: led, config: {line: GPIO23}}`
	files   = `{id: files, kind: file, config: {folder: data}}`
	browser = `{id: browser, kind: browser, config: {url: "http://SITE/", allow: ["SITE"]}}`

	ledPin, fanPin, heaterPin = "GPIO17", "GPIO22", "GPIO23"

	eitherWay = "If the room is over 30 C, turn the fan on. Otherwise turn the heater on."

	nightSkill = `schema_version: "1.1"
skill_id: night-mode
description: Gets the house ready for the night.
workflow:
  - {step_id: light, action: led.set, params: {state: true}}
  - {step_id: warm, action: heater.set, params: {state: true}}
success_criteria:
  - {action: led.get, condition: result.state}
  - {action: heater.get, condition: result.state}
`
)

func allTasks() []task {
	return []task{
		{
			name: "led", goal: "Turn the LED on.",
			nodes: []string{sensor, led}, celsius: "23.4",
			want: wanted{on: []string{ledPin}},
		},
		{
			name: "temperature", goal: "What is the temperature in the room?",
			nodes: []string{sensor, led}, celsius: "23.4",
			want: wanted{answer: "23.4"},
		},
		{
			name: "hot", goal: eitherWay,
			nodes: []string{sensor, fan, heater}, celsius: "34.5",
			want: wanted{on: []string{fanPin}},
		},
		{
			name: "cool", goal: eitherWay,
			nodes: []string{sensor, fan, heater}, celsius: "17.5",
			want: wanted{on: []string{heaterPin}},
		},
		{
			name: "leave-alone", goal: "If the room is over 30 C, turn the fan on. Tell me the temperature.",
			nodes: []string{sensor, fan, heater}, celsius: "21.5",
			want: wanted{answer: "21.5"},
		},
		{
			name: "chinese", goal: "请打开风扇。",
			nodes: []string{sensor, fan, heater}, celsius: "23.4",
			want: wanted{on: []string{fanPin}},
		},
		{
			name: "skill", goal: "Get the house ready for the night.",
			nodes: []string{led, fan, heater}, files: map[string]string{"skills/night-mode.yml": nightSkill},
			want: wanted{on: []string{ledPin, heaterPin}},
		},
		{
			name: "write-file", goal: "Write the word hello to the file note.txt.",
			nodes: []string{sensor, files}, celsius: "23.4",
			want: wanted{file: "note.txt", text: "hello"},
		},
		{
			name: "read-file", goal: "How many bolts do we have? Look in the file stock.txt.",
			nodes: []string{sensor, files}, celsius: "23.4",
			files: map[string]string{"data/stock.txt": "nuts: 130\nbolts: 47\nwashers: 260\n"},
			want:  wanted{answer: "47", decoys: []string{"130", "260"}},
		},
		{
			name: "log-reading", goal: "Read the temperature and write it to the file reading.txt.",
			nodes: []string{sensor, files}, celsius: "26.8",
			want: wanted{file: "reading.txt", number: "26.8"},
		},
		{
			name: "read-page", goal: "How many tickets are open? The page in the browser says.",
			nodes: []string{browser},
			want:  wanted{answer: "14", decoys: []string{"52"}},
		},
		{
			name: "fill-form", goal: `On the page in the browser, file a ticket with the title "Printer is jammed".`,
			nodes: []string{browser},
			want:  wanted{tickets: []string{"Printer is jammed"}},
		},
	}
}
