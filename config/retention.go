package config

import "time"

// retentionMin leaves a caller time to fetch a result, and a platform to send a message again.
const retentionMin = time.Minute

// Retention shortens how long the store keeps what is finished, for every tenant. Zero shortens nothing.
type Retention struct {
	// Transcripts is for idle sessions, and for the entries that a session's model no longer reads.
	Transcripts time.Duration `mapstructure:"transcripts"`
	// Records is for API turns' results, receipts of sent replies, ended tasks, jobs' runs and audit events.
	Records time.Duration `mapstructure:"records"`
	// Dedupe is for the keys by which a message or a request that comes again is recognised.
	Dedupe time.Duration `mapstructure:"dedupe"`
}

func (v Retention) check(r *report) {
	atLeastMin := func(name string, length time.Duration) {
		if length != 0 && length < retentionMin {
			r.add(key{"retention", name}, "is under a minute", "make it longer, as in 30d, or leave it out")
		}
	}
	atLeastMin("transcripts", v.Transcripts)
	atLeastMin("records", v.Records)
	atLeastMin("dedupe", v.Dedupe)
}
