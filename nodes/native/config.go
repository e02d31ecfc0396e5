package native

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"agentkit/bridges/clib"
	"agentkit/dataflow/node"
)

const maxFunctions = 256

type config struct {
	Library   string              `json:"library" format:"program" required:"true" doc:"The shared library: a path, or a name for the system's loader to find"`
	Functions map[string]function `json:"functions" required:"true" doc:"The functions to offer, by the names of their actions"`
	Init      *clib.Signature     `json:"init" doc:"Called first; it may give the handle that the others take"`
	Safe      *clib.Signature     `json:"safe" doc:"Makes the device safe: called at the start, on a halt, at the stop and after a crash"`
	Close     *clib.Signature     `json:"close" doc:"Called last"`
	Handle    string              `json:"handle" default:"pointer" enum:"pointer,int" doc:"The handle's C type; a null or negative one means that init failed"`
	Errors    map[string]string   `json:"errors" doc:"What each failing status means, for messages"`
	Lost      []int32             `json:"lost" doc:"The statuses that mean that the device is gone; the node then restarts, and so calls init again"`
}

type function struct {
	clib.Signature
	Description string `json:"description" doc:"One line for listings"`
	Risk        string `json:"risk" default:"act" enum:"read,act,critical" doc:"What it can do to the world"`
	Repeatable  bool   `json:"repeatable" doc:"Calling it twice does no more than calling it once"`
	Poll        bool   `json:"poll" doc:"Call it at each tick, and send its result on the output of its name"`
}

// plan is a checked config. Init, safe and close may be nil.
type plan struct {
	config
	init, safe, close *clib.Function
	offered           map[string]*clib.Function
	all               []*clib.Function
}

func newPlan(d *node.Decl, c config) *plan {
	p := &plan{config: c, offered: map[string]*clib.Function{}}
	if len(c.Functions) == 0 || len(c.Functions) > maxFunctions {
		d.Reject("functions", fmt.Errorf("it takes 1 to %d, such as functions: {version: {symbol: lib_version, returns: string, risk: read}}", maxFunctions))
		return p
	}
	if c.Library == "" {
		d.Reject("library", errors.New("it is empty; give the library's path"))
	}
	for status := range c.Errors {
		if n, err := strconv.ParseInt(status, 10, 32); err != nil || strconv.FormatInt(n, 10) != status {
			d.Reject("errors", fmt.Errorf("%.80q is not a status; write a whole number in decimal", status))
		}
	}
	p.init = p.compileOwn(d, "init", c.Init)
	if c.Init != nil && p.init == nil {
		return p // whether there is a handle is not known
	}
	p.safe, p.close = p.compileOwn(d, "safe", c.Safe), p.compileOwn(d, "close", c.Close)
	for _, name := range slices.Sorted(maps.Keys(c.Functions)) {
		f, err := p.compile(c.Functions[name].Signature, false)
		if err == nil {
			err = checkOffer(name, c.Functions[name], f)
		}
		if err != nil {
			d.Reject("functions", fmt.Errorf("%s: %w", name, err))
		} else {
			p.offered[name] = f
		}
	}
	return p
}

// compileOwn compiles a function that the node calls by itself.
func (p *plan) compileOwn(d *node.Decl, key string, s *clib.Signature) *clib.Function {
	if s == nil {
		return nil
	}
	f, err := p.compile(*s, key == "init")
	if err == nil && len(f.Params.Required) > 0 {
		err = fmt.Errorf("argument %q needs a value, since there is no caller to give one", f.Params.Required[0])
	}
	if err != nil {
		d.Reject(key, err)
		return nil
	}
	return f
}

func (p *plan) compile(s clib.Signature, isInit bool) (*clib.Function, error) {
	f, err := clib.Compile(s)
	switch {
	case err != nil:
		return nil, err
	case f.GivesHandle() && !isInit:
		return nil, errors.New("only init can give a handle")
	case f.TakesHandle() && (p.init == nil || !p.init.GivesHandle()):
		return nil, errors.New("it takes a handle, so init must have given one, by returns: handle or {type: handle, out: true}")
	}
	p.all = append(p.all, f)
	return f, nil
}

func checkOffer(name string, offer function, f *clib.Function) error {
	switch {
	case name == "tick":
		return errors.New("that is the name of the node's input; choose another")
	case offer.Poll && offer.Risk != "read":
		return errors.New("poll needs risk: read, since polling goes on during a halt")
	case offer.Poll && len(f.Params.Required) > 0:
		return fmt.Errorf("argument %q needs a value, since a tick gives none", f.Params.Required[0])
	case offer.Poll && len(f.Result.Required) == 0:
		return errors.New("poll needs something to send: a return value, or an argument with out: true")
	}
	return nil
}
