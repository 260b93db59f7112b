package cluster

import (
	"encoding/binary"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// kind is what a frame is for. Nodes of different releases must agree on the numbers, and ignore those they do not know.
type kind uint64

const (
	kindBeat     kind = iota // says only what every frame does
	kindNews                 // the roster has changed
	kindTell                 // a part of a message for Hear
	kindQuestion             // a part of one for Answer
	kindAnswer               // a part of what that returned
	kindCancel               // nobody waits for that answer any more
	kindOversize             // that answer is too large to send
	kindFlush                // a question that the link answers itself
)

// frame is what crosses a connection.
type frame struct {
	kind kind
	from persistence.NodeID
	// epoch counts the sender's connections to the receiver. Heard is the receiver's epoch, if the
	// sender has had a frame from it since its own began.
	epoch, heard uint64

	id    uint64 // of a message; an answer has its question's
	size  uint64 // of the whole body
	topic string
	part  []byte
}

func (f frame) bytes() []byte {
	numbers := [...]uint64{uint64(f.kind), uint64(f.from), f.epoch, f.heard, f.id, f.size, uint64(len(f.topic))}
	data := make([]byte, 0, len(numbers)*binary.MaxVarintLen32+len(f.topic)+len(f.part))
	for _, number := range numbers {
		data = binary.AppendUvarint(data, number)
	}
	return append(append(data, f.topic...), f.part...)
}

// parseFrame returns one whose part is within data.
func parseFrame(data []byte) (f frame, ok bool) {
	var topicBytes uint64
	for _, number := range [...]*uint64{(*uint64)(&f.kind), (*uint64)(&f.from), &f.epoch, &f.heard, &f.id, &f.size, &topicBytes} {
		var width int
		if *number, width = binary.Uvarint(data); width <= 0 {
			return f, false
		}
		data = data[width:]
	}
	if topicBytes > uint64(len(data)) || f.size > bodyMax {
		return f, false
	}
	f.topic, f.part = string(data[:topicBytes]), data[topicBytes:]
	return f, true
}

// assembly is a body that arrives in parts.
type assembly struct {
	id   uint64
	body []byte
}

// add returns the body once it is whole. It forgets one that was broken off.
func (a *assembly) add(f frame) (body []byte, whole bool) {
	if a.id != f.id {
		if *a = (assembly{}); uint64(len(f.part)) == f.size {
			return f.part, true
		}
		*a = assembly{id: f.id, body: make([]byte, 0, f.size)}
	}
	if a.body = append(a.body, f.part...); uint64(len(a.body)) < f.size {
		return nil, false
	}
	body, *a = a.body, assembly{}
	return body, true
}
