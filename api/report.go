package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"net/http"
	"strconv"
	"strings"

	"github.com/holdfast-gateway/holdfast/actors"
	"github.com/holdfast-gateway/holdfast/actors/meter"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// Report is usage for billing: one row for each tenant, day, agent and model.
type Report struct {
	Rows []ReportRow `json:"rows"`
}

// ReportRow is a line of usage, and whose it is.
type ReportRow struct {
	Tenant persistence.Tenant `json:"tenant"`
	meter.Line
}

type reportInput struct {
	Since  string `query:"since" format:"date" doc:"The first day. The default is the first of this month."`
	Until  string `query:"until" format:"date" doc:"The last day."`
	Format string `query:"format" enum:"json,csv" default:"json"`
}

type reportOutput struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

func (r routes) reportRoutes() {
	route(r, readers().evenIdle(), anywhere, http.MethodGet, "/usage/report", "report-usage",
		"Report usage by tenant as JSON or CSV: of all tenants, for the operator outside one", r.reportUsage)
}

func (r routes) reportUsage(ctx context.Context, who caller, in *reportInput) (*reportOutput, error) {
	names := []persistence.Tenant{who.tenant}
	if who.overseer() {
		for _, t := range r.Tenants.List() {
			names = append(names, t.Name)
		}
	}
	report := Report{Rows: []ReportRow{}}
	for _, name := range names {
		lines, err := r.Meter.Since(ctx, name, cmp.Or(in.Since, r.Meter.MonthStart(name)))
		if err != nil {
			return nil, err
		}
		for _, line := range lines {
			if in.Until == "" || line.Day <= in.Until {
				report.Rows = append(report.Rows, ReportRow{name, line})
			}
		}
	}
	if in.Format == "csv" {
		return &reportOutput{ContentType: "text/csv; charset=utf-8", Body: report.csv()}, nil
	}
	return &reportOutput{ContentType: "application/json", Body: actors.Encode(report)}, nil
}

func (r Report) csv() []byte {
	rows := [][]string{strings.Fields("tenant day agent model calls unpriced_calls input_tokens output_tokens cache_read_tokens cache_write_tokens cost_usd")}
	for _, row := range r.Rows {
		cells := []string{asText(string(row.Tenant)), row.Day, asText(row.Agent), asText(row.Model)}
		for _, count := range []int{row.Calls, row.Unpriced, row.Input, row.Output, row.CacheRead, row.CacheWrite} {
			cells = append(cells, strconv.Itoa(count))
		}
		rows = append(rows, append(cells, strconv.FormatFloat(row.Cost, 'f', 6, 64)))
	}
	var out bytes.Buffer
	_ = csv.NewWriter(&out).WriteAll(rows) // A buffer takes every write.
	return out.Bytes()
}

// asText keeps a spreadsheet from taking a name for a formula.
func asText(name string) string {
	if strings.IndexAny(name, "=+-@") == 0 {
		return "'" + name
	}
	return name
}
