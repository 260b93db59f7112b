package actors

import (
	"context"
	"log/slog"

	"github.com/sirupsen/logrus"
)

// logBridge passes Proto.Actor's warnings and errors to logrus. Its attributes
// and its info lines stay out, since they hold whole message bodies.
type logBridge struct{ log logrus.FieldLogger }

func (logBridge) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
func (b logBridge) WithAttrs([]slog.Attr) slog.Handler             { return b }
func (b logBridge) WithGroup(string) slog.Handler                  { return b }

func (b logBridge) Handle(_ context.Context, record slog.Record) error {
	b.log.WithField("subsystem", "protoactor").Warn(record.Message)
	return nil
}
