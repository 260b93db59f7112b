package drill

import (
	"context"
	"fmt"
)

// scene is one staged kill. In each of its conversations the first job is held at
// the same moment, and any others are sent behind it.
type scene struct {
	title  string
	holdAt moment
	doors  []door
	kinds  []int
}

func scenes() []scene {
	return []scene{
		{"Kill it in the middle of a model's response", midResponse, []door{byTelegram, byStream}, []int{question}},
		{"Kill it in the middle of a payment, which the model then tries to repeat", midTool, []door{byTelegram, byCompletion}, []int{repeatDenied}},
		{"Kill it in the middle of sending a reply", midSend, []door{byTelegram}, []int{essay}},
		{"Kill it with messages waiting behind a turn", midResponse, []door{byTelegram, byNativeAPI}, []int{question, lookup, payment}},
	}
}

func (d *drill) stage(ctx context.Context) error {
	for i, s := range scenes() {
		d.tell("", "%d. %s", i+1, s.title)
		if err := d.arrange(ctx, s); err != nil {
			return err
		}
		if err := d.kill(); err != nil {
			return err
		}
		if err := d.start(ctx); err != nil {
			return err
		}
		if err := d.settle(ctx); err != nil {
			return err
		}
		if s.holdAt == midTool {
			if err := d.showRecovery(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// arrange returns once every job of a scene is where the kill is to find it.
func (d *drill) arrange(ctx context.Context, s scene) error {
	patience, cancel := context.WithTimeout(ctx, d.Patience)
	defer cancel()

	var asks []kind
	for _, k := range s.kinds {
		asks = append(asks, kinds()[k])
	}
	for _, by := range s.doors {
		t := d.ledger.open(by, asks...)
		first := t.jobs[0]
		if first.holdAt = s.holdAt; s.holdAt == midTool {
			var err error
			if first.gate, err = d.gateway.NewGate(); err != nil {
				return err
			}
		}

		d.begin(ctx, t, func() {})
		for _, j := range t.jobs {
			if err := d.awaitPlace(patience, j); err != nil {
				return fmt.Errorf("%s never reached the moment for the kill: %w", j.mark(), err)
			}
		}
	}
	return d.awaitConfirmation(patience)
}

func (d *drill) awaitPlace(ctx context.Context, j *job) error {
	if j.gate != nil {
		if err := j.gate.Await(ctx); err != nil {
			return err
		}
		d.narrate("tool", "has written %s to %s, and is still running", j.mark(), effectsFile)
		close(j.reached)
	}
	select {
	case <-j.reached:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
