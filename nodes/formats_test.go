package nodes

import (
	"maps"
	"regexp"
	"testing"

	"agentkit/internal/schema"
	pb "agentkit/proto/agentkit/v1"
)

// TestKeysThatReachIntoTheMachineAreMarked guards what a board lets a hub do, which
// rests on the formats that dataflow/graph knows. A new key with a telling name must be listed here.
func TestKeysThatReachIntoTheMachineAreMarked(t *testing.T) {
	want := map[string]string{
		"adb.folder": "folder", "adb.local": "unconfined",
		"browser.executable": "program", "browser.folder": "folder", "browser.profile": "profile", "browser.allow_file": "unconfined",
		"camera.file": "folder", "camera.pipeline": "program",
		"command.commands.*.run": "program", "exec.command": "program", "native.library": "program",
		"desktop.apps.*": "program", "desktop.display": "display",
		"file.folder": "folder", "history.folder": "folder",
		"mcp.command": "program", "mcp.env": "environment", "mcp.accepted": "locked",
		"media.folder": "folder", "media.session": "unconfined",
		// These are only read, and only as PEM.
		"mqtt.ca_file": "", "mqtt.cert_file": "", "mqtt.key_file": "", "mcp.ca_file": "", "a2a.ca_file": "",
	}
	telling := regexp.MustCompile(`[._](run|command|program|executable|binary|script|shell|library|plugin|flags|options|env_vars|folder|dir|path|file|profile|local)$`)
	got := map[string]string{}
	var walk func(path string, s *schema.Schema)
	walk = func(path string, s *schema.Schema) {
		if s == nil {
			return
		}
		if telling.MatchString(path) || s.Format != "" && schema.Name(s) != "duration" {
			got[path] = s.Format
		}
		for key, property := range s.Properties {
			walk(path+"."+key, property)
		}
		walk(path+".*", s.AdditionalProperties)
		walk(path+".*", s.Items)
		for _, choice := range s.AnyOf {
			walk(path+".(not followed)", choice)
		}
	}
	for _, kind := range All() {
		config, err := schema.Parse(kind.Describe(&pb.Setup{}).GetConfigSchema())
		if err != nil {
			t.Fatal(err)
		}
		walk(kind.Name(), config)
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}
