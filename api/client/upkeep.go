package client

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/holdfast-gateway/holdfast/actors/restore"
	"github.com/holdfast-gateway/holdfast/internal/backup"
	"github.com/holdfast-gateway/holdfast/internal/doctor"
)

// Backup writes all of the gateway's state, unencrypted. After an error, what was written is not a backup.
func (c *Client) Backup(ctx context.Context, to io.Writer, r backup.Request) error {
	query := url.Values{"skip_workspaces": {strconv.FormatBool(r.SkipWorkspaces)}, "plaintext": {strconv.FormatBool(r.Plaintext)}}
	return c.download(ctx, request{method: http.MethodPost, path: []string{"backup"}, query: query, slow: true}, to)
}

// ResumeRestored ends the pause of a gateway whose state came from a backup.
func (c *Client) ResumeRestored(ctx context.Context) (restore.Record, error) {
	return call[restore.Record](ctx, c, request{method: http.MethodPost, path: []string{"backup", "resume"}})
}

// Examine has the gateway check itself and all of its store, and mend what it can if fix is set.
func (c *Client) Examine(ctx context.Context, fix bool) (doctor.Report, error) {
	r := request{path: []string{"doctor"}, slow: true}
	if fix {
		r.method = http.MethodPost
	}
	return call[doctor.Report](ctx, c, r)
}
