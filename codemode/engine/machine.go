package engine

import (
	"embed"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/codemode/engine/internal/quickjs"
)

//go:embed js/*.js
var guestFiles embed.FS

// The wrapper begins on the script's first line, so that lines keep their numbers.
const (
	scriptFile   = "script"
	wrapperStart = "(async function () {"
	wrapperEnd   = "\n})"
)

// machine is a script's VM, in a child or in this process. It ends a script by
// panicking with an *End from inside the VM, which no script can catch.
type machine struct {
	vm      *quickjs.VM
	core    struct{ tool, start, deliver, rest quickjs.Value }
	program Program

	lastID      int
	outputBytes int // over the script's life
	batchBytes  int // of the arguments in progress
	progress    Progress
	output      strings.Builder
}

// newMachine does all that can be done before the program is known. overdue is
// asked often, and ends the script with a timeout.
func newMachine(overdue func() bool) *machine {
	m := &machine{}
	m.vm = quickjs.New(quickjs.Hooks{
		OutOfMemory: func() { stop(m.program.Limits.outOfMemory()) },
		Poll: func() {
			if m.program.Limits.CPU != 0 && overdue() {
				stop(m.program.Limits.outOfTime())
			}
		},
	})

	vm := m.vm
	core := m.module([]string{"core"})
	vm.Call(vm.Property(core, "install"),
		vm.Function(2, m.request), vm.Function(1, m.clear), vm.Function(1, m.print), vm.Function(1, m.finish),
		vm.Function(3, m.fail), vm.Function(1, m.module), vm.Function(1, m.compile))

	m.core.tool, m.core.start = vm.Property(core, "tool"), vm.Property(core, "start")
	m.core.deliver, m.core.rest = vm.Property(core, "deliver"), vm.Property(core, "rest")
	vm.TrackRejections(vm.Property(core, "rejected"))
	return m
}

func stop(f *Failure) { panic(&End{Failure: f}) }

func (m *machine) start(p Program) Progress {
	m.program = p
	if fenced(p.Source) {
		return failed(failure(SyntaxError, fenceAdvice))
	}

	vm := m.vm
	vm.LimitMemory(p.Limits.memoryBytes())
	vm.Seed(rand.NewPCG(p.Seed, 0).Uint64() | 1)
	return m.step(func() bool {
		for _, b := range Bindings(p.Tools) {
			vm.Call(m.core.tool, vm.String(b.Name), vm.String(b.Identifier), vm.String(b.Server), vm.String(b.Member))
		}
		return vm.Call(m.core.start, vm.String(p.Source), m.time(p.Now), vm.Int(p.Limits.OutputBytes))
	})
}

func (m *machine) deliver(ev Event) Progress {
	vm := m.vm
	return m.step(func() bool {
		return vm.Call(m.core.deliver, vm.Int(ev.ID), m.time(ev.Now), vm.String(ev.Value), vm.Int(bit(ev.JSON)), vm.Int(bit(ev.Failed)))
	})
}

func (m *machine) time(t time.Time) quickjs.Value {
	return m.vm.String(strconv.FormatInt(t.UnixMilli(), 10))
}

// step enters the script, and runs it until it rests or ends.
func (m *machine) step(enter func() bool) (progress Progress) {
	m.progress, m.batchBytes = Progress{}, 0
	m.output.Reset()
	defer func() {
		progress = m.progress
		switch end := recover().(type) {
		case nil:
		case *End:
			progress = Progress{End: end}
		default:
			progress = failed(failure(RuntimeUnavailable, "the script engine crashed: %v", end))
		}
		progress.Output = m.output.String()
	}()

	entered := enter()
	m.vm.RunJobs()
	if !entered || !m.vm.Call(m.core.rest) {
		stop(failure(Exception, "the script changed built-in objects that its runtime needs; leave them as they are"))
	}
	return
}

func (m *machine) request(arguments []string) quickjs.Value {
	name, input := arguments[0], arguments[1]
	m.batchBytes += len(input)
	switch {
	case len(input) > argumentBytesMax:
		stop(failure(CallLimit, "the arguments of %s are over %d MiB; pass the data in parts", name, argumentBytesMax>>20))
	case len(m.progress.Requests) == batchRequestsMax, m.batchBytes > batchBytesMax:
		stop(failure(CallLimit, "the script began more than %d calls and timers, or %d MiB of arguments, at once; await them in batches",
			batchRequestsMax, batchBytesMax>>20))
	}

	m.lastID++
	m.progress.Requests = append(m.progress.Requests, Request{ID: m.lastID, Name: name, Arguments: input})
	return m.vm.Int(m.lastID)
}

func (m *machine) clear(arguments []string) quickjs.Value {
	id, _ := strconv.Atoi(arguments[0]) // the guest passes only ids that it was given
	m.progress.Cleared = append(m.progress.Cleared, id)
	return m.vm.Undefined()
}

func (m *machine) print(arguments []string) quickjs.Value {
	m.spend(arguments[0] + "\n")
	m.output.WriteString(arguments[0])
	m.output.WriteByte('\n')
	return m.vm.Undefined()
}

func (m *machine) finish(arguments []string) quickjs.Value {
	m.spend(arguments[0])
	panic(&End{Value: arguments[0]})
}

// spend counts text as output. If it is too much, what fits is shown, and the script ends.
func (m *machine) spend(text string) {
	if room := m.program.Limits.OutputBytes - m.outputBytes; len(text) > room {
		m.output.WriteString(prefix(text, room))
		stop(m.program.Limits.outOfOutput())
	}
	m.outputBytes += len(text)
}

func (m *machine) fail(arguments []string) quickjs.Value {
	panic(&End{Failure: explain(Code(arguments[0]), arguments[1], arguments[2], m.program.Source)})
}

func (m *machine) module(arguments []string) quickjs.Value {
	source, _ := guestFiles.ReadFile("js/" + arguments[0] + ".js") // the guest names only those that exist
	return m.vm.Eval(string(source), "runtime")
}

func (m *machine) compile(arguments []string) quickjs.Value {
	return m.vm.Eval(wrapperStart+arguments[0]+wrapperEnd, scriptFile)
}
