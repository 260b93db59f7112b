package actors

import "github.com/holdfast-gateway/holdfast/persistence"

// Scribes are actors with no state, through which code outside the actors writes records.
type Scribes[M any] = Group[M, struct{}, struct{}, struct{}]

// RegisterScribes adds a kind whose actors call write, in a step, for each message that they are offered.
func RegisterScribes[M any](runtime *Runtime, name string, placement Placement, write func(M, *Writes)) *Scribes[M] {
	return Register(runtime, Kind[M, struct{}, struct{}, struct{}]{
		Name:      name,
		Clerical:  true,
		Placement: placement,
		Machine:   func(persistence.Address) Machine[M, struct{}, struct{}, struct{}] { return &scribe[M]{write: write} },
		Worker:    func(persistence.Address) Worker[struct{}, struct{}, struct{}] { return nil },
	})
}

type scribe[M any] struct{ write func(M, *Writes) }

func (s *scribe[M]) Receive(tx *Tx[M, struct{}, struct{}], message M) error {
	s.write(message, &tx.Writes)
	return nil
}

func (*scribe[M]) Start(*Tx[M, struct{}, struct{}])            {}
func (*scribe[M]) Return(*Tx[M, struct{}, struct{}], struct{}) {}
func (*scribe[M]) Advance(*Tx[M, struct{}, struct{}])          {}
func (*scribe[M]) Agenda() Agenda                              { return Agenda{} }
