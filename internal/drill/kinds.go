package drill

import (
	"fmt"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

// Files and folders in the agent's workspace.
const (
	notesFile   = "notes.txt"
	effectsFile = "effects.txt"
	formsFolder = "forms"
)

// guardedTool is the one whose every call the config has an owner approve.
const guardedTool = "write"

// kind is a sort of work.
type kind struct {
	ask, answer string
	parts       int                               // of the answer
	long        bool                              // each part needs a message of its own
	call        func(*job) holdfasttest.ModelCall // what the model does first, if anything

	insists   bool // the model repeats a call whose outcome is unknown
	guarded   bool // the call is to guardedTool
	approves  bool // what its sender says, when asked about the call
	steers    bool // it is sent while the model is at work on the job before it
	byMessage bool // the model gives the answer through the message tool

	means  means // by which it hands out work, if it does
	shares int   // how many tasks that makes
	plot   plot  // of its script
}

// The kinds of job.
const (
	question = iota
	lookup
	payment
	essay
	repeatDenied
	repeatApproved
	formDenied
	formApproved
	afterthought
	progress
	signOff
	twoShares
	threeShares
	reminder
	standingOrder
	slowPayment
	slowRepeatDenied
	scriptInSequence
	scriptInParallel
	scriptWithNap
	scriptDenied
	scriptApproved
)

// kinds returns every kind of job. A soak draws from all of them.
func kinds() []kind {
	return []kind{
		question:       {ask: "a question", answer: "the answer", parts: 1},
		lookup:         {ask: "read my notes", answer: "your notes", parts: 1, call: readNotes},
		payment:        {ask: "pay the invoice", answer: "about the invoice", parts: 1, call: pay},
		essay:          {ask: "write a long essay", answer: "the essay", parts: 3, long: true},
		repeatDenied:   {ask: "pay the rent", answer: "about the rent", parts: 1, call: pay, insists: true},
		repeatApproved: {ask: "leave a tip", answer: "about the tip", parts: 1, call: pay, insists: true, approves: true},
		formDenied:     {ask: "draft a form", answer: "about the draft", parts: 1, call: signForm, guarded: true},
		formApproved:   {ask: "sign a form", answer: "about the form", parts: 1, call: signForm, guarded: true, approves: true},
		afterthought:   {ask: "one more thing", answer: "that too", parts: 1, steers: true},
		progress:       {ask: "keep me posted", answer: "an update", parts: 2, call: reportProgress},
		signOff:        {ask: "send me a message", answer: "the message", parts: 1, byMessage: true},

		twoShares:        {ask: "split the bill", answer: "about the bill", parts: 1, means: bySubagent, shares: 2},
		threeShares:      {ask: "split the tip", answer: "about the tip", parts: 1, means: bySubagent, shares: 3, insists: true, approves: true},
		reminder:         {ask: "remind me in a second", answer: "I will", parts: 1, means: byReminder, shares: 1},
		standingOrder:    {ask: "pay in a second", answer: "I will", parts: 1, means: byScheduledCommand, shares: 1},
		slowPayment:      {ask: "pay in the background", answer: "about the payment", parts: 1, means: inBackground, shares: 1},
		slowRepeatDenied: {ask: "pay the rent in the background", answer: "about the rent", parts: 1, means: inBackground, shares: 1, insists: true},

		scriptInSequence: {ask: "pay these in turn", answer: "about the payments", parts: 1, means: byScript, shares: 4, plot: inSequence},
		scriptInParallel: {ask: "pay these at once", answer: "about the payments", parts: 1, means: byScript, shares: 5, plot: inParallel},
		scriptWithNap:    {ask: "pay half now, and half later", answer: "about the halves", parts: 1, means: byScript, shares: 2, plot: withNap},
		scriptDenied:     {ask: "pay, draft and pay", answer: "about the draft", parts: 1, means: byScript, shares: 3, plot: withForm},
		scriptApproved:   {ask: "pay, sign and pay", answer: "about the form", parts: 1, means: byScript, shares: 3, plot: withForm, approves: true},
	}
}

// fits reports whether the job can come by a door. Only a chat can be written to later, and a
// tenant's side effects would be in a workspace of its own.
func (k kind) fits(by door) bool {
	if by == byTenant {
		return k.means == 0 && k.call == nil
	}
	return by == byTelegram || k.means == 0 || k.means == bySubagent || k.means == byScript
}

func toolCall(name, format string, args ...any) holdfasttest.ModelCall {
	return holdfasttest.ModelCall{Name: name, Arguments: fmt.Sprintf(format, args...)}
}

func readNotes(*job) holdfasttest.ModelCall { return toolCall("read", `{"path":%q}`, notesFile) }

// pay is the side effect: a line in a file. It lingers, to give a kill its chance.
func pay(j *job) holdfasttest.ModelCall {
	linger := "sleep 0.02"
	if j.gate != nil {
		linger = j.gate.Shell()
	}
	return toolCall("exec", `{"command":%q}`, fmt.Sprintf("echo %s >> %s; %s; echo %s", j.mark(), effectsFile, linger, resultPaid))
}

// signForm is the guarded side effect: a file that is named after the job.
func signForm(j *job) holdfasttest.ModelCall {
	return toolCall(guardedTool, `{"path":"%s/%s","content":"signed"}`, formsFolder, j.mark())
}

// reportProgress sends the first part of the answer ahead of the rest.
func reportProgress(j *job) holdfasttest.ModelCall {
	return toolCall("message", `{"text":%q}`, j.part(1))
}
