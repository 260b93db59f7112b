package outside

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/coder/acp-go-sdk"
)

// What one run may print.
const (
	lineBytesMax   = 8 << 20
	outputBytesMax = 256 << 20
	// strayLinesMax allows for agents that print a banner or a warning among their messages.
	strayLinesMax = 200
	requestsMax   = 10_000
)

// envelope is a JSON-RPC message, as far as it must be read to know whose it is.
type envelope struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params"`
}

// sift reads the agent's stdout to its end. Updates are taken here, one at a time, so that
// a fast agent waits: the connection would queue them, and hang up when it fell behind.
func (r *run) sift(stdout io.Reader, conn io.Writer) error {
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, lineBytesMax)
	var size, strays, requests int

	for lines.Scan() {
		var message envelope
		var err error
		line := bytes.TrimSpace(lines.Bytes())
		switch size += len(lines.Bytes()) + 1; {
		case size > outputBytesMax:
			return fmt.Errorf("it printed more than %d MiB, the limit for one run", outputBytesMax>>20)
		case len(line) == 0:
		case json.Unmarshal(line, &message) != nil || message.Version == "":
			_, _ = fmt.Fprintf(&r.noise, "%s\n", line)
			if strays++; strays > strayLinesMax {
				return fmt.Errorf("what it prints is not the protocol; the operator can check that acp.%s.command starts it in its ACP mode", r.task.ID)
			}
		case message.ID != nil:
			if requests++; requests > requestsMax {
				return fmt.Errorf("it made more than %d requests, the limit for one run", requestsMax)
			}
			_, err = fmt.Fprintf(conn, "%s\n", line)
		case message.Method == acp.ClientMethodSessionUpdate:
			var notification acp.SessionNotification
			if json.Unmarshal(message.Params, &notification) == nil { // A newer agent may have more kinds.
				err = r.watch.update(r.life, notification.Update)
			}
		}
		if err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("it printed a line of more than %d MiB, the limit for one message", lineBytesMax>>20)
	}
	return nil
}
