package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"strings"

	"golang.org/x/term"
)

// promptTriesMax is how often a person is asked one question.
const promptTriesMax = 10

// question is one thing that init needs to know.
type question struct {
	flag      string // which also answers it
	variable  string // which also answers it, if any
	text      string
	choices   []choice
	byDefault string
	optional  bool
	secret    bool
	check     func(string) error // for an answer that is not empty
}

type choice struct{ name, meaning string }

func choiceNames(choices []choice) []string {
	names := make([]string, len(choices))
	for i, c := range choices {
		names[i] = c.name
	}
	return names
}

// accept returns the value that an answer stands for. No error quotes the
// answer, which may be a secret.
func (q question) accept(answer string) (string, error) {
	answer = cmp.Or(strings.TrimSpace(strings.TrimPrefix(answer, "\ufeff")), q.byDefault)
	switch {
	case q.optional && (answer == "" || strings.EqualFold(answer, "none")):
		return "", nil
	case answer == "" && q.variable != "":
		return "", fmt.Errorf("this is needed; give it, or export %s", q.variable)
	case answer == "":
		return "", errors.New("this is needed, and has no default")
	case q.check != nil:
		return answer, q.check(answer)
	case q.choices == nil:
		return answer, nil
	}

	for i, c := range q.choices {
		if strings.EqualFold(answer, c.name) || answer == strconv.Itoa(i+1) {
			return c.name, nil
		}
	}
	return "", fmt.Errorf("use one of: %s", strings.Join(choiceNames(q.choices), ", "))
}

func (q question) print(w io.Writer) {
	if q.choices != nil {
		var t table
		for i, c := range q.choices {
			t.add("", strconv.Itoa(i+1), c.name, c.meaning)
		}
		fmt.Fprintln(w)
		t.print(w)
	}

	text := q.text
	if q.secret {
		text += " (not shown as you type)"
	}
	switch {
	case q.optional && q.byDefault != "":
		fmt.Fprintf(w, "%s [%s, or type none]: ", text, q.byDefault)
	case q.optional:
		fmt.Fprintf(w, "%s [none]: ", text)
	case q.byDefault != "":
		fmt.Fprintf(w, "%s [%s]: ", text, q.byDefault)
	default:
		fmt.Fprintf(w, "%s: ", text)
	}
}

// prompter asks on standard error, and reads one line of standard input for each answer.
type prompter struct {
	lines    *bufio.Scanner
	terminal bool
	// takeDefaults leaves unasked all but what a person at a terminal must answer.
	takeDefaults bool
}

func newPrompter() *prompter {
	return &prompter{lines: bufio.NewScanner(os.Stdin), terminal: term.IsTerminal(int(os.Stdin.Fd()))}
}

// ask checks *value, if a flag has set it, or else sets it.
func (p *prompter) ask(value *string, q question) (err error) {
	needed := !q.optional && q.byDefault == ""
	if *value != "" || p.takeDefaults && (!needed || !p.terminal) {
		if *value, err = q.accept(*value); err != nil {
			return fmt.Errorf("--%s: %w", q.flag, err)
		}
		return nil
	}

	for range promptTriesMax {
		q.print(os.Stderr)
		var answer string
		if answer, err = p.read(q.secret); err != nil {
			return err
		}
		// In a pipe, the next line is the answer to another question.
		if *value, err = q.accept(answer); err == nil || !p.terminal {
			break
		}
		fmt.Fprintf(os.Stderr, "  Try again: %v.\n", err)
	}
	if err != nil {
		return fmt.Errorf("%s (--%s): %w", q.text, q.flag, err)
	}
	return nil
}

// read takes the end of a pipe for an empty answer, and that of a terminal for a wish to leave.
func (p *prompter) read(secret bool) (string, error) {
	if p.terminal && secret {
		defer fmt.Fprintln(os.Stderr)
		return readSecret(int(os.Stdin.Fd()))
	}

	more := p.lines.Scan()
	if !more || !p.terminal {
		fmt.Fprintln(os.Stderr)
	}
	if !more && p.terminal {
		return "", errors.New("cancelled")
	}
	return p.lines.Text(), p.lines.Err()
}

// readSecret reads a line with no echo, and turns the echo back on after Ctrl-C too.
func readSecret(fd int) (string, error) {
	before, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	ctx, done := signal.NotifyContext(context.Background(), os.Interrupt)
	defer done()

	var secret []byte
	read := make(chan error, 1)
	go func() {
		var err error
		secret, err = term.ReadPassword(fd)
		read <- err
	}()
	select {
	case err := <-read:
		return string(secret), err
	case <-ctx.Done():
		return "", errors.Join(errors.New("cancelled"), term.Restore(fd, before))
	}
}
