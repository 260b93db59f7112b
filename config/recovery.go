package config

import "time"

// Recovery bounds what happens around a restart.
type Recovery struct {
	// Times that an interrupted turn is resumed.
	Attempts int `mapstructure:"attempts"`
	// Work that was interrupted longer ago is not resumed.
	MaxAge time.Duration `mapstructure:"max_age"`
	// The longest wait for running turns at a stop.
	Drain time.Duration `mapstructure:"drain"`
	// Unclean boots within the window that count as a crash loop. Above 64, the breaker is off.
	BreakerBoots int `mapstructure:"breaker_boots"`
	// That window.
	BreakerWindow time.Duration `mapstructure:"breaker_window"`
}

func (v Recovery) resolve(r *report) Recovery {
	at := key{"recovery"}
	v.Attempts = positive(r, at.child("attempts"), v.Attempts, 3)
	v.MaxAge = positive(r, at.child("max_age"), v.MaxAge, 2*time.Hour)
	v.Drain = positive(r, at.child("drain"), v.Drain, 5*time.Minute)
	v.BreakerBoots = positive(r, at.child("breaker_boots"), v.BreakerBoots, 3)
	v.BreakerWindow = positive(r, at.child("breaker_window"), v.BreakerWindow, 5*time.Minute)
	return v
}
