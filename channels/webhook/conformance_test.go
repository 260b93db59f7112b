package webhook

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/channels/channeltest"
)

var subject = channeltest.Subject{Factory: New, Start: startPeer, Guarantee: channeltest.ExactlyOnce}

func TestConformance(t *testing.T) { channeltest.Run(t, subject) }

// BenchmarkReceive is the adapter's own cost for a request with a file, without the disk.
func BenchmarkReceive(b *testing.B) {
	for _, bytes := range []int{100, 1_000_000, 10_000_000} {
		b.Run(fmt.Sprint(bytes), func(b *testing.B) {
			r := listening(b)
			body := `{"sender":"ann","files":[{"data":"` + base64.StdEncoding.EncodeToString(make([]byte, bytes)) + `"}]}`
			header := signed("1", body).Header
			b.ReportAllocs()
			b.SetBytes(int64(len(body)))
			for b.Loop() {
				require.Equal(b, http.StatusAccepted, r.serve(request(header, body)).Code)
			}
		})
	}
}
