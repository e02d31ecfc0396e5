// Package mqtt keeps a connection to an MQTT 5 broker, or to a simulated one made of files.
//
// It stores nothing for later. Each connection starts a clean session that ends
// with it, and a message that cannot be sent now is refused.
package mqtt

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// MaxPayload is the largest payload that a client can take in.
const MaxPayload = 1 << 20

const (
	firstRetry = 250 * time.Millisecond
	lastRetry  = 5 * time.Second
)

var (
	// ErrAway means that nothing was sent, since there is no connection.
	ErrAway = errors.New("not connected")
	// ErrUnconfirmed means that the connection was lost with the message under way.
	ErrUnconfirmed = errors.New("the broker did not confirm the message")
	// ErrUnheard means that the broker had no subscriber for a message that needs one.
	ErrUnheard = errors.New("nothing subscribes to it; check the topic, and that the device is connected to the broker")
)

// Message is one publication.
type Message struct {
	Topic   string
	Payload []byte
	QoS     byte
	// Retain asks the broker to keep the message. On one that is received, it
	// means that the message is a kept one, from before this connection.
	Retain bool
	// Expiry, if set, is how long the broker may hold the message for a subscriber that is away.
	Expiry time.Duration
	// NeedsSubscriber asks for [ErrUnheard]. A broker may tell of that above QoS 0, and need not.
	NeedsSubscriber bool
}

// Options describe a client. Its functions are called from the client's own
// goroutines, and OnMessage must not block.
type Options struct {
	Broker             Address
	Username, Password string
	Certificates       Certificates
	// ClientID defaults to one made from the Will's topic, so that a new connection
	// ends the last and its will cannot come late. With no Will it is random.
	ClientID string
	// KeepAlive is the longest time between pings, in whole seconds. After twice that in silence the connection is dropped.
	KeepAlive time.Duration
	// Will is published by the broker when the connection ends, in good order or not.
	Will *Message
	// Sim, if set, starts the names of a simulated broker's files. Nothing is dialled then.
	Sim string

	// OnMessage gets each message for Filters once, and perhaps others.
	Filters   []string
	OnMessage func(Message)
	// OnState gets nil for each new connection, and the reason when there is none or that reason changes.
	OnState func(error)
}

// session is one connection.
type session interface {
	// publish ends the session if the message is not through within the time.
	publish(m Message, within time.Duration) error
	// wait returns why the session ended. It ends it in good order when ctx ends.
	wait(ctx context.Context) error
}

// Client connects, and connects again, until it is closed.
type Client struct {
	options     Options
	stop        context.CancelFunc
	tried, done chan struct{}

	mu      sync.Mutex
	session session
	// down says why there is no session.
	down error
}

// Start begins to connect, and does not wait.
func Start(options Options) *Client {
	ctx, stop := context.WithCancel(context.Background())
	options.ClientID = clientID(options)
	c := &Client{options: options, stop: stop, tried: make(chan struct{}), done: make(chan struct{}), down: errors.New("still connecting")}
	go c.run(ctx)
	return c
}

// Refused waits for the first attempt to connect. It returns an error only if trying
// again is unlikely to help, as with a wrong password. The client tries again all the same.
func (c *Client) Refused() error {
	<-c.tried
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, refused := errors.AsType[refusal](c.down); refused {
		return c.down
	}
	return nil
}

func (c *Client) run(ctx context.Context) {
	defer close(c.done)
	tried := sync.OnceFunc(func() { close(c.tried) })
	defer tried()
	open := dial
	if c.options.Sim != "" {
		open = simulate
	}
	for pause := firstRetry; ; pause = min(2*pause, lastRetry) {
		s, err := open(ctx, c.options)
		if err == nil {
			c.set(s, nil)
			tried()
			began := time.Now()
			err = s.wait(ctx)
			if time.Since(began) > lastRetry {
				pause = firstRetry
			}
		}
		if ctx.Err() != nil {
			return
		}
		c.set(nil, fmt.Errorf("broker %s: %w", c.options.Broker, err))
		tried()
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

func (c *Client) set(s session, down error) {
	c.mu.Lock()
	same := down != nil && c.down != nil && down.Error() == c.down.Error()
	c.session, c.down = s, down
	c.mu.Unlock()
	if !same {
		c.options.OnState(down)
	}
}

// Away returns an [ErrAway] with the reason while there is no connection, and otherwise nil.
func (c *Client) Away() error {
	_, err := c.current()
	return err
}

func (c *Client) current() (session, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session == nil {
		return nil, fmt.Errorf("%w: %w", ErrAway, c.down)
	}
	return c.session, nil
}

// Publish sends a message now or never. Above QoS 0 it waits for the broker's
// answer, and drops the connection if none comes within the time. An error other than
// [ErrAway], [ErrUnconfirmed] and [ErrUnheard] means that the broker does not take the message.
func (c *Client) Publish(m Message, within time.Duration) error {
	s, err := c.current()
	if err == nil {
		err = s.publish(m, within)
	}
	if err != nil {
		return fmt.Errorf("publishing to %s: %w", m.Topic, err)
	}
	return nil
}

// Close ends the connection. None of the options' functions is called once it has returned.
func (c *Client) Close() {
	c.stop()
	<-c.done
	c.mu.Lock()
	defer c.mu.Unlock()
	c.session, c.down = nil, errors.New("the client is closed")
}
