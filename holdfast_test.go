package holdfast_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/session"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/config"
)

func greeting() holdfast.Option { return holdfast.WithModel(agent.ProviderFunc(greeter)) }

func boot(t *testing.T, cfg config.Config, options ...holdfast.Option) (_ *holdfast.Gateway, stop func()) {
	gateway, err := holdfast.New(cfg, append(options, holdfast.WithoutListener())...)
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- gateway.Run(ctx) }()
	return gateway, func() {
		cancel()
		require.NoError(t, <-stopped)
	}
}

func ask(t *testing.T, gateway *holdfast.Gateway, m holdfast.Message) holdfast.Result {
	turn, err := gateway.Submit(t.Context(), m)
	require.NoError(t, err)
	result, err := turn.Wait(t.Context())
	require.NoError(t, err)
	return result
}

func TestATurnThatAStopCutsShortIsFoundAgainByItsKey(t *testing.T) {
	var calls atomic.Int32
	asked := make(chan struct{})
	model := holdfast.WithModel(agent.ProviderFunc(func(ctx context.Context, req *agent.Request, stream func(string)) (agent.Response, error) {
		if calls.Add(1) > 1 {
			return greeter(ctx, req, stream)
		}
		close(asked)
		<-ctx.Done()
		return agent.Response{}, ctx.Err()
	}))
	cfg := config.Config{StateDir: t.TempDir(), Log: config.Log{Level: "error"}, Recovery: config.Recovery{Drain: time.Millisecond}}
	message := holdfast.Message{Session: "s", Text: "Hi", Key: "k"}

	gateway, stop := boot(t, cfg, model)
	turn, err := gateway.Submit(t.Context(), message)
	require.NoError(t, err)
	<-asked
	stop()
	_, err = turn.Wait(t.Context())
	require.Error(t, err)
	_, err = gateway.Submit(t.Context(), holdfast.Message{Session: "s", Text: "late"})
	require.ErrorIs(t, err, actors.ErrStopped)

	gateway, stop = boot(t, cfg, model)
	defer stop()
	result := ask(t, gateway, message)
	require.Equal(t, []string{turn.ID, "Hello!"}, []string{result.Turn, result.Text})
	require.EqualValues(t, 2, calls.Load())

	message.Text = "Something else"
	_, err = gateway.Submit(t.Context(), message)
	require.ErrorIs(t, err, session.ErrKeyReused)
}

func TestABadMessageIsRefusedWithItsCause(t *testing.T) {
	gateway, stop := start(greeting())
	defer stop()
	for cause, message := range map[string]holdfast.Message{
		"blank":          {Session: "s", Text: " "},
		"invalid":        {Session: "main:telegram:42", Text: "Hi"},
		"no such agent":  {Session: "other:api:s", Text: "Hi"},
		"needs a sender": {Session: "s", Text: "Hi", Role: config.RoleGuest},
		"no role":        {Session: "s", Text: "Hi", Sender: "ann", Role: "admin"},
	} {
		_, err := gateway.Submit(t.Context(), message)
		require.ErrorContains(t, err, cause)
	}
}

func TestASubscriptionEndsWithItsGateway(t *testing.T) {
	gateway, stop := start(greeting())
	ask(t, gateway, holdfast.Message{Session: "s", Text: "Hi"})
	var last error
	for event, err := range gateway.Subscribe(t.Context(), "s", 1) {
		if last = err; err == nil {
			require.EqualValues(t, 2, event.Entry.Seq)
			stop()
		}
	}
	require.Error(t, last)
}

func TestGatewaysShareTheirProgramsActorSystemRegistryAndServer(t *testing.T) {
	system, registry := actor.NewActorSystem(), prometheus.NewRegistry()
	defer system.Shutdown()
	echo := system.Root.Spawn(actor.PropsFromFunc(func(ctx actor.Context) {
		if text, ok := ctx.Message().(string); ok {
			ctx.Respond(text)
		}
	}))
	shared := func(name string) (*holdfast.Gateway, func()) {
		return start(greeting(), holdfast.WithActorSystem(system), holdfast.WithMetrics(prometheus.WrapRegistererWith(prometheus.Labels{"gateway": name}, registry)))
	}
	series := func() int {
		families, err := registry.Gather()
		require.NoError(t, err)
		for _, family := range families {
			if family.GetName() == "holdfast_ready" {
				return len(family.GetMetric())
			}
		}
		return 0
	}
	first, stopFirst := shared("first")
	second, stopSecond := shared("second")
	ask(t, first, holdfast.Message{Session: "s", Text: "Hi"})
	require.Equal(t, 2, series())

	stopFirst()
	require.Equal(t, "Hello!", ask(t, second, holdfast.Message{Session: "s", Text: "Hi"}).Text)
	answer := httptest.NewRecorder()
	second.Handler().ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/readyz", nil))
	require.Equal(t, http.StatusOK, answer.Code)

	stopSecond()
	require.Zero(t, series())
	echoed, err := system.Root.RequestFuture(echo, "still here", time.Minute).Result()
	require.NoError(t, err)
	require.Equal(t, "still here", echoed)
}

func TestATypedToolGetsOnlyArgumentsThatFit(t *testing.T) {
	type arguments struct {
		City string `json:"city" jsonschema:"城市"`
		Days int    `json:"days,omitempty"`
	}
	tool := holdfast.NewTool("weather", "", agent.Safe, func(_ context.Context, _ agent.Scope, a arguments) (string, error) { return a.City, nil })
	require.JSONEq(t, `{"type":"object","properties":{"city":{"type":"string","description":"城市"},"days":{"type":"integer"}},
		"required":["city"],"additionalProperties":false}`, string(tool.Parameters))

	for given, cause := range map[string]string{`{}`: "city", `{"city":1}`: "string", `{"city":"x","when":1}`: "when", `null`: "object"} {
		_, err := tool.Run(t.Context(), agent.Scope{}, json.RawMessage(given))
		require.ErrorContains(t, err, cause)
	}
	result, err := tool.Run(t.Context(), agent.Scope{}, json.RawMessage(`{"city":"北京"}`))
	require.NoError(t, err)
	require.Equal(t, "北京", result)
}

func TestAToolThatProvidersWouldRefuseStopsTheStart(t *testing.T) {
	for name, cause := range map[string]string{"天气": "ASCII", "cron": "two tools"} {
		_, err := holdfast.New(config.Config{StateDir: t.TempDir()}, greeting(), holdfast.WithTools(agent.Tool{ToolSpec: agent.ToolSpec{Name: name}}))
		require.ErrorContains(t, err, cause)
	}
}
