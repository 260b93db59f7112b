package plainjson_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/internal/plainjson"
)

type sample struct {
	Text  string          `json:"text"`
	Wait  time.Duration   `json:"wait"`
	At    time.Time       `json:"at"`
	Bytes []byte          `json:"bytes"`
	Sum   [2]byte         `json:"sum"`
	Raw   json.RawMessage `json:"raw"`
	Next  *sample         `json:"next"`
}

func TestDecodeAgreesWithTheStandardLibrary(t *testing.T) {
	for _, text := range []string{
		`{"text":"你好\u003c","wait":5,"at":"2027-01-04T08:00:00.5Z","bytes":"AQI=","sum":[1,2],"next":{"raw":null}}`,
		`{"raw":{"twice":1,"twice":2,"half":"\ud800"}}`,
		"{\"TEXT\":\"\xff\",\"unknown\":[]}",
	} {
		var want, got sample
		require.NoError(t, json.Unmarshal([]byte(text), &want))
		require.NoError(t, plainjson.Decode([]byte(text), &got))
		assert.Equal(t, want, got, text)
	}
}

func TestDecodeRefusesWhatIsNotOneValueOfTheType(t *testing.T) {
	for _, text := range []string{``, `{"text":"cut`, `{} {}`, `{"text":1}`, `<html>`} {
		assert.Error(t, plainjson.Decode([]byte(text), new(sample)), text)
	}
}
