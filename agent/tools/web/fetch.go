package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/runes"
)

const (
	fetchTimeMax = time.Minute

	complaintBytesMax = 1 << 10 // of an error page
	noteBytesMax      = 100
)

type fetcher struct {
	downloader downloader
	reader     reader
}

type fetchArgs struct {
	URL    string `json:"url"`
	Offset int    `json:"offset"`
}

func (f fetcher) fetch(ctx context.Context, scope agent.Scope, args fetchArgs) (string, error) {
	if args.Offset < 0 {
		return "", errors.New("offset cannot be negative")
	}
	address, err := resolve(&url.URL{}, strings.TrimSpace(args.URL))
	if err != nil {
		return "", err
	}

	limited, cancel := context.WithTimeout(ctx, fetchTimeMax)
	defer cancel()

	out, err := f.visit(limited, scope, address, args.Offset)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return "", fmt.Errorf("the page took more than %.0f seconds; try later, or another source", fetchTimeMax.Seconds())
	}
	return out, err
}

func (f fetcher) visit(ctx context.Context, scope agent.Scope, address *url.URL, offset int) (string, error) {
	response, address, err := f.downloader.get(ctx, address, scope.Role == config.RoleOwner)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()

	if response.StatusCode/100 != 2 {
		return f.complaint(ctx, response, address, scope.Room),
			fmt.Errorf("%s answered %d %s", address.Host, response.StatusCode, http.StatusText(response.StatusCode))
	}
	doc, err := f.reader.read(ctx, response, address, scope.Show)
	if err != nil {
		return "", err
	}
	return doc.page(offset, scope.Room)
}

// complaint returns the start of an error page, which often gives the reason, if it can be read.
func (f fetcher) complaint(ctx context.Context, response *http.Response, address *url.URL, room int) string {
	doc, err := f.reader.read(ctx, response, address, nil)
	if err != nil || doc.text == "" || room < 2*complaintBytesMax {
		return ""
	}
	return outside + line(doc.text, complaintBytesMax)
}

// document is the whole of what was fetched, as valid UTF-8.
type document struct {
	address *url.URL
	title   string
	text    string
	remark  string // from the tool, about the text
}

// page returns the text from offset on, in at most room bytes.
func (d document) page(offset, room int) (string, error) {
	if offset > 0 && offset >= len(d.text) {
		return "", fmt.Errorf("offset %d is past the end: the text has %d bytes", offset, len(d.text))
	}
	offset = runes.Start(d.text, offset)

	head := d.heading(room)
	if len(head)+len(d.text)-offset <= room {
		return head + d.text[offset:], nil
	}
	fits := room - len(head) - noteBytesMax
	if fits < utf8.UTFMax {
		return "", errors.New("there is no room left for the page; fetch it again in a call on its own")
	}

	end := runes.Start(d.text, offset+fits)
	if lineEnd := strings.LastIndexByte(d.text[offset:end], '\n'); lineEnd > fits*3/4 {
		end = offset + lineEnd + 1
	}
	return fmt.Sprintf("%s%s\n[the text has %d bytes; continue with offset=%d]", head, d.text[offset:end], len(d.text), end), nil
}

func (d document) heading(room int) string {
	var head string
	if d.remark != "" {
		head = "[" + d.remark + "]\n"
	}
	head += outside + "URL: " + line(d.address.String(), room/4) + "\n"
	if d.title != "" {
		head += "Title: " + line(d.title, min(room/8, titleBytesMax)) + "\n"
	}
	return head + "\n"
}
