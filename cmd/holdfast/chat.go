package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/api/client"
)

func (a *app) chatCommand() *cobra.Command {
	var key, agentID string
	cmd := &cobra.Command{
		Use:   "chat [MESSAGE]",
		Short: "Talk to an agent",
		Long: `Talk to an agent. If the gateway restarts, the chat waits and carries on.

With a MESSAGE, or else with one piped in, it runs that turn and exits: with 0 if
the turn was answered. On a terminal, /help lists the commands, Ctrl-C stops a
turn, and Ctrl-C at the prompt leaves.`,
		Example: `  holdfast chat
  holdfast chat --session notes "What did we decide?"
  holdfast chat --json < question.txt`,
	}
	cmd.RunE = a.online(func(ctx context.Context, gateway *client.Client, args []string) error {
		c, err := openChat(ctx, gateway, key, strings.ToLower(agentID))
		if err != nil {
			return err
		}

		switch {
		case len(args) > 0:
			return a.chatOnce(ctx, c, strings.Join(args, " "))
		case !term.IsTerminal(int(os.Stdin.Fd())):
			text, err := readMessage(os.Stdin)
			if err != nil {
				return err
			}
			return a.chatOnce(ctx, c, text)
		case a.json || !term.IsTerminal(int(os.Stdout.Fd())):
			return misuse(cmd, "with --json or with the output redirected, give a MESSAGE or pipe one in")
		}
		return chatOnTerminal(ctx, c)
	})
	cmd.Flags().StringVar(&key, "session", "cli", "a `KEY` of your choice, or a full name from \"holdfast sessions\"")
	cmd.Flags().StringVar(&agentID, "agent", "", "the `ID` of the agent that answers (default main, or else the first by name)")
	return a.withJSON(cmd)
}

// openChat finds the session. It does not retry, so that no gateway means a quick error.
func openChat(ctx context.Context, gateway *client.Client, key, agentID string) (*chat, error) {
	name, err := chatName(ctx, gateway, key, agentID)
	if err != nil {
		return nil, err
	}
	summary, err := gateway.Session(ctx, name)
	if client.NotFound(err) && (!strings.Contains(key, ":") || name.Channel() == session.ChannelAPI) {
		summary, err = session.Summary{Name: name}, nil // The first message creates it.
	}
	if err != nil {
		return nil, err
	}
	earlier, err := waitingApproval(ctx, gateway, summary)
	return &chat{gateway: gateway, start: summary, earlier: earlier, open: map[string]turnKind{}, joined: map[string]turnKind{}}, err
}

func chatName(ctx context.Context, gateway *client.Client, key, agentID string) (session.Name, error) {
	status, err := gateway.Status(ctx)
	switch confined := client.Forbidden(err); { // A member's key is told of no agents, so the gateway checks the name.
	case confined && agentID == "":
		return session.Name(key), nil
	case confined:
		status.Agents = []api.AgentStatus{{ID: agentID}}
	case err != nil:
		return "", err
	}

	name, err := session.ParseName(key, cmp.Or(agentID, status.DefaultAgent))
	if err != nil {
		return "", fmt.Errorf("--session: %w", err)
	}
	if agentID != "" && agentID != name.Agent() {
		return "", fmt.Errorf("session %s is not one of agent %s; leave out --agent", name, agentID)
	}
	_, err = agentNamed(status.Agents, name.Agent())
	return name, err
}

func agentNamed(agents []api.AgentStatus, id string) (api.AgentStatus, error) {
	var ids []string
	for _, known := range agents {
		if ids = append(ids, known.ID); known.ID == id {
			return known, nil
		}
	}
	return api.AgentStatus{}, fmt.Errorf("there is no agent %q; use one of: %s", id, strings.Join(ids, ", "))
}

func readMessage(r io.Reader) (string, error) {
	text, err := readText(r, "the message")
	return strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), err
}

// chatOnce runs one turn.
func (a *app) chatOnce(ctx context.Context, c *chat, text string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return errors.New("the message is empty; give one as an argument, or pipe it in")
	case !utf8.ValidString(text):
		return errors.New("the message is not UTF-8 text; convert it first, for example with iconv")
	}

	c.view = &chatView{out: os.Stdout, aside: os.Stderr}
	if a.json {
		c.view.out = io.Discard
	}
	if term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd())) {
		c.keyboard = os.Stdin
	}
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)

	turn, err := c.once(ctx, text, interrupts)
	if err != nil {
		return err
	}
	if err := errors.Join(c.view.err, a.print(turn, func(io.Writer) {})); err != nil {
		return err
	}
	if turn.Status != agent.TurnAnswered {
		return errShown
	}
	return nil
}

func chatOnTerminal(ctx context.Context, c *chat) error {
	// The terminal must be put back however the chat ends.
	ctx, done := untilSignal(ctx)
	defer done()
	screen, err := openConsole()
	if err != nil {
		return fmt.Errorf("set up the terminal: %w", err)
	}
	defer screen.close()

	c.view = &chatView{out: screen.writer(os.Stdout), aside: screen.writer(os.Stderr)}
	return c.converse(ctx, screen, readKeys(os.Stdin))
}
