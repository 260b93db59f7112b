package main

import (
	"fmt"

	"github.com/holdfast-gateway/holdfast/api"
)

// addOperation adds what the operator should know before a stop.
func (t *table) addOperation(o *api.Operation) {
	if o == nil {
		return
	}
	t.add("In flight", fmt.Sprintf("%d step(s) that a stop would wait for", o.Working))
	t.add("Stop", o.StopBudget.String())
	for _, write := range o.Custody {
		t.add("Custody", write.String())
	}
	if !o.SuspendedUntil.IsZero() {
		t.add("Suspended", "until "+localTime(o.SuspendedUntil))
	}
	if f := o.LastFreeze; f != nil {
		t.add("Frozen", fmt.Sprintf("for about %s, until %s", f.Lasted.Duration(), localTime(f.Ended)))
	}
}
