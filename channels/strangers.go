package channels

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/delivery"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
)

const (
	pairingLife = time.Hour
	requestsMax = 3
	pairedMax   = 1000

	codeLength = 8
	// codeAlphabet leaves out the characters that are mistaken for each other.
	codeAlphabet = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"
)

// Why a pairing cannot be changed.
var (
	ErrNoPairing     = errors.New("no such pairing")
	ErrTooManyPaired = fmt.Errorf("this channel already has %d paired senders; revoke one, or list senders under allow_from", pairedMax)
)

// PairingRequest is a stranger who waits to be let in.
type PairingRequest struct {
	Channel string    `json:"channel"`
	Code    string    `json:"code"`
	Sender  string    `json:"sender"`
	Name    string    `json:"name,omitempty"`
	Chat    string    `json:"chat"`
	Expires time.Time `json:"expires"`
}

// Paired is a sender who was let in.
type Paired struct {
	Channel string      `json:"channel"`
	Sender  string      `json:"sender"`
	Name    string      `json:"name,omitempty"`
	Role    config.Role `json:"role"`
	Since   time.Time   `json:"since"`
}

type verdict int

const (
	approve verdict = iota
	deny
	revoke
)

// decision is the operator's word on a request's code, or on a paired sender.
type decision struct {
	verdict verdict
	subject string
	role    config.Role // for approve; empty means the usual one

	paired Paired // set by an approval, for the caller to read once it is committed
}

func unexpired(requests []PairingRequest, now time.Time) []PairingRequest {
	return slices.DeleteFunc(requests, func(r PairingRequest) bool { return !now.Before(r.Expires) })
}

// greetStranger gives a stranger a code, once, and nothing else.
func (h *host) greetStranger(tx *tx, route delivery.Route, message Inbound) {
	h.Requests = unexpired(h.Requests, tx.Now)
	if slices.ContainsFunc(h.Requests, func(r PairingRequest) bool { return r.Sender == message.SenderID }) {
		return
	}
	if len(h.Requests) >= requestsMax {
		tx.Announce(strangerIgnored{sender: message.SenderID})
		return
	}

	request := PairingRequest{
		Channel: h.id, Code: newCode(tx.NewID()), Sender: message.SenderID,
		Name: agent.Clip(message.SenderName, nameBytesMax), Chat: message.Chat, Expires: tx.Now.Add(pairingLife),
	}
	h.Requests = append(h.Requests, request)
	tx.Announce(request)
	h.hosts.deliveries.Queue(&tx.Writes, route, delivery.Remark, fmt.Sprintf(
		"I do not know you yet. Your pairing code is `%s`, and lasts an hour. The gateway's operator can let you in with:\n\n`holdfast pairing approve %[1]s`",
		request.Code))
}

func newCode(seed string) string {
	random := sha256.Sum256([]byte(seed))
	code := make([]byte, codeLength)
	for i := range code {
		code[i] = codeAlphabet[int(random[i])%len(codeAlphabet)]
	}
	return string(code)
}

func (h *host) decide(tx *tx, d *decision) error {
	if d.verdict == revoke {
		i := slices.IndexFunc(h.Paired, func(p Paired) bool { return p.Sender == d.subject })
		if i < 0 {
			return ErrNoPairing
		}
		h.Paired = slices.Delete(h.Paired, i, i+1)
		return nil
	}

	h.Requests = unexpired(h.Requests, tx.Now)
	i := slices.IndexFunc(h.Requests, func(r PairingRequest) bool { return strings.EqualFold(r.Code, d.subject) })
	switch {
	case i < 0:
		return ErrNoPairing
	case d.verdict == approve && len(h.Paired) >= pairedMax:
		return ErrTooManyPaired
	case d.verdict == approve:
		d.paired = h.pair(tx, h.Requests[i], d.role)
	}
	h.Requests = slices.Delete(h.Requests, i, i+1)
	return nil
}

// pair lets a stranger in: as the owner if the channel has never had one, else as a member.
func (h *host) pair(tx *tx, request PairingRequest, role config.Role) Paired {
	switch {
	case role != "":
	case !h.EverPaired && len(h.settings.Owners) == 0:
		role = config.RoleOwner
	default:
		role = config.RoleMember
	}
	paired := Paired{Channel: h.id, Sender: request.Sender, Name: request.Name, Role: role, Since: tx.Now}
	h.Paired, h.EverPaired = append(h.Paired, paired), true
	h.hosts.deliveries.Queue(&tx.Writes, h.route(request.Chat, ""), delivery.Remark, "You are paired. Send your message again, and I will answer.")
	return paired
}
