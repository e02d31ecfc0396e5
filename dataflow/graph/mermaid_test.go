package graph

import "testing"

func TestMermaid(t *testing.T) {
	got := mustLoad(t, `nodes:
- {id: end, path: '"]<b>#1;.py', outputs: [_x_], inputs: {tick: timer/1s, events: core/events}}
- id: too-hot
  kind: exec
  inputs: {tick: dora/timer/secs/1, in: {source: end/_x_, queue_policy: backpressure, transport: direct}}
`).Mermaid()
	const want = `flowchart LR
  n0["end<br/>#34;#93;#60;b#62;#35;1#59;#46;py"]
  n1["too-hot<br/>exec"]
  n2(["timer/1s"])
  n3(["core/events"])
  n2 -->|"tick"| n0
  n3 -->|"events"| n0
  n2 -->|"tick"| n1
  n0 ==>|"#95;x#95;#32;as in<br/>direct"| n1
`
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
