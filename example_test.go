package holdfast_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/agent/hooks"
	"github.com/holdfast-gateway/holdfast/agent/models/responses"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/tenants"
)

// start runs a gateway on state of its own, until stop is called.
func start(options ...holdfast.Option) (_ *holdfast.Gateway, stop func()) {
	dir, err := os.MkdirTemp("", "holdfast")
	if err != nil {
		log.Fatal(err)
	}
	cfg := config.Config{StateDir: dir, Log: config.Log{Level: "error"}}
	gateway, err := holdfast.New(cfg, append(options, holdfast.WithoutListener())...)
	if err != nil {
		log.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- gateway.Run(ctx) }()
	return gateway, func() {
		cancel()
		if err := <-stopped; err != nil {
			log.Fatal(err)
		}
		_ = os.RemoveAll(dir)
	}
}

// greeter stands in for a real model, which [holdfast.WithProvider] adds.
func greeter(_ context.Context, _ *agent.Request, stream func(string)) (agent.Response, error) {
	stream("Hello!")
	return agent.Response{Text: "Hello!"}, nil
}

func ExampleNew() {
	gateway, err := holdfast.New(config.Config{
		StateDir:  "state",
		Providers: map[string]config.Provider{"openai": {APIKey: os.Getenv("OPENAI_API_KEY")}},
		Agents:    map[string]config.Agent{"main": {Model: "openai/gpt-5.5"}},
	}, holdfast.WithProvider("openai-responses", responses.New), holdfast.WithoutListener())
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		defer stop()
		turn, err := gateway.Submit(ctx, holdfast.Message{Session: "ticket-17", Text: "Hello", Key: "ticket-17-1"})
		if err != nil {
			log.Print(err)
			return
		}
		result, err := turn.Wait(ctx)
		fmt.Println(result.Text, err)
	}()
	if err := gateway.Run(ctx); err != nil { // It serves until ctx ends. Then it drains, and closes the store.
		log.Fatal(err)
	}
}

func ExampleGateway_Submit() {
	ctx := context.Background()
	gateway, stop := start(holdfast.WithModel(agent.ProviderFunc(greeter)))
	defer stop()

	turn, err := gateway.Submit(ctx, holdfast.Message{Session: "support-17", Text: "Hi", Key: "ticket-17-1"})
	if err != nil {
		panic(err)
	}
	// The message is on disk now, and is answered even if this program dies.
	result, err := turn.Wait(ctx)
	fmt.Println(result.Status, result.Text, err)
	// Output: answered Hello! <nil>
}

func ExampleGateway_Subscribe() {
	ctx := context.Background()
	gateway, stop := start(holdfast.WithModel(agent.ProviderFunc(greeter)))
	defer stop()

	if _, err := gateway.Submit(ctx, holdfast.Message{Session: "desk", Text: "Hi"}); err != nil {
		panic(err)
	}
	for event, err := range gateway.Subscribe(ctx, "desk", 0) {
		if err != nil {
			panic(err)
		}
		if entry := event.Entry; entry != nil {
			fmt.Printf("%d %s: %s\n", entry.Seq, entry.Speaker, entry.Text())
			if entry.End != nil {
				break
			}
		}
	}
	// Output:
	// 1 user: Hi
	// 2 assistant: Hello!
}

func ExampleNewTool() {
	type query struct {
		Order int `json:"order" jsonschema:"the number on the receipt"`
	}
	type answer struct {
		Customer string `json:"customer"`
		Status   string `json:"status"`
	}
	track := holdfast.NewTool("track", "Find out where an order is.", agent.Safe,
		func(_ context.Context, caller agent.Scope, q query) (answer, error) {
			return answer{Customer: caller.Sender, Status: fmt.Sprint("order ", q.Order, " has left")}, nil
		})

	// This model calls the tool, and repeats what that says.
	model := agent.ProviderFunc(func(_ context.Context, req *agent.Request, _ func(string)) (agent.Response, error) {
		if last := req.Messages[len(req.Messages)-1]; last.Speaker == agent.ToolResult {
			return agent.Response{Text: last.Text()}, nil
		}
		return agent.Response{Calls: []agent.Call{{ID: "1", Name: "track", Arguments: `{"order":7}`}}}, nil
	})
	gateway, stop := start(holdfast.WithModel(model), holdfast.WithTools(track))
	defer stop()

	turn, err := gateway.Submit(context.Background(), holdfast.Message{Session: "ann", Sender: "ann", Text: "Where is order 7?"})
	if err != nil {
		panic(err)
	}
	result, _ := turn.Wait(context.Background())
	fmt.Println(result.Text)
	// Output: {"customer":"api:user:ann","status":"order 7 has left"}
}

func ExampleWithHooks() {
	gateway, stop := start(holdfast.WithModel(agent.ProviderFunc(greeter)), holdfast.WithHooks(houseRules()))
	defer stop()

	turn, err := gateway.Submit(context.Background(), holdfast.Message{Session: "desk", Text: "ping"})
	if err != nil {
		panic(err)
	}
	result, _ := turn.Wait(context.Background())
	fmt.Println(result.Text)
	// Output: pong
}

func houseRules() hooks.Hook {
	return hooks.Hook{
		Name: "house-rules",
		BeforeAgentReply: func(_ context.Context, m hooks.Message) (hooks.Handling, error) {
			if m.Text == "ping" {
				return hooks.Handling{Handled: true, Reply: "pong"}, nil
			}
			return hooks.Handling{}, nil
		},
		ReplyPayloadSending: func(_ context.Context, r hooks.Reply) (hooks.Change, error) {
			return hooks.Change{Text: r.Text + "\n\n_Written by an AI._"}, nil
		},
	}
}

func ExampleGateway_In() {
	gateway, stop := start(holdfast.WithModel(agent.ProviderFunc(greeter)))
	defer stop()

	result, err := hostAcme(context.Background(), gateway)
	fmt.Println(result.Text, err)
	// Output: Hello! <nil>
}

func hostAcme(ctx context.Context, gateway *holdfast.Gateway) (holdfast.Result, error) {
	settings := config.Tenant{ // or from config.ParseTenant
		Agents: map[string]config.Agent{"main": {Model: "program/model"}},
		Grants: config.Grants{Providers: []string{"program"}},
	}
	if _, err := gateway.Tenants().Apply(ctx, "acme", tenants.Application{Settings: settings}); err != nil {
		return holdfast.Result{}, err
	}
	turn, err := gateway.In("acme").Submit(ctx, holdfast.Message{Session: "ticket-17", Text: "Hello"})
	if err != nil {
		return holdfast.Result{}, err
	}
	return turn.Wait(ctx)
}
