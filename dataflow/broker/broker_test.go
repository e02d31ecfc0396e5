package broker_test

import (
	"errors"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"agentkit/dataflow/broker"
	"agentkit/dataflow/bus"
	pb "agentkit/proto/agentkit/v1"
)

const subjects = broker.Subjects

func start(t *testing.T) *broker.Broker {
	t.Helper()
	b, err := broker.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	return b
}

// connect gives a plain NATS client, which owes nothing to the SDK's good manners.
func connect(t *testing.T, access *pb.BusAccess) *nats.Conn {
	t.Helper()
	conn, err := nats.Connect(access.GetUrl(), nats.UserInfo(access.GetUser(), access.GetPassword()),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return conn
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// heard subscribes, and returns a function that lists the subjects heard since.
func heard(t *testing.T, conn *nats.Conn, patterns ...string) func() []string {
	t.Helper()
	messages := make(chan *nats.Msg, 100)
	for _, pattern := range patterns {
		_, err := conn.ChanSubscribe(pattern, messages)
		must(t, err)
	}
	must(t, conn.FlushTimeout(time.Minute))
	return func() (got []string) {
		must(t, conn.FlushTimeout(time.Minute))
		for len(messages) > 0 {
			got = append(got, (<-messages).Subject)
		}
		return got
	}
}

func ruleRights() bus.Rights {
	return subjects.NodeRights(&pb.Setup{Id: "rule", Inputs: []*pb.Wire{{Input: "x", Node: "sensor", Output: "reading"}}})
}

func TestOnlyIssuedCredentialsConnect(t *testing.T) {
	b := start(t)
	access, other := b.Issue("rule", ruleRights()), b.Issue("led", bus.Rights{})
	if address, _ := url.Parse(access.GetUrl()); address.Hostname() != "127.0.0.1" {
		t.Errorf("it listens on %s", access.GetUrl())
	}
	for name, option := range map[string]nats.Option{
		"none":               nats.Name("anonymous"),
		"no password":        nats.UserInfo("rule", ""),
		"another's password": nats.UserInfo("rule", other.GetPassword()),
		"an unknown user":    nats.UserInfo("ghost", access.GetPassword()),
		"a token":            nats.Token(access.GetPassword()),
	} {
		if conn, err := nats.Connect(access.GetUrl(), option); !errors.Is(err, nats.ErrAuthorization) {
			conn.Close()
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestANodeSpeaksOnlyAsItself(t *testing.T) {
	b := start(t)
	got := heard(t, connect(t, b.Issue("core", subjects.CoreRights())), string(subjects)+".>")
	rule := connect(t, b.Issue("rule", ruleRights()))
	allowed := []string{
		subjects.Output("rule", "state"), subjects.Report("rule"), subjects.Result("rule"), subjects.Feedback("sensor", "reading", "rule"),
	}
	for _, subject := range append([]string{
		subjects.Output("sensor", "reading"), subjects.Output("core", "events"), subjects.Output(bus.Any, "state"),
		subjects.Result("led"), subjects.Report("led"),
		subjects.Request("led"), subjects.Request("rule"), subjects.Control("led"), subjects.Control("rule"),
		subjects.Feedback("rule", "state", "led"), subjects.Feedback("sensor", "reading", "led"),
		subjects.Question("someone"), subjects.Answer("someone"),
	}, allowed...) {
		must(t, rule.Publish(subject, nil))
	}
	must(t, rule.FlushTimeout(time.Minute))
	if got := got(); strings.Join(got, " ") != strings.Join(allowed, " ") {
		t.Errorf("these got through: %v", got)
	}
}

func TestANodeHearsOnlyWhatIsWiredToIt(t *testing.T) {
	b := start(t)
	core := connect(t, b.Issue("core", subjects.CoreRights()))
	private := []string{subjects.Output("sensor", "raw"), subjects.Request("led"), subjects.Result("led"), subjects.Answer("someone")}
	wired := subjects.Output("sensor", "reading")
	got := heard(t, connect(t, b.Issue("rule", ruleRights())), append(private, ">", subjects.Output(bus.Any, bus.Any), wired)...)
	for _, subject := range append(private, wired) {
		must(t, core.Publish(subject, nil))
	}
	must(t, core.FlushTimeout(time.Minute))
	if got := got(); len(got) != 1 || got[0] != wired {
		t.Errorf("it heard %v", got)
	}
}

// The server does not check a reply subject, so a receiver that answered on one
// would speak for the sender with its own rights. Here it has none to lend.
func TestAReplySubjectGrantsNothing(t *testing.T) {
	b := start(t)
	got := heard(t, connect(t, b.Issue("core", subjects.CoreRights())), subjects.Request(bus.Any))
	rule := connect(t, b.Issue("rule", ruleRights()))
	readings, err := rule.SubscribeSync(subjects.Output("sensor", "reading"))
	must(t, err, rule.FlushTimeout(time.Minute))
	sensor := connect(t, b.Issue("sensor", subjects.NodeRights(&pb.Setup{Id: "sensor"})))
	must(t, sensor.PublishRequest(subjects.Output("sensor", "reading"), subjects.Request("led"), nil))
	reading, err := readings.NextMsg(time.Minute)
	must(t, err)
	must(t, reading.Respond([]byte("set")), rule.FlushTimeout(time.Minute))
	if got := got(); len(got) > 0 {
		t.Errorf("the reply arrived on %v", got)
	}
}

// The core's rights would make any reply count, so its listeners must never give one.
func TestTheCoreIgnoresReplySubjects(t *testing.T) {
	b := start(t)
	got := heard(t, connect(t, b.Issue("watcher", subjects.CoreRights())), subjects.Request(bus.Any))
	core, err := bus.Dial(b.Issue("core", subjects.CoreRights()))
	must(t, err)
	defer core.Close()
	reports := 0
	must(t, bus.Listen(core, subjects.Report(bus.Any), func(string, *pb.Report) { reports++ }), core.Sync(t.Context()))
	rule := connect(t, b.Issue("rule", ruleRights()))
	must(t, rule.PublishRequest(subjects.Report("rule"), subjects.Request("led"), nil), rule.FlushTimeout(time.Minute))
	must(t, core.Sync(t.Context()), core.Sync(t.Context()))
	if got := got(); len(got) > 0 || reports != 1 {
		t.Errorf("%d reports arrived, and replies on %v", reports, got)
	}
}

func TestTheOwnerReachesNodesOnlyThroughTheCore(t *testing.T) {
	b := start(t)
	got := heard(t, connect(t, b.Issue("core", subjects.CoreRights())), string(subjects)+".>")
	for user, rights := range map[string]bus.Rights{"owner": subjects.OwnerRights(), "nobody": {}} {
		conn := connect(t, b.Issue(user, rights))
		must(t, conn.Publish(subjects.Request("led"), nil), conn.Publish(subjects.Output("rule", "state"), nil), conn.FlushTimeout(time.Minute))
	}
	if got := got(); len(got) > 0 {
		t.Errorf("these got through: %v", got)
	}
}
