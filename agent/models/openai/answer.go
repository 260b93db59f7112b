package openai

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/holdfast-gateway/holdfast/agent"
)

const (
	answerBytesMax = 4 << 20 // text, reasoning and calls together
	callsMax       = 128
)

// answer gathers the chunks of a response, and judges whether it is whole.
type answer struct {
	stream func(string)

	text      strings.Builder
	think     thinkFilter
	calls     calls
	reasoning reasoning
	usage     agent.Usage
	size      int

	finish string // the finish reason, in lower case
	done   bool   // the server marked the end of the response
}

// add takes the next chunk, and reports whether it held any content.
func (a *answer) add(next *chunk) (progress bool, err error) {
	// Counts are running totals, and some servers send zeros on other chunks.
	a.usage.Input = cmp.Or(next.Usage.Input, a.usage.Input)
	a.usage.Output = cmp.Or(next.Usage.Output, a.usage.Output)

	before := a.size
	for i := range next.Choices {
		choice := &next.Choices[i]
		if choice.Error.present() {
			return false, choice.Error
		}
		a.addDelta(&choice.Delta, false)
		// In a stream, a message may repeat what the deltas have said.
		if choice.Message != nil && (a.size == 0 || a.done) {
			a.addDelta(choice.Message, true)
		}
		if choice.Finish != "" && choice.Finish != "null" && !a.endedEarly() {
			a.finish = strings.ToLower(choice.Finish)
		}
	}
	return a.size > before, a.checkLimits()
}

func (a *answer) addDelta(delta *delta, whole bool) {
	text := delta.Content.text + delta.Refusal
	a.emit(a.think.feed(text))
	size := len(text)

	for i := range delta.Calls {
		if len(a.calls) <= callsMax {
			size += a.calls.add(&delta.Calls[i], whole)
		}
	}
	if size > 0 && !a.endedEarly() {
		a.finish = "" // A finish reason vouches only for what came before it.
	}

	a.size += size + a.reasoning.add(delta)
}

func (a *answer) emit(text string) {
	if text == "" {
		return
	}
	a.text.WriteString(text)
	if a.stream != nil {
		a.stream(text)
	}
}

func (a *answer) checkLimits() error {
	switch {
	case a.size > answerBytesMax:
		return cutError(fmt.Sprintf("it passed the limit of %d MiB", answerBytesMax>>20))
	case len(a.calls) > callsMax:
		return cutError(fmt.Sprintf("it passed the limit of %d tool calls", callsMax))
	case len(a.reasoning.blocks) > blocksMax:
		return cutError(fmt.Sprintf("it passed the limit of %d reasoning blocks", blocksMax))
	}
	return nil
}

// ending is what a finish reason means.
type ending int

const (
	endedUnknown ending = iota // no reason, or one that we do not know
	endedNormally
	endedAtLimit
	endedByFilter
	endedByFault
)

func (a *answer) ending() ending {
	reason, _, _ := strings.Cut(a.finish, ":") // Gemini adds a detail.
	switch reason {
	case "stop", "tool_calls", "function_call", "end_turn", "tool_use", "stop_sequence", "eos", "eos_token":
		return endedNormally
	case "length", "max_tokens", "model_length", "model_context_window_exceeded":
		return endedAtLimit
	case "content_filter", "safety", "sensitive", "refusal", "recitation", "prohibited_content":
		return endedByFilter
	case "error", "abort", "network_error", "insufficient_system_resource",
		"function_call_filter", "malformed_function_call":
		return endedByFault
	}
	return endedUnknown
}

// endedEarly reports a finish reason that nothing later can take back.
func (a *answer) endedEarly() bool { return a.finish != "" && a.ending() > endedNormally }

// response returns the answer if it is whole. A normal finish reason and the
// end of the response, together, are proof. With only one of them, the content
// has to show it: there is some, and every call's arguments are a closed object.
func (a *answer) response(providerID string) (agent.Response, error) {
	ending := a.ending()
	proven := ending == endedNormally && a.done

	switch {
	case ending == endedByFilter:
		return agent.Response{}, errFiltered
	case ending == endedByFault:
		return agent.Response{}, cutError("the server gave up with " + a.finish)
	case ending == endedAtLimit && len(a.calls) > 0:
		return agent.Response{}, cutError("it reached the output limit inside a tool call")
	case a.finish == "" && !a.done, ending == endedUnknown && a.text.Len() == 0 && len(a.calls) == 0:
		return agent.Response{}, cutError("it ended with no finish reason")
	}

	calls, err := a.calls.finish(proven)
	if err != nil {
		return agent.Response{}, err
	}
	a.emit(a.think.flush())

	return agent.Response{
		Text:      a.text.String(),
		Calls:     calls,
		Opaque:    a.opaque(providerID),
		Usage:     a.usage,
		Truncated: ending == endedAtLimit,
	}, nil
}
