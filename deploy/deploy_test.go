// Package deploy tests the dashboard and the alert rules against the gateway and Prometheus, and the source for each platform of a release.
package deploy

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	logtest "github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/holdfast-gateway/holdfast"
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence/memory"
)

type rule struct{ Alert, Expr string }

func read(t *testing.T, path string) []byte {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return text
}

func alerts(t *testing.T) []rule {
	var file struct{ Groups []struct{ Rules []rule } }
	require.NoError(t, yaml.Unmarshal(read(t, "alerts.yaml"), &file))
	require.Len(t, file.Groups, 1)
	return file.Groups[0].Rules
}

func panels(t *testing.T) (queries []rule) {
	var dashboard struct{ Panels []struct{ Targets []rule } }
	require.NoError(t, json.Unmarshal(read(t, "dashboard.json"), &dashboard))
	for _, panel := range dashboard.Panels {
		queries = append(queries, panel.Targets...)
	}
	require.NotEmpty(t, queries)
	return queries
}

// declared returns each metric's labels. A scrape would lack those that have not been counted yet.
func declared(t *testing.T) map[string][]string {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	log, _ := logtest.NewNullLogger()
	gateway, err := holdfast.New(config.Config{StateDir: t.TempDir()},
		holdfast.WithStore(memory.New()), holdfast.WithLogger(log), holdfast.WithoutListener(), holdfast.WithMetrics(registry))
	require.NoError(t, err)

	descriptions := make(chan *prometheus.Desc, 1000)
	registry.Describe(descriptions)
	close(descriptions)
	ended, end := context.WithCancel(t.Context())
	end()
	require.NoError(t, gateway.Run(ended))

	metrics := map[string][]string{}
	for description := range descriptions {
		found := regexp.MustCompile(`fqName: "(\w+)".*variableLabels: \{(.*)\}\}`).FindStringSubmatch(description.String())
		metrics[found[1]] = strings.Split(found[2], ",")
	}
	return metrics
}

func TestEveryMetricAndLabelThatIsNamedExists(t *testing.T) {
	metrics := declared(t)
	for _, query := range append(alerts(t), panels(t)...) {
		labels := []string{"job", "instance", "le"}
		names := regexp.MustCompile(`\b(holdfast|process|go)_\w+`).FindAllString(query.Expr, -1)
		require.True(t, len(names) > 0 || strings.HasPrefix(query.Expr, "up{"), query.Expr)
		for _, name := range names {
			name = strings.TrimSuffix(name, "_bucket")
			require.Contains(t, metrics, name)
			labels = append(labels, metrics[name]...)
		}
		for _, used := range regexp.MustCompile(`(\w+)(?:=|=~|!=|!~)"|by \(([^)]+)\)`).FindAllStringSubmatch(query.Expr, -1) {
			require.Subset(t, labels, strings.Split(used[1]+used[2], ", "), query.Expr)
		}
	}
}

func TestTheRunbookHasEveryAlert(t *testing.T) {
	runbook := string(read(t, "../docs/operations.md"))
	for _, rule := range alerts(t) {
		require.Contains(t, runbook, "`"+rule.Alert+"`")
	}
}

func TestPromtoolPassesTheRulesAndTheDashboardsQueries(t *testing.T) {
	if _, err := exec.LookPath("promtool"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("install Prometheus's promtool to run this test")
	}
	var asRules strings.Builder
	asRules.WriteString("groups:\n- name: dashboard\n  rules:\n")
	for i, query := range panels(t) {
		fmt.Fprintf(&asRules, "  - {record: panel%d, expr: %q}\n", i, strings.ReplaceAll(query.Expr, "$__rate_interval", "1m"))
	}
	dashboard := filepath.Join(t.TempDir(), "dashboard.yaml")
	require.NoError(t, os.WriteFile(dashboard, []byte(asRules.String()), 0o600))

	for _, args := range [][]string{{"check", "rules", "alerts.yaml", dashboard}, {"test", "rules", "testdata/alerts_test.yaml"}} {
		output, err := exec.CommandContext(t.Context(), "promtool", args...).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
}
