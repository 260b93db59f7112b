// Package channels connects chat platforms to sessions.
//
// An [Adapter] speaks one platform's protocol and decides nothing else. Its host,
// a persistent actor, does the rest once for all platforms: deduplication, the
// cursor, allowlists, pairing, mention gating and pacing.
package channels

import (
	"context"
	"net/http"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
)

// Factory makes the adapter for one account. It does no I/O. A reload calls it again
// if any of the account's settings has changed but its agent, routes, role and pace.
type Factory func(account config.Channel, log logrus.FieldLogger) (Adapter, error)

// Adapter is one account on a chat platform. Its methods are called concurrently.
type Adapter interface {
	// Listen hands what arrives to inbox until ctx ends. It confirms a message to
	// the platform only after Accept has returned nil for it. It rides out the
	// platform's failures itself; if it returns early it is started again.
	Listen(ctx context.Context, inbox Inbox) error

	// Split renders Markdown as the messages that the platform accepts. It does
	// no I/O, and returns no parts if there is nothing to show.
	Split(markdown string) []delivery.Part

	// Send makes one request, with no retry of its own.
	Send(ctx context.Context, out delivery.Outbound) delivery.Outcome

	// Typing shows for a few seconds that an answer is on its way.
	Typing(ctx context.Context, route delivery.Route) delivery.Outcome

	// Rates returns the platform's limits on sending to a chat.
	Rates(chat string) Rates
}

// Settler is an [Adapter] whose platform can be asked about a send, or drops a
// repeat that has the same key.
type Settler interface {
	// Settle answers Sent if the part is now in the chat, once, and Transient if
	// it is surely not.
	Settle(ctx context.Context, out delivery.Outbound) delivery.Outcome
}

// Fetcher is an [Adapter] that passes on attachments.
type Fetcher interface {
	// Fetch makes one try to download an attachment, and reads no more than
	// [agent.AttachmentBytesMax] of it. Its errors are [FetchError]s.
	Fetch(ctx context.Context, attachment agent.Attachment) ([]byte, error)
}

// FileSender is an [Adapter] that can send files. A part with a file never goes to Send.
type FileSender interface {
	// SendFile is Send for out.Part.File, whose bytes are out.Data.
	SendFile(ctx context.Context, out delivery.Outbound) delivery.Outcome
}

// Previewer is an [Adapter] whose platform can show an answer as it is written.
type Previewer interface {
	// Preview makes at most one request, and leaves no message behind. It answers
	// Permanent if the chat shows no drafts, and Wait only if messages must wait too.
	Preview(ctx context.Context, draft delivery.Draft) delivery.Outcome
}

// Prober is an [Adapter] that `holdfast doctor` can test.
type Prober interface {
	// Probe asks the platform who the account is. It takes no message, and disturbs
	// no Listen. Its error names cause and remedy, and no secret.
	Probe(ctx context.Context) error
}

// Receiver is an [Adapter] that its platform calls. It is served at /hooks/CHANNEL with no
// bearer token, so it must check who is calling.
type Receiver interface {
	http.Handler
}

// Rates are the least average gaps between two messages.
type Rates struct {
	Chat    time.Duration
	Account time.Duration
}

// Inbox is the host, as an adapter sees it.
type Inbox interface {
	// Cursor returns that of the last batch accepted before Listen began, or "".
	Cursor() string

	// Accept returns nil once the batch is on disk: its messages, their dedupe
	// keys and its cursor together. After an error, offer the messages again.
	Accept(ctx context.Context, batch Batch) error

	// Report says how the connection stands. Call it after every exchange with
	// the platform; repeats are cheap.
	Report(health Health)
}

// BatchMessagesMax is how many messages one [Batch] may hold.
const BatchMessagesMax = 500

// Batch is what one poll or event brought.
type Batch struct {
	Cursor   string // where to go on from; opaque to the host
	Moves    []Move // applied before Messages
	Messages []Inbound
}

// Move says that a chat has a new id.
type Move struct{ From, To string }

// Inbound is a message from a person.
type Inbound struct {
	// ID is the same whenever the platform offers this message, and differs for
	// every other message that the account ever gets.
	ID   string
	Time time.Time // when it was written

	Chat   string
	Thread string // empty outside a thread or topic
	Group  bool   // more people than the sender can read the chat
	// Addressed says that the message mentions the bot, replies to it, or is a
	// command that names no other bot.
	Addressed bool

	SenderID   string
	SenderName string

	// Text is the message or its caption. A command is plain "/name args", with
	// no bot name in it.
	Text string
	// Quote is the text of the message that this one replies to.
	Quote string
	// Attachments are the files that came with it, and Quoted those of the message
	// that it replies to. An adapter that gives any is a [Fetcher], and passes those of
	// a forwarded message through [Secondhand].
	Attachments, Quoted []agent.Attachment
	// Album is the same for messages that were sent together, and otherwise empty.
	Album string
	// Unreadable names content that the adapter cannot pass on, such as "poll".
	Unreadable string
}

// Health is how an account's connection stands.
type Health struct {
	State  State  `json:"state"`
	Detail string `json:"detail,omitempty"` // cause and cure, with no secret in it
}

// State is the short form of [Health].
type State string

// The states of an account. Replies go out while it is up or degraded, and
// otherwise wait at no cost.
const (
	Connecting State = "connecting"
	Up         State = "up"
	Degraded   State = "degraded" // it can send but not receive
	Down       State = "down"
	Stopped    State = "stopped" // by the operator; only the host reports it
	Held       State = "held"    // by the crash-loop breaker; only the host reports it
)
