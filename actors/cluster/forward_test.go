package cluster

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors"
)

func TestAForwardedRequestStreamsBothWaysUntilItsTargetGoes(t *testing.T) {
	s := newSite(t)
	a, b := s.node("a").run(), s.node("b")
	b.host.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, r.Host, r.URL.RawQuery, r.Header.Get("Authorization"), r.Header.Get("X-Forwarded-For"), r.RemoteAddr)
		for lines := bufio.NewScanner(r.Body); http.NewResponseController(w).Flush() == nil && lines.Scan(); {
			fmt.Fprintln(w, lines.Text())
		}
		<-r.Context().Done()
	})
	awaitLinked(t, a, b.run())
	door := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.RemoteAddr = "192.0.2.1:5"
		if err := a.Forward(w, r, b.Self()); err != nil {
			t.Error(err)
		}
	}))
	defer door.Close()

	body, upload := io.Pipe()
	request, err := http.NewRequestWithContext(t.Context(), "POST", door.URL+"/echo?a=1;b", body)
	require.NoError(t, err)
	request.Host = "chat.example"
	request.Header = http.Header{"Authorization": {"Bearer t"}, "X-Forwarded-For": {"192.0.2.2"}, clientHeader: {"made up"}}
	response, err := door.Client().Do(request)
	require.NoError(t, err)
	defer response.Body.Close()

	require.True(t, response.Close, "a connection whose request may stay unread is not used again")

	lines := bufio.NewScanner(response.Body)
	require.True(t, lines.Scan())
	require.Equal(t, "chat.example a=1;b Bearer t 192.0.2.2 192.0.2.1:5", lines.Text())
	for _, line := range []string{"one", "二"} {
		fmt.Fprintln(upload, line)
		require.True(t, lines.Scan())
		require.Equal(t, line, lines.Text())
	}
	require.NoError(t, upload.Close())

	// Its server goes on, so only the lease can end the response.
	require.NoError(t, b.view.Load().life.lease.End(t.Context()))
	require.False(t, lines.Scan())
	require.ErrorIs(t, lines.Err(), io.ErrUnexpectedEOF)
}

func TestARequestThatHasNotLeftCanBeTriedAgain(t *testing.T) {
	s := newSite(t)
	var relays []*relay
	a, b, c := s.node("a").run(), s.node("b", s.relayed(&relays)).run(), s.node("c")
	c.host.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
	c.host.HandleFunc("/fail", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	awaitLinked(t, a, b, c.run())
	require.NoError(t, relays[1].Close())

	body, upload := io.Pipe()
	go func() {
		_, err := io.WriteString(upload, "whole")
		upload.CloseWithError(err)
	}()
	w, request := httptest.NewRecorder(), httptest.NewRequest("POST", "/echo", body)
	require.ErrorIs(t, a.Forward(w, request, 0), actors.ErrMoved)
	require.ErrorIs(t, a.Forward(w, request, b.Self()), actors.ErrMoved)
	require.ErrorIs(t, a.Forward(w, httptest.NewRequest("POST", "/fail", strings.NewReader("x")), c.Self()), actors.ErrUnanswered)
	require.Equal(t, httptest.NewRecorder(), w, "nothing was written")

	require.NoError(t, a.Forward(w, request, c.Self()))
	require.Equal(t, "whole", w.Body.String())
}
