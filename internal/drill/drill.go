// Package drill gives a real gateway work, kills it with SIGKILL, and counts what
// was lost or repeated.
//
// Every job has a number, and that number marks its message, its side effect and
// each part of its answer, and with a letter each task that it hands out: a
// subagent, a scheduled run, a background command or a step of a script. The audit
// looks for those marks in what the chats, the callers, the model and the effects
// file saw. It takes the gateway's word for nothing, and does not care how jobs are
// shared among turns or replies.
package drill

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

// Options describe a drill.
type Options struct {
	Program []string // the gateway's binary, after any wrapper
	Dir     string   // an empty directory for its state

	// Kills, if above zero, makes the drill a soak: that many kills at moments
	// drawn from Seed, in place of the staged ones.
	Kills int
	Seed  uint64

	// Patience is how long a gateway that is left alone gets to start, or to
	// finish its work. What is unanswered by then is lost.
	Patience time.Duration

	// Tell is given each event as it happens, one at a time.
	Tell func(Event)
}

// Event is a line of the timeline.
type Event struct {
	Seconds float64 `json:"seconds"`
	Who     string  `json:"who,omitempty"` // empty for a heading
	Text    string  `json:"text"`
}

type drill struct {
	Options
	gateway *holdfasttest.Process
	ledger  *ledger
	began   time.Time
	kills   Kills
	killed  map[int]bool // process ids
	stops   Stops
	exits   []string // each time that the gateway ended by itself

	people  sync.WaitGroup
	telling sync.Mutex
}

// Run runs a drill. It returns an error only if the drill could not be held, or
// ctx ended. What the gateway did wrong is in the report.
func Run(ctx context.Context, options Options) (Report, error) {
	d, err := prepare(options)
	if err != nil {
		return Report{}, err
	}
	defer d.gateway.Close()
	if err := d.start(ctx); err != nil {
		return Report{}, err
	}

	trouble := d.play(ctx)
	if err := ctx.Err(); err != nil {
		return Report{}, err
	}
	return d.report(trouble)
}

// prepare returns a drill whose gateway has not started, and must be closed.
func prepare(options Options) (_ *drill, err error) {
	d := &drill{Options: options, ledger: newLedger(), began: time.Now(), killed: map[int]bool{}}
	if d.gateway, err = holdfasttest.NewProcess(options.Dir, d.script, options.Program...); err != nil {
		return nil, err
	}
	if err := errors.Join(
		os.WriteFile(d.gateway.Path("workspace", notesFile), []byte("Some notes.\n"), 0o600),
		os.WriteFile(d.gateway.Path("workspace", effectsFile), nil, 0o600),
		os.Mkdir(d.gateway.Path("workspace", formsFolder), 0o700),
	); err != nil {
		d.gateway.Close()
		return nil, err
	}
	d.gateway.Env = []string{"HOLDFAST_AGENTS_MAIN_ASK=" + guardedTool, fmt.Sprint("HOLDFAST_LIMITS_SUBAGENTS=", jobsATalkMax*kinds()[threeShares].shares)}
	d.gateway.Telegram.Before(d.beforeSend)
	d.gateway.Telegram.After(d.afterSend)
	return d, nil
}

// play returns, with nobody still talking to the gateway, what cut the drill short, or nil.
func (d *drill) play(ctx context.Context) error {
	ctx, dismiss := context.WithCancel(ctx)
	defer d.people.Wait()
	defer dismiss()

	play := d.stage
	if d.soaking() {
		play = d.soak
	}
	if err := play(ctx); err != nil {
		return err
	}
	return d.stop(ctx) // A drain sends whatever is still queued, so a late repeat is counted too.
}

func (d *drill) stop(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, d.Patience)
	defer cancel()
	if err := d.gateway.Terminate(); err != nil {
		return fmt.Errorf("stop the gateway: %w", err)
	}
	return d.gateway.Wait(ctx)
}

func (d *drill) report(trouble error) (Report, error) {
	effects, err := os.ReadFile(d.gateway.Path("workspace", effectsFile))
	if err != nil {
		return Report{}, err
	}
	forms, err := fs.Glob(os.DirFS(d.gateway.Path("workspace", formsFolder)), "*-*")
	if err != nil {
		return Report{}, err
	}
	report := d.ledger.audit(evidence{
		effects:   string(effects) + strings.Join(forms, "\n"),
		confirmed: d.gateway.Telegram.Confirmed(),
		refusals:  d.gateway.Model.Refusals(),
		killed:    d.killed,
	})
	report.Kills, report.Stops, report.Seconds = d.kills, d.stops, d.seconds()

	// These come first, since they can be the cause of the others.
	report.Exits, report.Faults = len(d.exits), slices.Insert(report.Faults, 0, d.exits...)
	if trouble != nil {
		report.Faults = slices.Insert(report.Faults, 0, "the drill was cut short: "+trouble.Error())
	}
	return report, nil
}

func (d *drill) soaking() bool { return d.Kills > 0 }

func (d *drill) start(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, d.Patience)
	defer cancel()

	began := time.Now()
	if err := d.gateway.Start(ctx); err != nil {
		return err
	}
	d.narrate("gateway", "pid %d is ready, %d ms after its start", d.gateway.PID(), time.Since(began).Milliseconds())
	return nil
}

func (d *drill) kill() error {
	if err := d.gateway.Kill(); err != nil {
		return err
	}
	d.kills.Total++
	d.killed[d.gateway.PID()] = true
	d.narrate("gateway", "*** SIGKILL *** pid %d is gone", d.gateway.PID())
	return nil
}

// settle waits until everyone has heard the end of their jobs, and Telegram has
// had every message confirmed.
func (d *drill) settle(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, d.Patience)
	defer cancel()

	done := make(chan struct{})
	go func() {
		d.people.Wait()
		close(done)
	}()
	select {
	case <-done:
		return d.awaitConfirmation(ctx)
	case <-ctx.Done():
		return fmt.Errorf("work was still unfinished after %s", d.Patience)
	}
}

func (d *drill) awaitConfirmation(ctx context.Context) error {
	telegram := d.gateway.Telegram
	if err := telegram.Wait(ctx, func() bool { return telegram.Pending() == 0 }); err != nil {
		return fmt.Errorf("wait for Telegram's messages to be confirmed: %w", err)
	}
	return nil
}

// narrate tells of a detail, of which a soak has too many.
func (d *drill) narrate(who, format string, args ...any) {
	if !d.soaking() {
		d.tell(who, format, args...)
	}
}

func (d *drill) tell(who, format string, args ...any) {
	d.telling.Lock()
	defer d.telling.Unlock()
	d.Tell(Event{Seconds: d.seconds(), Who: who, Text: fmt.Sprintf(format, args...)})
}

func (d *drill) seconds() float64 { return float64(time.Since(d.began).Milliseconds()) / 1000 }

// pause waits for a time, and reports false if done closes first.
func pause(done <-chan struct{}, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-done:
		return false
	}
}
