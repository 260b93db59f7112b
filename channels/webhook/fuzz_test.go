package webhook

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func FuzzBody(f *testing.F) {
	f.Add("\uFEFF" + `{"Sender":"ann","text":"/new 你好","chat":"c","thread":"t","group":true,"name":"Ann","quote":"q"}`)
	f.Add(`{"sender":"ann","files":[{"name":"a","media_type":"IMAGE/png","data":"aGk=\n"},{"data":""}]}`)
	f.Add(`{"sender":"a\u0000","` + strings.Repeat("x", 300) + `":1}`)

	f.Fuzz(func(t *testing.T, body string) {
		m, err := parse([]byte(body))
		if err != nil {
			require.Less(t, len(err.Error()), 8*fieldBytesMax, "a refusal does not repeat the body")
			require.True(t, utf8.ValidString(err.Error()))
			return
		}

		// What is answered 202 must be what the host stores, and neither drops as empty nor for its ids.
		in := m.inbound("id", time.Now())
		require.True(t, in.Chat != "" && in.SenderID != "")
		require.True(t, strings.TrimSpace(in.Text) != "" || len(m.Files) > 0)
		require.LessOrEqual(t, len(m.Files), filesMax)
		for _, id := range []string{in.Chat, in.Thread, in.SenderID} {
			require.LessOrEqual(t, len(id), idBytesMax)
			require.NotContains(t, id, "\x00")
		}
	})
}
