package main

import (
	"bufio"
	"io"
	"strings"
	"unicode"
)

// keyPress is text that was typed or pasted, or else a control key.
type keyPress struct {
	text    string
	control rune
}

// The control keys, by their codes. Arrows and the like become the Emacs keys that do the same.
const (
	keyHome      = 'A' - '@'
	keyLeft      = 'B' - '@'
	keyCtrlC     = 'C' - '@'
	keyCtrlD     = 'D' - '@'
	keyEnd       = 'E' - '@'
	keyRight     = 'F' - '@'
	keyBackspace = 'H' - '@'
	keyEraseRest = 'K' - '@'
	keyEnter     = 'M' - '@'
	keyDown      = 'N' - '@'
	keyUp        = 'P' - '@'
	keyEraseAll  = 'U' - '@'
	keyEraseWord = 'W' - '@'
	keyEscape    = '[' - '@'
	keyDelete    = -1
)

// readKeys passes on the keys from a terminal in raw mode, until it closes.
func readKeys(terminal io.Reader) <-chan keyPress {
	keys := make(chan keyPress)
	go func() {
		defer close(keys)
		for r := bufio.NewReader(terminal); ; {
			key, err := readKey(r)
			if err != nil {
				return
			}
			keys <- key
		}
	}()
	return keys
}

func readKey(r *bufio.Reader) (keyPress, error) {
	c, _, err := r.ReadRune()
	switch {
	case err != nil:
		return keyPress{}, err
	case c == keyEscape && r.Buffered() > 0: // A sequence arrives at once, and the Esc key alone.
		return readEscape(r)
	case c == '\n':
		return keyPress{control: keyEnter}, nil
	case c == '\x7f':
		return keyPress{control: keyBackspace}, nil
	case unicode.IsControl(c) && c != '\t':
		return keyPress{control: c}, nil
	}
	return keyPress{text: string(c)}, nil
}

func readEscape(r *bufio.Reader) (keyPress, error) {
	switch c, _, err := r.ReadRune(); {
	case c == keyEnter: // with Alt
		return keyPress{text: "\n"}, nil
	case c != '[' && c != 'O':
		return keyPress{}, err
	}

	var sequence []byte
	for len(sequence) == 0 || sequence[len(sequence)-1] < '@' {
		c, err := r.ReadByte()
		if err != nil {
			return keyPress{}, err
		}
		sequence = append(sequence, c)
	}
	if string(sequence) == "200~" {
		return readPaste(r)
	}
	controls := map[string]rune{
		"A": keyUp, "B": keyDown, "C": keyRight, "D": keyLeft, "3~": keyDelete,
		"H": keyHome, "1~": keyHome, "7~": keyHome, "F": keyEnd, "4~": keyEnd, "8~": keyEnd,
	}
	return keyPress{control: controls[string(sequence)]}, nil
}

// readPaste returns what the terminal has bracketed as one paste, line breaks and all.
func readPaste(r *bufio.Reader) (keyPress, error) {
	var pasted strings.Builder
	for {
		piece, err := r.ReadString('~')
		if err != nil {
			return keyPress{}, err
		}
		pasted.WriteString(piece)
		if text, ended := strings.CutSuffix(pasted.String(), "\x1b[201~"); ended {
			return keyPress{text: plain(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))}, nil
		}
	}
}
