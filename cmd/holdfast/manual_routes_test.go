package main

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/api"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence/memory"
)

// operation is what the manual takes from one in the OpenAPI document.
type operation struct {
	Summary, Description string
	Parameters           []struct{ Name, In string }
}

func writeRoutes(t *testing.T, _ string) string {
	paths := servedRoutes(t)
	rows := [][]string{{"Route, under " + asCode(api.Prefix), "Does", "For"}}
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		for _, method := range slices.Sorted(maps.Keys(paths[path])) {
			op := paths[path][method]
			route := strings.ToUpper(method) + " " + strings.TrimPrefix(path, api.Prefix) + op.query()
			rows = append(rows, []string{asCode(route), asSentence(op.Summary), op.roles()})
		}
	}
	return markdownTable(rows...)
}

func (op operation) query() string {
	var names []string
	for _, p := range op.Parameters {
		if p.In == "query" {
			names = append(names, p.Name)
		}
	}
	return strings.TrimSuffix("?"+strings.Join(names, "&"), "?")
}

func (op operation) roles() string {
	roles := regexp.MustCompile(`admin|reader|member|guest`).FindAllString(op.Description, -1)
	if len(roles) == 4 {
		return "every role"
	}
	return cmp.Or(strings.Join(roles, ", "), "the operator")
}

// servedRoutes asks a gateway for its operations, by path and method.
func servedRoutes(t *testing.T) map[string]map[string]operation {
	const token = "7c1e0b5f9a2d4e86b3f0"
	cfg := config.Config{StateDir: t.TempDir(), Auth: config.Auth{Token: token}, Log: config.Log{Level: "error"}}
	gateway, err := holdfast.New(cfg, holdfast.WithStore(memory.New()), holdfast.WithoutListener(), holdfast.WithoutSandbox())
	require.NoError(t, err)

	request, answer := httptest.NewRequest(http.MethodGet, api.Prefix+"/openapi.json", nil), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+token)
	gateway.Handler().ServeHTTP(answer, request)

	ended, end := context.WithCancel(t.Context())
	end()
	require.NoError(t, gateway.Run(ended))

	var document struct {
		Paths map[string]map[string]operation
	}
	require.NoError(t, json.Unmarshal(answer.Body.Bytes(), &document))
	require.NotEmpty(t, document.Paths, answer.Body.String())
	return document.Paths
}
