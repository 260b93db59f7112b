package config

import (
	"cmp"
	"time"

	"github.com/sirupsen/logrus"
)

// Log shapes the gateway's log.
type Log struct {
	// `debug`, `info`, `warn` or `error`.
	Level string `mapstructure:"level"`
	// `text` or `json`.
	Format string `mapstructure:"format"`
}

func (l Log) resolve(r *report) Log {
	l.Level = oneOf(r, key{"log", "level"}, cmp.Or(l.Level, "info"), "debug", "info", "warn", "error")
	l.Format = oneOf(r, key{"log", "format"}, cmp.Or(l.Format, "text"), "text", "json")
	return l
}

// Shape gives a log the level and format of resolved settings.
func (l Log) Shape(log *logrus.Logger) {
	level, _ := logrus.ParseLevel(l.Level) // It has been checked.
	log.SetLevel(level)
	if l.Format == "json" {
		log.SetFormatter(&logrus.JSONFormatter{TimestampFormat: time.RFC3339Nano, DisableHTMLEscape: true})
	} else {
		log.SetFormatter(&logrus.TextFormatter{FullTimestamp: true, TimestampFormat: "2006-01-02T15:04:05.000Z07:00"})
	}
}
