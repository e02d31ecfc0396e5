package bus

import (
	"agentkit/dataflow/shm"
	pb "agentkit/proto/agentkit/v1"
)

// entry is a queued message and its place in the order of arrival over all inputs.
type entry struct {
	envelope *pb.Envelope
	// hold is set if the payload lies in shared memory.
	hold    *shm.Hold
	arrival uint64
	// missed counts the messages lost or refused between the one before and this one.
	missed uint64
}

// queue is a ring that grows as it fills, so a large queue_size costs nothing until used.
type queue struct {
	ring        []entry
	head, count int
}

func (q *queue) push(e entry) {
	if q.count == len(q.ring) {
		larger := make([]entry, max(4, 2*q.count))
		n := copy(larger, q.ring[q.head:])
		copy(larger[n:], q.ring[:q.head])
		q.ring, q.head = larger, 0
	}
	q.ring[(q.head+q.count)&(len(q.ring)-1)] = e
	q.count++
}

func (q *queue) front() entry { return q.ring[q.head] }

func (q *queue) pop() entry {
	e := q.front()
	q.ring[q.head] = entry{}
	q.head = (q.head + 1) & (len(q.ring) - 1)
	q.count--
	return e
}
