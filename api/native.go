package api

import (
	"context"
	"net/http"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/holdfast-gateway/holdfast/agent"
	"github.com/holdfast-gateway/holdfast/tenants"
)

// Prefix is the path under which the native API is served.
const Prefix = "/api/v1"

// answerPatience is how long a whole answer may take to be read.
const answerPatience = 5 * time.Minute

// body is the output of an operation that answers with JSON and nothing else.
type body[T any] struct{ Body T }

// routes registers operations whose errors become problem documents.
type routes struct {
	*server
	api    huma.API
	places map[string]place
}

func (s *server) nativeAPI() native {
	mux := http.NewServeMux()
	r := routes{server: s, places: map[string]place{}, api: humago.New(mux, huma.Config{
		OpenAPI: &huma.OpenAPI{
			OpenAPI:  "3.1.0",
			Info:     &huma.Info{Title: "Holdfast", Version: s.Version},
			Security: []map[string][]string{{"bearer": {}}},
			Components: &huma.Components{
				Schemas:         huma.NewMapRegistry("#/components/schemas/", schemaName),
				SecuritySchemes: map[string]*huma.SecurityScheme{"bearer": {Type: "http", Scheme: "bearer"}},
			},
		},
		OpenAPIPath:   Prefix + "/openapi",
		Formats:       map[string]huma.Format{"application/json": boundedJSON(), "json": boundedJSON()},
		DefaultFormat: "application/json",
		Transformers:  []huma.Transformer{tidyRefusal, limitWriting},
	})}
	r.identityRoutes()
	r.signInRoutes()
	r.conversationRoutes()
	r.statusRoutes()
	r.clusterRoutes()
	r.updateRoutes()
	r.operationRoutes()
	r.sessionRoutes()
	r.turnRoutes()
	r.pairingRoutes()
	r.channelRoutes()
	r.approvalRoutes()
	r.deliveryRoutes()
	r.recoveryRoutes()
	r.cronRoutes()
	r.taskRoutes()
	r.usageRoutes()
	r.reportRoutes()
	r.auditRoutes()
	r.tenantRoutes()
	r.keyRoutes()
	r.fileRoutes()
	r.upkeepRoutes()

	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { noRoute().writeNative(w) })
	return native{mux: mux, places: r.places}
}

func noRoute() *problem {
	return &problem{status: http.StatusNotFound, code: "not_found", message: "no such route or method; " + Prefix + "/openapi.json lists them"}
}

// route registers one operation. One that only admins may use to change something is audited.
func route[I, O any](r routes, may access, where place, method, pattern, id, summary string, handle func(context.Context, caller, *I) (*O, error)) {
	operation := huma.Operation{
		Method: method, Path: Prefix + pattern, OperationID: id, Summary: summary, Description: "It needs " + may.String() + ".",
		MaxBodyBytes: -1, BodyReadTimeout: -1, // It has been read already.
		Middlewares: huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
			if err := may.check(callerOf(ctx.Context())); err != nil {
				_, w := humago.Unwrap(ctx)
				r.classify(ctx.Context(), err).writeNative(w)
				return
			}
			next(ctx)
		}},
	}
	r.places[method+" "+operation.Path] = where
	audited := method != http.MethodGet && !slices.Contains(may.roles, tenants.Member)

	huma.Register(r.api, operation, func(ctx context.Context, input *I) (output *O, err error) {
		who := callerOf(ctx)
		do := func() (err error) {
			output, err = handle(ctx, who, input)
			return err
		}
		if audited {
			err = r.audited(ctx, who, id, do)
		} else {
			err = do()
		}
		if err != nil {
			p := r.classify(ctx, err)
			return nil, huma.ErrorWithHeaders(p.native(), p.headers())
		}
		return output, nil
	})
}

func boundedJSON() huma.Format {
	return huma.Format{Marshal: huma.DefaultJSONFormat.Marshal, Unmarshal: func(data []byte, into any) error {
		if refusal := checkValues(data, nativeValuesMax); refusal != nil {
			return refusal
		}
		return huma.DefaultJSONFormat.Unmarshal(data, into)
	}}
}

// limitWriting keeps a caller that does not read from holding an answer in memory for good.
func limitWriting(ctx huma.Context, _ string, output any) (any, error) {
	_, w := humago.Unwrap(ctx)
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(answerPatience)) // A server that cannot set deadlines has its own.
	return output, nil
}

// tidyRefusal makes the refusals that huma writes itself like ours, and keeps them
// from echoing a whole request.
func tidyRefusal(ctx huma.Context, _ string, output any) (any, error) {
	if refusal, ok := output.(*huma.ErrorModel); ok && refusal.Type == "" {
		refusal.Type = "invalid_request"
		ctx.SetHeader("X-Should-Retry", "false")
		for _, detail := range refusal.Errors {
			detail.Value, detail.Location = nil, agent.Clip(detail.Location, 200)
		}
	}
	return output, nil
}

// paged cuts to a page a list that was read with room for one more, and returns
// the key to go on after if there is more.
func paged[T, K any](items []T, limit int, key func(T) K) (page []T, next K) {
	if len(items) <= limit {
		return items, next
	}
	return items[:limit], key(items[limit-1])
}

// schemaName tells apart the types that have one name in several packages.
func schemaName(t reflect.Type, hint string) string {
	name := huma.DefaultSchemaNamer(t, hint)
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if pkg := path.Base(t.PkgPath()); pkg != "api" && pkg != "v2" && pkg != "." {
		return strings.ToUpper(pkg[:1]) + pkg[1:] + name
	}
	return name
}
