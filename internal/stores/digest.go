package stores

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"math/bits"
	"time"

	"github.com/holdfast-gateway/holdfast/persistence"
)

// Counts are what a store holds.
type Counts struct {
	Tenants int64 `json:"tenants"`
	Records int64 `json:"records"` // with the snapshots
	Items   int64 `json:"items"`   // in inboxes
	Agendas int64 `json:"agendas"`
	Blobs   int64 `json:"blobs"`
	Bytes   int64 `json:"bytes"`
}

// sum is the SHA-256 hashes of some entries, added up, since stores differ in the order of their dumps.
type sum struct {
	hashes [4]uint64
	Counts
}

func (s *sum) add(other sum) {
	var carry uint64
	for i := range s.hashes {
		s.hashes[i], carry = bits.Add64(s.hashes[i], other.hashes[i], carry)
	}
	s.Records, s.Items, s.Agendas = s.Records+other.Records, s.Items+other.Items, s.Agendas+other.Agendas
	s.Blobs, s.Bytes = s.Blobs+other.Blobs, s.Bytes+other.Bytes
}

func (s sum) digest() string {
	return fmt.Sprintf("%016x%016x%016x%016x", s.hashes[3], s.hashes[2], s.hashes[1], s.hashes[0])
}

// digest takes in a dump. Records expire while two stores are read, so those that may are
// summed by the second, and left out once it is known when both readings have ended.
type digest struct {
	horizon  time.Time // no reading lasts until then
	lasting  sum
	expiring map[int64]sum

	// Of the tenant in hand. Its blobs count only if it has more, as a dump may otherwise leave it out.
	tenant  persistence.Tenant
	counted bool
	blobs   sum
	places  map[persistence.Address]int64 // how many items each inbox has had

	hasher  hash.Hash
	scratch []byte
}

func newDigest(now time.Time) *digest {
	return &digest{horizon: now.Add(24 * time.Hour), expiring: map[int64]sum{}, hasher: sha256.New()}
}

func (d *digest) add(o persistence.Owned) {
	if o.Tenant != d.tenant {
		d.endTenant()
		d.tenant, d.places = o.Tenant, map[persistence.Address]int64{}
	}

	one := d.sumOf(o)
	switch {
	case o.Sort == persistence.BlobEntry:
		d.blobs.add(one)
	case !o.Expires.IsZero() && o.Expires.Before(d.horizon):
		second := d.expiring[o.Expires.Unix()]
		second.add(one)
		d.expiring[o.Expires.Unix()] = second
	default:
		d.lasting.add(one)
	}
	d.counted = d.counted || o.Sort != persistence.BlobEntry
}

func (d *digest) endTenant() {
	if d.counted {
		d.lasting.add(d.blobs)
		d.lasting.Tenants++
	}
	d.counted, d.blobs = false, sum{}
}

func (d *digest) sumOf(o persistence.Owned) sum {
	one := sum{Counts: Counts{Bytes: int64(len(o.Value))}}
	var numbers []int64
	switch o.Sort {
	case persistence.RecordEntry:
		one.Records, numbers = 1, []int64{o.Expires.Unix()}
	case persistence.ItemEntry:
		d.places[o.Actor(o.Tenant)]++
		one.Items, numbers = 1, []int64{d.places[o.Actor(o.Tenant)]}
	case persistence.AgendaEntry:
		if one.Agendas, numbers = 1, []int64{o.Agenda.Wake.Unix(), int64(o.Agenda.Wake.Nanosecond()), 0}; o.Agenda.Busy {
			numbers[2] = 1
		}
	case persistence.BlobEntry:
		one.Blobs = 1
	}

	head := d.scratch[:0]
	for _, text := range [...]string{string(o.Tenant), string(o.Sort), string(o.Key), o.Kind, o.Name} {
		head = append(binary.AppendUvarint(head, uint64(len(text))), text...)
	}
	for _, n := range numbers {
		head = binary.AppendVarint(head, n)
	}
	d.hasher.Reset()
	d.hasher.Write(head)
	d.hasher.Write(o.Value)
	d.scratch = d.hasher.Sum(head[:0])
	for i := range one.hashes {
		one.hashes[i] = binary.BigEndian.Uint64(d.scratch[8*i:])
	}
	return one
}

// asOf returns the sum of all that outlasts some time.
func (d *digest) asOf(t time.Time) sum {
	d.endTenant()
	total := d.lasting
	for second, part := range d.expiring {
		if second > t.Unix() {
			total.add(part)
		}
	}
	return total
}
