package config

import "time"

// shortestRetention leaves a caller time to fetch a result.
const shortestRetention = time.Minute

// Retention shortens how long the store keeps what is finished, for every tenant. Zero shortens nothing.
type Retention struct {
	// Idle sessions, and what a model no longer reads, are deleted after this long, such as `90d`.
	// Default: for good
	Transcripts time.Duration `mapstructure:"transcripts"`
	// A shorter life for API turns' results, receipts of sent replies, ended tasks, jobs' runs and audit events.
	// Default: 7 to 90 days
	Records time.Duration `mapstructure:"records"`
}

func (v Retention) check(r *report) {
	atLeastMin := func(name string, length time.Duration) {
		if length != 0 && length < shortestRetention {
			r.add(key{"retention", name}, "is under a minute", "make it longer, as in 30d, or leave it out")
		}
	}
	atLeastMin("transcripts", v.Transcripts)
	atLeastMin("records", v.Records)
}
