package platform

import (
	"bytes"
	"encoding/json"
	"io"
	"mime/multipart"
)

// Body is what a request sends.
type Body struct {
	MediaType string
	Bytes     int64
	Open      func() io.Reader
}

// Bytes returns a body that is in memory.
func Bytes(mediaType string, data []byte) *Body {
	return &Body{MediaType: mediaType, Bytes: int64(len(data)), Open: func() io.Reader { return bytes.NewReader(data) }}
}

// JSON returns a body that holds plain data.
func JSON[T any](value T) *Body {
	data, err := json.Marshal(value)
	if err != nil {
		panic("platform: " + err.Error())
	}
	return Bytes("application/json", data)
}

// Form returns a multipart body that ends in a file, without copying that. Begin writes any
// fields, to a writer that cannot fail, and then creates the file's part.
func Form(begin func(*multipart.Writer), file *Body) *Body {
	var frame bytes.Buffer
	form := multipart.NewWriter(&frame)
	begin(form)
	split := frame.Len()
	_ = form.Close()

	head, tail := frame.Bytes()[:split], frame.Bytes()[split:]
	return &Body{
		MediaType: form.FormDataContentType(),
		Bytes:     int64(frame.Len()) + file.Bytes,
		Open:      func() io.Reader { return io.MultiReader(bytes.NewReader(head), file.Open(), bytes.NewReader(tail)) },
	}
}
