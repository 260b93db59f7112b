package engine

import (
	"encoding/binary"
	"errors"
	"io"
	"time"
)

// The child says greeting, then answers one Program and any number of Events with a
// Progress each. A frame is a 32-bit length, then varints and strings with their lengths.
const greeting = "holdfast script engine 1"

const frameHeaderBytes = 4

var errMalformed = errors.New("it sent a malformed message")

type frame []byte

func newFrame() frame { return make(frame, frameHeaderBytes, 256) }

func (f frame) number(n int64) frame { return binary.AppendVarint(f, n) }

func (f frame) int(n int) frame { return f.number(int64(n)) }

func (f frame) string(s string) frame { return append(f.int(len(s)), s...) }

func (f frame) send(w io.Writer) error {
	binary.LittleEndian.PutUint32(f, uint32(len(f)-frameHeaderBytes))
	_, err := w.Write(f)
	return err
}

// fields reads a frame. Past a fault it gives zeros, and remembers.
type fields struct {
	rest   []byte
	faulty bool
}

func receive(r io.Reader, limit int) (*fields, error) {
	var header [frameHeaderBytes]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return nil, err
	}
	size := binary.LittleEndian.Uint32(header[:])
	if int64(size) > int64(limit) {
		return nil, errMalformed
	}
	body := make([]byte, size)
	_, err := io.ReadFull(r, body)
	return &fields{rest: body}, err
}

func (f *fields) number() int64 {
	n, size := binary.Varint(f.rest)
	if size <= 0 {
		f.faulty = true
		return 0
	}
	f.rest = f.rest[size:]
	return n
}

func (f *fields) int() int { return int(f.number()) }

// count reads how many things follow, each of a byte at least.
func (f *fields) count(limit int) int {
	n := f.int()
	if n < 0 || n > min(limit, len(f.rest)) {
		f.faulty = true
		return 0
	}
	return n
}

func (f *fields) string() string {
	n := f.count(len(f.rest))
	s := string(f.rest[:n])
	f.rest = f.rest[n:]
	return s
}

func (f frame) program(p Program) frame {
	f = f.string(p.Source).number(int64(p.Seed)).number(p.Now.UnixMilli())
	f = f.int(p.Limits.MemoryMB).number(int64(p.Limits.CPU)).int(p.Limits.OutputBytes).int(len(p.Tools))
	for _, tool := range p.Tools {
		f = f.string(tool)
	}
	return f
}

func (f *fields) program() Program {
	p := Program{Source: f.string(), Seed: uint64(f.number()), Now: time.UnixMilli(f.number())}
	p.Limits = Limits{MemoryMB: f.int(), CPU: time.Duration(f.number()), OutputBytes: f.int()}
	for range f.count(len(f.rest)) {
		p.Tools = append(p.Tools, f.string())
	}
	return p
}

func (f frame) event(ev Event) frame {
	return f.int(ev.ID).number(ev.Now.UnixMilli()).int(bit(ev.JSON)).int(bit(ev.Failed)).string(ev.Value)
}

func (f *fields) event() Event {
	return Event{ID: f.int(), Now: time.UnixMilli(f.number()), JSON: f.int() == 1, Failed: f.int() == 1, Value: f.string()}
}

// How a Progress ends.
const (
	stillRunning = iota
	withValue
	withFailure
)

func (f frame) progress(p Progress) frame {
	f = f.string(p.Output).int(len(p.Requests))
	for _, r := range p.Requests {
		f = f.int(r.ID).string(r.Name).string(r.Arguments)
	}
	f = f.int(len(p.Cleared))
	for _, id := range p.Cleared {
		f = f.int(id)
	}

	switch {
	case p.End == nil:
		return f.int(stillRunning)
	case p.End.Failure == nil:
		return f.int(withValue).string(p.End.Value)
	}
	return f.int(withFailure).string(string(p.End.Failure.Code)).string(p.End.Failure.Message)
}

func (f *fields) progress(timersMax int) (Progress, error) {
	p := Progress{Output: f.string()}
	for range f.count(batchRequestsMax) {
		p.Requests = append(p.Requests, Request{ID: f.int(), Name: f.string(), Arguments: f.string()})
	}
	for range f.count(timersMax) {
		p.Cleared = append(p.Cleared, f.int())
	}

	switch f.int() {
	case stillRunning:
	case withValue:
		p.End = &End{Value: f.string()}
	default:
		p.End = &End{Failure: &Failure{Code: Code(f.string()), Message: f.string()}}
	}
	if f.faulty || len(f.rest) > 0 {
		return Progress{}, errMalformed
	}
	return p, nil
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
