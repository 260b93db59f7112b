package config

import (
	"time"

	"github.com/sirupsen/logrus"
)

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
