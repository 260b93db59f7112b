package channels

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

const (
	// albumSpan is how far apart the parts of an album may be dated.
	albumSpan = time.Minute
	albumsMax = 100
	straysMax = 500
)

// album is one that was let in.
type album struct {
	Key  string `json:"key"`
	Unix int64  `json:"unix"` // when it was written
}

func (m Inbound) albumKey() string { return m.Chat + " " + m.SenderID + " " + m.Album }

func (m Inbound) sameAlbum(other Inbound) bool {
	return m.Album == other.Album && m.Chat == other.Chat && m.SenderID == other.SenderID
}

// admitAlbum admits, as one message, the parts of first's album that have arrived
// and are not in yet. Only one part has the caption, and it speaks for them all.
func (h *host) admitAlbum(tx *tx, first Inbound, batch []Inbound) {
	var parts []Inbound
	for _, messages := range [][]Inbound{h.strays, batch} {
		for _, m := range messages {
			// A stray has no dedupe key, so it may be offered again.
			if m.sameAlbum(first) && !slices.ContainsFunc(parts, func(had Inbound) bool { return had.ID == m.ID }) {
				parts = append(parts, m)
			}
		}
	}
	h.strays = slices.DeleteFunc(h.strays, first.sameAlbum)

	whole, key := join(parts), first.albumKey()
	begun := slices.ContainsFunc(h.Albums, func(a album) bool { return a.Key == key })
	if begun {
		whole.Addressed, whole.Quote, whole.Quoted = true, "", nil
	}
	if !h.admit(tx, whole) {
		if roleOf(h.settings, h.Paired, first.SenderID) != "" {
			h.strays = append(h.strays, parts...)
		}
		return
	}

	for _, part := range parts {
		h.see(tx, part)
	}
	if !begun {
		h.Albums = append(h.Albums, album{Key: key, Unix: first.Time.Unix()})
	}
}

// join makes one message of an album's parts. A caption that is a command goes first.
func join(parts []Inbound) Inbound {
	whole := parts[0]
	whole.Attachments = nil

	var captions []string
	for _, part := range parts {
		whole.Attachments = append(whole.Attachments, part.Attachments...)
		whole.Addressed = whole.Addressed || part.Addressed
		whole.Unreadable = cmp.Or(whole.Unreadable, part.Unreadable)

		switch {
		case part.Text == "" || slices.Contains(captions, part.Text):
		case IsCommand(part.Text):
			captions = slices.Insert(captions, 0, part.Text)
		default:
			captions = append(captions, part.Text)
		}
	}
	whole.Text = strings.Join(captions, "\n")
	return whole
}

// forgetAlbums lets go of those that are over. It goes by the newest message and not
// by the clock, since any outage may come between two parts.
func (h *host) forgetAlbums(newest time.Time) {
	over := newest.Add(-albumSpan)
	h.Albums = slices.DeleteFunc(h.Albums, func(a album) bool { return a.Unix < over.Unix() })
	h.strays = slices.DeleteFunc(h.strays, func(m Inbound) bool { return m.Time.Before(over) })

	h.Albums = h.Albums[max(0, len(h.Albums)-albumsMax):]
	h.strays = h.strays[max(0, len(h.strays)-straysMax):]
}
