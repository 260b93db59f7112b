package openai

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode"

	"github.com/go-json-experiment/json"

	"github.com/holdfast-gateway/holdfast/internal/sse"
)

const (
	eventBytesMax = 8 << 20 // one event, or a response that is not streamed
	drainBytesMax = 64 << 10
)

// errNotChat is a successful response from something that is not a model server.
var errNotChat = errors.New("not a Chat Completions response")

// cutError is a response that did not arrive whole. Its text says why.
type cutError string

func (e cutError) Error() string { return string(e) }

func brokenBy(err error) cutError {
	if errors.Is(err, sse.ErrTooLarge) {
		return cutError(fmt.Sprintf("one piece of it passed the limit of %d MiB", eventBytesMax>>20))
	}
	return cutError("the connection broke: " + err.Error())
}

// readAnswer reads a successful response. Its first character tells its form,
// since servers mislabel both streams and plain JSON.
func readAnswer(body io.Reader, answer *answer, watch *watch) error {
	peeker := bufio.NewReaderSize(body, 16) // Larger reads pass straight through.
	first, err := peekVisible(peeker)
	switch {
	case errors.Is(err, io.EOF):
		return cutError("it was empty")
	case err != nil:
		return brokenBy(err)
	case first == '<':
		return errNotChat
	case first == '{' || first == '[':
		return readWhole(peeker, answer)
	}
	return readStream(peeker, answer, watch)
}

func peekVisible(body *bufio.Reader) (rune, error) {
	for {
		r, _, err := body.ReadRune()
		if err != nil {
			return 0, err
		}
		if r != '\ufeff' && !unicode.IsSpace(r) {
			return r, body.UnreadRune()
		}
	}
}

func readWhole(body io.Reader, answer *answer) error {
	data, err := io.ReadAll(io.LimitReader(body, eventBytesMax+1))
	if err != nil {
		return brokenBy(err)
	}
	if len(data) > eventBytesMax {
		return brokenBy(sse.ErrTooLarge)
	}

	var whole chunk
	if err := decodeChunk(data, &whole, lenient()); err != nil {
		return err
	}
	if len(whole.Choices) == 0 {
		if complaint := parseComplaint(data); complaint.message != "" {
			return complaint
		}
		return errNotChat
	}
	answer.done = true
	_, err = answer.add(&whole)
	return err
}

func readStream(body io.Reader, answer *answer, watch *watch) error {
	events := sse.NewReader(body, eventBytesMax)
	options := lenient()
	var next chunk

	for {
		event, err := events.Next()
		if err != nil {
			return endStream(answer, err)
		}

		data := bytes.TrimSpace(event.Data)
		switch {
		case event.Type == "error":
			return parseComplaint(data)
		case len(data) == 0, event.Type == "ping", event.Type == "keepalive":
			continue
		case string(data) == "[DONE]":
			answer.done = true
			drain(body, watch)
			return nil
		}

		if err := decodeChunk(data, &next, options); err != nil {
			return err
		}
		wasOpen := answer.finish == ""
		progress, err := answer.add(&next)
		if err != nil {
			return err
		}
		if progress {
			watch.progressed()
		}
		if answer.finish != "" && (wasOpen || progress) {
			watch.allow(trailerTimeout)
		}
	}
}

// endStream judges a stream that ended without [DONE]. After a finish reason,
// a break loses only the usage.
func endStream(answer *answer, err error) error {
	switch {
	case errors.Is(err, io.EOF):
		answer.done = answer.finish != ""
	case answer.finish == "", errors.Is(err, sse.ErrTooLarge):
		return brokenBy(err)
	}
	return nil
}

// drain reads to the end of the body, which lets its connection be used again.
func drain(body io.Reader, watch *watch) {
	watch.allow(drainTimeout)
	_, _ = io.CopyN(io.Discard, body, drainBytesMax)
}

// decodeChunk overwrites into, and returns any error that the chunk carries.
func decodeChunk(data []byte, into *chunk, options json.Options) error {
	*into = chunk{Choices: into.Choices[:0]}
	err := json.Unmarshal(data, into, options)
	switch {
	case err != nil:
		if complaint := parseComplaint(data); complaint.structured && complaint.message != "" {
			return complaint
		}
		// Skipping it could leave a hole in the text, or in a call's arguments.
		return cutError("part of it was malformed")
	case into.Error.present():
		return into.Error
	case into.Message != nil && len(into.Choices) == 0:
		return parseComplaint(data)
	}
	return nil
}
