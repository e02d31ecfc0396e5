package mqtt

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/eclipse/paho.golang/packets"
	"github.com/eclipse/paho.golang/paho"
)

const (
	connectLimit = 5 * time.Second
	goodbyeLimit = 500 * time.Millisecond
	// backlog is how many packets paho may hold for OnMessage.
	backlog = 16
	// packetOverhead bounds what a PUBLISH holds besides its topic and payload.
	packetOverhead = 16
)

// clientID keeps to the 23 letters and digits that every broker must accept.
func clientID(o Options) string {
	if o.ClientID != "" {
		return o.ClientID
	}
	seed := rand.Text()
	if o.Will != nil {
		seed = o.Will.Topic
	}
	return fmt.Sprintf("agentkit%x", sha256.Sum256([]byte(seed)))[:23]
}

// connection is a session with a real broker.
type connection struct {
	client *paho.Client
	socket *net.TCPConn
	// writer is the socket as paho has it, under paho's lock.
	writer net.Conn
	// alive ends with the connection, and its cause says why.
	alive context.Context
	end   context.CancelCauseFunc
	// largest is the broker's limit on a packet, if it has one.
	largest *uint32
}

func dial(ctx context.Context, o Options) (session, error) {
	var secure *tls.Config
	if o.Broker.secure {
		var err error
		if secure, err = o.Certificates.load(o.Broker.host); err != nil {
			return nil, refusal{err}
		}
	}
	ctx, cancel := context.WithTimeout(ctx, connectLimit)
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", o.Broker.String())
	if err != nil {
		return nil, explain(err)
	}
	c := &connection{socket: socket.(*net.TCPConn)}
	// However the socket is closed, the kernel must not go on trying to deliver what is in it.
	_ = c.socket.SetLinger(0) // it fails only on a socket that is dead already
	c.alive, c.end = context.WithCancelCause(context.Background())
	defer context.AfterFunc(ctx, func() { c.abort(ctx.Err()) })()
	if secure != nil {
		socket = tls.Client(socket, secure)
	}
	if err := c.greet(ctx, socket, o); err != nil {
		c.abort(err)
		err = context.Cause(c.alive)
		if hungUp(err) {
			return nil, errors.New("it hung up without an answer; check that it speaks MQTT 5, and whether this port needs mqtt://, mqtts:// or a client certificate")
		}
		return nil, explain(err)
	}
	return c, nil
}

func (c *connection) greet(ctx context.Context, socket net.Conn, o Options) error {
	c.writer = packets.NewThreadSafeConn(&wire{Conn: socket, in: bufio.NewReader(socket), silence: 2 * o.KeepAlive, fail: c.abort})
	c.client = paho.NewClient(paho.ClientConfig{
		Conn: c.writer, PacketTimeout: time.Hour, // each wait has a limit of its own
		PingHandler:        pinger{paho.NewDefaultPinger(), o.KeepAlive},
		OnClientError:      c.abort,
		OnServerDisconnect: func(d *paho.Disconnect) { c.abort(disconnectError(d)) },
		OnPublishReceived: []func(paho.PublishReceived) (bool, error){func(r paho.PublishReceived) (bool, error) {
			if c.alive.Err() == nil && o.OnMessage != nil {
				o.OnMessage(Message{Topic: r.Packet.Topic, Payload: r.Packet.Payload, Retain: r.Packet.Retain})
			}
			return true, nil
		}},
	})
	hello := &paho.Connect{
		ClientID: o.ClientID, CleanStart: true, KeepAlive: uint16(o.KeepAlive / time.Second),
		Username: o.Username, UsernameFlag: o.Username != "", Password: []byte(o.Password), PasswordFlag: o.Password != "",
		Properties: &paho.ConnectProperties{MaximumPacketSize: new(uint32(maxPacket)), ReceiveMaximum: new(uint16(backlog)), RequestProblemInfo: true},
	}
	if will := o.Will; will != nil {
		hello.WillMessage = &paho.WillMessage{Topic: will.Topic, Payload: will.Payload, QoS: will.QoS, Retain: will.Retain}
	}
	answer, err := c.client.Connect(ctx, hello)
	if err != nil {
		return err
	}
	c.largest = answer.Properties.MaximumPacketSize
	return c.subscribe(ctx, disjoint(o.Filters))
}

// subscribe asks for QoS 0. In a session that ends with its connection, more would only add a queue at the broker.
func (c *connection) subscribe(ctx context.Context, filters []string) error {
	for _, filter := range filters {
		answer, err := c.client.Subscribe(ctx, &paho.Subscribe{Subscriptions: []paho.SubscribeOptions{{Topic: filter}}})
		if err != nil && (answer != nil || errors.Is(err, paho.ErrInvalidArguments)) {
			return refusal{fmt.Errorf("it refused the subscription to %s; check its access rules", filter)}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *connection) abort(why error) {
	c.end(why)
	_ = c.socket.Close() // perhaps not for the first time
}

func (c *connection) publish(m Message, within time.Duration) error {
	if c.alive.Err() != nil {
		return fmt.Errorf("%w: %w", ErrAway, explain(context.Cause(c.alive)))
	}
	if c.largest != nil && int64(len(m.Topic)+len(m.Payload)+packetOverhead) > int64(*c.largest) {
		return fmt.Errorf("the broker takes packets of at most %d bytes", *c.largest)
	}
	p := &paho.Publish{Topic: m.Topic, Payload: m.Payload, QoS: m.QoS, Retain: m.Retain}
	if m.Expiry > 0 {
		p.Properties = &paho.PublishProperties{MessageExpiry: new(uint32(m.Expiry / time.Second))}
	}
	defer time.AfterFunc(within, func() { c.abort(fmt.Errorf("it did not answer within %s", within)) }).Stop()
	answer, err := c.client.Publish(c.alive, p)
	switch {
	case err == nil && m.NeedsSubscriber && answer != nil && answer.ReasonCode == packets.PubackNoMatchingSubscribers:
		return ErrUnheard
	case err == nil || errors.Is(err, paho.ErrInvalidArguments):
		return err
	case answer != nil:
		return fmt.Errorf("the broker refused: %s", reason(answer.ReasonCode, (&packets.Puback{ReasonCode: answer.ReasonCode}).Reason()))
	}
	c.abort(err)
	return fmt.Errorf("%w: %w", ErrUnconfirmed, explain(context.Cause(c.alive)))
}

func (c *connection) wait(ctx context.Context) error {
	select {
	case <-c.alive.Done():
	case <-ctx.Done():
		c.leave()
	}
	<-c.client.Done()
	return explain(context.Cause(c.alive))
}

// leave lets the broker hang up, which shows that it has read all that was sent.
func (c *connection) leave() {
	defer time.AfterFunc(goodbyeLimit, func() { c.abort(net.ErrClosed) }).Stop()
	goodbye := &paho.Disconnect{ReasonCode: packets.DisconnectDisconnectWithWillMessage}
	if _, err := goodbye.Packet().WriteTo(c.writer); err != nil {
		c.abort(err)
	}
	<-c.alive.Done()
}
