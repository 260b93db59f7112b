package api

import (
	"bytes"
	"io"
	"net/http"
	"unicode/utf8"
)

// BodyBytesMax is the largest request body.
const BodyBytesMax = 20_000_000

// How many values a JSON body may hold. Each takes up to a hundred bytes once it is decoded, however short it was.
const (
	nativeValuesMax     = 1000
	completionValuesMax = 10 * messagesMax
)

// checkValues refuses JSON that has more than so many members and elements, before any is decoded.
func checkValues(body []byte, limit int) *problem {
	if len(body) <= limit {
		return nil
	}
	count := 0
	for i := 0; i < len(body) && count <= limit; i++ {
		switch body[i] {
		case ',', '[', '{':
			count++
		case '"':
			for i++; i < len(body) && body[i] != '"'; i++ {
				if body[i] == '\\' {
					i++
				}
			}
		}
	}
	if count > limit {
		return invalid("", "the request's body has more than %d values; send less at a time", limit)
	}
	return nil
}

func cutShort(err error) *problem {
	return invalid("", "the request's body did not arrive whole: %v", err)
}

// readBody returns a request's body as UTF-8, less any byte-order mark.
func readBody(r *http.Request) ([]byte, *problem) {
	if r.ContentLength == 0 {
		return nil, nil
	}
	var body bytes.Buffer
	var err error
	if r.ContentLength <= BodyBytesMax {
		body.Grow(int(max(r.ContentLength, 0)) + bytes.MinRead)
		_, err = body.ReadFrom(io.LimitReader(r.Body, BodyBytesMax+1))
	}

	switch {
	case r.ContentLength > BodyBytesMax || body.Len() > BodyBytesMax:
		// A client that is still uploading when the connection closes never sees why.
		if r.Header.Get("Expect") == "" || body.Len() > 0 {
			_, _ = io.CopyN(io.Discard, r.Body, 4*BodyBytesMax)
		}
		return nil, tooLarge()
	case err != nil:
		return nil, cutShort(err)
	case !utf8.Valid(body.Bytes()):
		// A JSON decoder would turn different texts, and different people's ids, into the same one.
		return nil, invalid("", "the request's body is not UTF-8; it may be in GBK, Latin-1 or UTF-16, so encode it as UTF-8")
	}
	return bytes.TrimPrefix(body.Bytes(), []byte("\uFEFF")), nil
}
