package graph

import (
	"encoding/json"
	"reflect"
	"time"

	"agentkit/internal/schema"
)

// fileSpec and the types below it are the keys of a dataflow file. Their tags
// are its schema.
type fileSpec struct {
	Name                string            `json:"name" doc:"The flow's name. Defaults to that of the file, or of its folder for dataflow.yml."`
	Nodes               []nodeSpec        `json:"nodes" required:"true" doc:"The nodes, each of which runs as a process."`
	Env                 map[string]string `json:"env" doc:"Environment variables for every node."`
	HealthCheckInterval *duration         `json:"health_check_interval" doc:"How often the nodes' health is checked."`
	ExitWhenNodesFinish bool              `json:"exit_when_nodes_finish" doc:"A node finishes when its inputs other than timers have closed."`
	StrictTypes         bool              `json:"strict_types" doc:"Problems with input_types and output_types are errors, not warnings."`
	Policy              Policy            `json:"policy" doc:"Which actions are allowed, asked about or denied."`
	Journal             journalSpec       `json:"journal" doc:"How much of the journal is kept."`
	Debug               any               `json:"debug" doc:"Has no effect: a flow can always be inspected."`
}

type nodeSpec struct {
	ID          string `json:"id" required:"true" doc:"Names the node in sources, actions and logs."`
	Name        string `json:"name" doc:"A name for people."`
	Description string `json:"description" doc:"What the node is for."`

	Kind   string            `json:"kind" doc:"A built-in kind of node."`
	Config map[string]any    `json:"config" doc:"Settings for the kind or the program."`
	Path   string            `json:"path" doc:"A program, a .py file, or dynamic for a node that the user starts."`
	Python string            `json:"python" doc:"The interpreter of a .py file: a command, a path relative to this file, or a venv folder."`
	Args   argsSpec          `json:"args" doc:"The program's arguments: a list, or a string that is split into words."`
	Env    map[string]string `json:"env" doc:"Environment variables, over those of the flow."`
	Build  string            `json:"build" doc:"Commands that build the program."`
	Deploy deploySpec        `json:"deploy" doc:"Where the node runs."`

	Inputs      map[string]inputSpec `json:"inputs" doc:"The source of each input."`
	Outputs     []string             `json:"outputs" doc:"The outputs of a program."`
	InputTypes  map[string]string    `json:"input_types" doc:"The type that each input takes."`
	OutputTypes map[string]string    `json:"output_types" doc:"The type that each output sends."`

	RestartPolicy      string    `json:"restart_policy" enum:"never,on-failure,always" doc:"When the node is started again after it exits."`
	MaxRestarts        int32     `json:"max_restarts" min:"0" doc:"The most restarts within restart_window. 0 means no limit."`
	RestartDelay       duration  `json:"restart_delay" default:"200ms" doc:"The wait before the first restart. It doubles each time."`
	MaxRestartDelay    *duration `json:"max_restart_delay" doc:"The longest wait before a restart."`
	RestartWindow      *duration `json:"restart_window" doc:"How long restarts are counted for."`
	HealthCheckTimeout *duration `json:"health_check_timeout" doc:"How long the node may be unresponsive before it is killed."`
	StartupTimeout     *duration `json:"startup_timeout" doc:"How long the node may take to start."`
	FinishGrace        *duration `json:"finish_grace_secs" doc:"How long the node may take to exit."`

	SendStdoutAs    string `json:"send_stdout_as" doc:"An output for the lines that the node prints."`
	SendLogsAs      string `json:"send_logs_as" doc:"An output for the node's log."`
	MinLogLevel     string `json:"min_log_level" enum:"stdout,trace,debug,info,warn,error" doc:"The least level that is logged."`
	MaxLogSize      string `json:"max_log_size" default:"1MB" doc:"The size at which the log is rotated."`
	MaxRotatedFiles int    `json:"max_rotated_files" default:"3" min:"0" max:"100" doc:"How many old logs are kept."`
	CPUAffinity     []int  `json:"cpu_affinity" min:"0" max:"1023" doc:"The processors that the node may run on."`
}

type deploySpec struct {
	Machine    string `json:"machine" doc:"The machine that runs the node. Defaults to local, the one where the flow is run."`
	OnHubLoss  string `json:"on_hub_loss" enum:"safe,keep" doc:"What an actuator does when the hub, or a machine that drives it, is lost. Defaults to keep if a path within its own machine drives it."`
	WorkingDir string `json:"working_dir" doc:"The node's working folder. Defaults to the file's folder."`
}

type wireSpec struct {
	Source       string    `json:"source" required:"true" doc:"node/output, timer/1s, core/events or dora/logs."`
	QueueSize    uint32    `json:"queue_size" default:"10" min:"1" max:"1000000" doc:"How many messages may wait."`
	QueuePolicy  string    `json:"queue_policy" default:"drop_oldest" enum:"drop_oldest,backpressure" doc:"Whether a full queue drops its oldest message or slows the sender."`
	InputTimeout *duration `json:"input_timeout" doc:"The longest silence that is not a fault."`
	Transport    string    `json:"transport" default:"bus" enum:"bus,direct" doc:"Whether messages cross the bus, or a socket of the input's own. direct is for two nodes on one Linux machine."`
}

const defaultQueueSize = 10

// inputSpec is a wireSpec, or just its source.
type inputSpec struct{ wireSpec }

// JSONSchema allows both forms.
func (inputSpec) JSONSchema() *schema.Schema {
	return &schema.Schema{AnyOf: []*schema.Schema{{Type: "string"}, schema.For(reflect.TypeFor[wireSpec]())}}
}

// UnmarshalJSON reads both forms.
func (s *inputSpec) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &s.Source)
	}
	return json.Unmarshal(data, &s.wireSpec)
}

// argsSpec is a list of words, or a line that is still to be split.
type argsSpec struct {
	words []string
	line  string
}

// JSONSchema allows both forms.
func (argsSpec) JSONSchema() *schema.Schema {
	return &schema.Schema{AnyOf: []*schema.Schema{{Type: "string"}, schema.For(reflect.TypeFor[[]string]())}}
}

// UnmarshalJSON reads both forms.
func (s *argsSpec) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &s.line)
	}
	return json.Unmarshal(data, &s.words)
}

type duration time.Duration

// IsDuration marks the type for [schema.For].
func (duration) IsDuration() {}

// UnmarshalText reads a duration that [schema.Check] has normalised.
func (d *duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = duration(parsed)
	return err
}
