package api

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/holdfast-gateway/holdfast/agent"
)

// content is a request message's parts, less the empty ones.
type content []contentPart

type contentPart struct {
	agent.Part
	image []byte // the bytes of Part.Image, until they are stored
}

// UnmarshalJSON takes a string, a list of parts, or null.
func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		var text string
		err := json.Unmarshal(data, &text)
		c.addText(text)
		return err
	}

	var parts []struct {
		Type     string `json:"type"`
		Text     string `json:"text"`
		Refusal  string `json:"refusal"`
		ImageURL struct {
			URL string `json:"url"`
		} `json:"image_url"`
	}
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	for _, part := range parts {
		switch part.Type {
		case "text", "refusal":
			c.addText(cmp.Or(part.Text, part.Refusal))
		case "image_url":
			image, err := parseImage(part.ImageURL.URL)
			if err != nil {
				return err
			}
			*c = append(*c, image)
		default:
			return invalid("messages", "a content part of type %q cannot be read; send text or image_url", agent.Clip(part.Type, 40))
		}
	}
	return nil
}

func (c *content) addText(text string) {
	if strings.TrimSpace(text) != "" {
		*c = append(*c, contentPart{Part: agent.Part{Text: text}})
	}
}

func (c content) images() (count int) {
	for _, part := range c {
		if part.Image != nil {
			count++
		}
	}
	return count
}

// parseImage takes a data URL apart. Any other address goes to the provider as it
// is: the gateway fetches nothing.
func parseImage(url string) (contentPart, error) {
	if strings.HasPrefix(url, "https://") || strings.HasPrefix(url, "http://") {
		return contentPart{Part: agent.Part{Image: &agent.Image{URL: url}}}, nil
	}
	head, encoded, _ := strings.Cut(url, ";base64,")
	data, err := base64.StdEncoding.DecodeString(encoded)
	if !strings.HasPrefix(head, "data:image/") || len(head) > 100 || err != nil || len(data) == 0 {
		return contentPart{}, invalid("messages", "image_url.url must be an http(s) address, or data:image/TYPE;base64, followed by valid base64")
	}
	return contentPart{Part: agent.Part{Image: &agent.Image{MediaType: strings.TrimPrefix(head, "data:")}}, image: data}, nil
}
